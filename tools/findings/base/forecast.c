#include "tools/findings/base/forecast.h"

#include "runtime/base/tables.h"
#include "tools/findings/base/survivors.h"
#include "tools/findings/base/words.h"

#include <math.h>

#define NEVER 1e15 // seconds

void forecast_mark(struct finding *leak, enum memory_part part, double bytes_per_second) {
    leak->growth = (struct finding_growth){.part = part, .bytes_per_second = bytes_per_second};
}

static double live_heap(const struct findings *findings) {
    struct survivors *ranked = survivors_rank(findings, SURVIVAL_LEAKING);
    double used = fmax((double)survivors_fact(findings, SURVIVAL_HEAP_USED), survivors_total(ranked, SURVIVAL_LIVE));
    TABLE_FREE(ranked);
    return used;
}

void forecast_all(struct findings *findings) {
    uint64_t limit = survivors_fact(findings, SURVIVAL_HEAP_LIMIT);
    double left = fmax(0, (double)limit - live_heap(findings));
    for (struct finding *leak = findings->items; limit && leak < findings->items + findings->count; leak++) {
        struct finding_growth *growth = &leak->growth;
        if (growth->part != PART_HEAP || growth->bytes_per_second <= 0)
            continue;
        growth->limit = "heap";
        growth->seconds_until_full = (uint64_t)fmin(left / growth->bytes_per_second, NEVER);
    }
}

static void say_seconds(FILE *out, double seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"years", 365 * 86400}, {"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    size_t unit = 0;
    while (units[unit].seconds > 1 && seconds < 2 * units[unit].seconds)
        unit++;
    fprintf(out, "%.0f %s", fmax(2, seconds / units[unit].seconds), units[unit].name);
}

void forecast_say(FILE *out, const struct findings *findings, const struct finding *leak) {
    if (!leak->growth.limit)
        return;
    fprintf(out, " At that rate the heap of %s will be full in about ",
            words_bytes((double)survivors_fact(findings, SURVIVAL_HEAP_LIMIT)).text);
    say_seconds(out, (double)leak->growth.seconds_until_full);
    fputc('.', out);
}
