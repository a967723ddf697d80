#include "runtime/counting/line_meter.h"

#include "runtime/base/tables.h"
#include "runtime/counting/counters.h"

enum {
    LARGEST_PIECE = 1 << 30
};

struct line_advance {
    uint32_t site;
    uint64_t bytes;
    UT_hash_handle hh;
};

static const uint64_t zeros[LINE_METER_FARTHEST / sizeof(uint64_t) + 1];

void line_meter_forget_advances(struct line_meter *meter) {
    TABLE_FREE(meter->advances);
    meter->advanced_from = meter->advanced_to = meter->withheld_bytes = 0;
}

void line_meter_clear(struct line_meter *meter) {
    meter->thread = (uintptr_t)zeros;
    meter->mark = 0;
    meter->line = LINE_NONE;
    meter->has_old_code = false;
    line_meter_forget_advances(meter);
}

bool line_meter_is_connected(const struct line_meter *meter) {
    return meter->thread != (uintptr_t)zeros;
}

static bool is_open(uint32_t line) {
    return line != LINE_NONE && !(line & LINE_CLOSED);
}

uint32_t line_meter_switch(struct counter_table *table, uint32_t line, uint64_t now) {
    struct line_meter *meter = &table->meter;
    uint32_t before = meter->line;
    uint64_t mark = atomic_exchange(&meter->mark, now);
    if (is_open(before) && now > mark) {
        struct counter_key key = {before & CALLER_NUMBER_MASK, CALLER_METERED, 0};
        struct counter *counter = counters_find(table, key);
        counter = counter ? counter : counters_insert(table, key, counters_metered_shape(), NULL, 0);
        for (uint64_t left = now - mark, piece; counter && left; left -= piece) {
            piece = left < LARGEST_PIECE ? left : LARGEST_PIECE;
            counters_add(table, counter, (uint32_t)piece);
        }
    }
    meter->line = line;
    return before;
}

bool line_meter_is_charging(const struct line_meter *meter) {
    return is_open(meter->line) && !(meter->line == LINE_OUTSIDE && meter->has_old_code);
}

uint64_t line_meter_advance(struct line_meter *meter, line_meter_reader *read, uint32_t *site) {
    uint32_t line = meter->line;
    uint64_t mark = meter->mark;
    uint64_t now = is_open(line) ? read(meter) : 0;
    uint64_t from = meter->advanced_from == mark && meter->advanced_to > mark ? meter->advanced_to : mark;
    // With the same line and mark afterwards, all up to `now` was allocated while that line was open.
    if (now <= from || meter->line != line || meter->mark != mark)
        return 0;
    *site = line & CALLER_NUMBER_MASK;
    struct line_advance *advance = NULL;
    HASH_FIND(hh, meter->advances, site, sizeof *site, advance);
    if (!advance && (advance = calloc(1, sizeof *advance))) {
        advance->site = *site;
        TABLE_ADD(meter->advances, &advance->site, sizeof advance->site, advance);
    }
    if (!advance)
        return 0;
    advance->bytes += now - from;
    meter->advanced_from = mark;
    meter->advanced_to = now;
    return now - from;
}

uint64_t line_meter_repay(struct line_meter *meter, uint32_t site, uint64_t gain) {
    struct line_advance *advance = NULL;
    HASH_FIND(hh, meter->advances, &site, sizeof site, advance);
    if (!advance)
        return gain;
    if (advance->bytes > gain) {
        advance->bytes -= gain;
        return 0;
    }
    gain -= advance->bytes;
    HASH_DEL(meter->advances, advance);
    free(advance);
    return gain;
}
