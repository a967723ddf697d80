#include "tools/findings/base/forecast.h"

#include "runtime/base/tables.h"
#include "runtime/memory/trend.h"
#include "tools/findings/base/survivors.h"
#include "tools/findings/base/words.h"

#include <math.h>

#define NEVER 1e15 // seconds
// Steady growth that gains less than this is left out.
#define LEAST_BYTES (2 << 20)
#define LEAST_COUNT 16
#define NEARLY_FULL 0.9

// What follows "the first limit to be hit is".
static const struct limit_words {
    const char *before, *after;
} limit_words[MEMORY_LIMITS] = {
    [LIMIT_HEAP] = {"the heap of", "(-Xmx)"},
    [LIMIT_METASPACE] = {"the metaspace of", "for classes (-XX:MaxMetaspaceSize)"},
    [LIMIT_CLASS_SPACE] = {"the class space of", "within metaspace (-XX:CompressedClassSpaceSize)"},
    [LIMIT_CODE_CACHE] = {"the code cache of", "(-XX:ReservedCodeCacheSize)"},
    [LIMIT_DIRECT] = {"the direct memory of", "(-XX:MaxDirectMemorySize)"},
    [LIMIT_ADDRESS_SPACE] = {"the address space of", "(ulimit -v)"},
    [LIMIT_THREADS] = {"that of", "threads"},
    [LIMIT_MAPPINGS] = {"that of", "mappings (vm.max_map_count)"},
    [LIMIT_CONTAINER] = {"the container's", "of memory"},
    [LIMIT_MACHINE] = {"the", "of the machine's memory that the process can get"},
};

void forecast_mark(struct finding *leak, enum memory_part part, double bytes_per_second) {
    leak->growth = (struct finding_growth){.part = part, .bytes_per_second = bytes_per_second};
}

double forecast_marked(const struct findings *findings, enum memory_part part) {
    double sum = 0;
    for (const struct finding *leak = findings->items; leak < findings->items + findings->count; leak++)
        sum += leak->growth.part == part ? leak->growth.bytes_per_second : 0;
    return sum;
}

// By the figures of +live. A merged profile holds their sums.
static double heap_left(const struct findings *findings) {
    struct survivors *ranked = survivors_rank(findings, SURVIVAL_LEAKING);
    double used = fmax((double)survivors_fact(findings, SURVIVAL_HEAP_USED), survivors_total(ranked, SURVIVAL_LIVE));
    TABLE_FREE(ranked);
    return fmax(0, (double)survivors_fact(findings, SURVIVAL_HEAP_LIMIT) - used);
}

// With no balance sheet, the heap is the only limit known.
static void forecast_heap_alone(struct findings *findings) {
    if (!survivors_fact(findings, SURVIVAL_HEAP_LIMIT))
        return;
    double left = heap_left(findings);
    for (struct finding *leak = findings->items; leak < findings->items + findings->count; leak++) {
        struct finding_growth *growth = &leak->growth;
        if (growth->part != PART_HEAP || growth->bytes_per_second <= 0)
            continue;
        growth->limit = balance_limits[LIMIT_HEAP].key;
        growth->seconds_until_full = (uint64_t)fmin(left / growth->bytes_per_second, NEVER);
    }
}

static double rate_of(struct trend trend, double least_gain) {
    return trend_gain(trend) >= least_gain ? trend.per_second : 0;
}

// A heap that is already resident takes no more memory as it fills, and Linux takes back the pages of files.
static double resident_rate(const struct balance_sheet *sheet, const double *marked) {
    static const enum memory_part parts[] = {PART_METASPACE,   PART_STACKS, PART_DIRECT,     PART_MALLOC_USED,
                                             PART_MALLOC_FREE, PART_JTALLY, PART_UNEXPLAINED};
    double measured = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        measured += rate_of(trend_of_part(sheet, parts[i]), LEAST_BYTES);
    double of_lines = marked[PART_METASPACE] + marked[PART_DIRECT] + marked[PART_MALLOC_USED];
    bool heap_can_grow =
        (double)balance_last(sheet)->resident[PART_HEAP] < NEARLY_FULL * (double)sheet->limits[LIMIT_HEAP];
    return (measured > 0 ? measured : of_lines) + (heap_can_grow ? marked[PART_HEAP] : 0);
}

// The sheet's own trend includes the lines that are too small to be findings. Theirs serves where it has none, as in
// a process that was idle at the end.
static double rate_against(const struct balance_sheet *sheet, enum memory_limit limit, const double *marked) {
    const uint64_t *used = balance_last(sheet)->used;
    double own = rate_of(trend_of_use(sheet, limit), balance_is_count(limit) ? LEAST_COUNT : LEAST_BYTES);
    switch (limit) {
    case LIMIT_HEAP:
        return marked[PART_HEAP];
    case LIMIT_METASPACE:
        return own > 0 ? own : marked[PART_METASPACE];
    case LIMIT_CLASS_SPACE:
        return own > 0 ? own : marked[PART_METASPACE] * (double)used[limit] / fmax(1, (double)used[LIMIT_METASPACE]);
    case LIMIT_CODE_CACHE: // until then, the JIT is only warming up
        return (double)used[limit] > NEARLY_FULL * (double)sheet->limits[limit] ? own : 0;
    case LIMIT_DIRECT: // Netty can keep its pool where this limit does not count it
        return own > 0 ? own : (double)used[limit] >= marked[PART_DIRECT] ? marked[PART_DIRECT] : 0;
    case LIMIT_ADDRESS_SPACE:
        return own > 0 ? own
                       : marked[PART_DIRECT] + marked[PART_MAPPED] + marked[PART_MALLOC_USED] + marked[PART_STACKS];
    case LIMIT_CONTAINER:
    case LIMIT_MACHINE:
        return resident_rate(sheet, marked);
    default:
        return own;
    }
}

static void weigh_limits(struct findings *findings, const struct balance_sheet *sheet, const double *marked) {
    struct first_limit *first = &findings->first_limit;
    for (enum memory_limit limit = 0; limit < MEMORY_LIMITS; limit++) {
        double rate = sheet->limits[limit] ? rate_against(sheet, limit, marked) : 0;
        if (rate <= 0)
            continue;
        double seconds = fmax(0, (double)sheet->limits[limit] - (double)balance_last(sheet)->used[limit]) / rate;
        if (limit == LIMIT_HEAP && survivors_fact(findings, SURVIVAL_HEAP_LIMIT) && !findings->snapshot->balance->next)
            seconds = heap_left(findings) / rate;
        if (!first->sheet || seconds < first->seconds)
            *first = (struct first_limit){sheet, limit, fmin(seconds, NEVER)};
    }
}

void forecast_all(struct findings *findings) {
    const struct balance_sheet *sheets = findings->snapshot->balance;
    if (!sheets) {
        forecast_heap_alone(findings);
        return;
    }
    // The lines of a merged profile are taken to leak alike in all its processes.
    double marked[MEMORY_PARTS], all = 0, processes = 0;
    for (const struct balance_sheet *sheet = sheets; sheet; sheet = sheet->next)
        processes++;
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        all += marked[part] = forecast_marked(findings, part) / processes;
    for (const struct balance_sheet *sheet = sheets; sheet && all > 0; sheet = sheet->next)
        weigh_limits(findings, sheet, marked);
    const struct first_limit *first = &findings->first_limit;
    for (struct finding *leak = findings->items; first->sheet && leak < findings->items + findings->count; leak++) {
        if (leak->growth.bytes_per_second <= 0)
            continue;
        leak->growth.limit = balance_limits[first->limit].key;
        leak->growth.seconds_until_full = (uint64_t)first->seconds;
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

void forecast_say_first_limit(FILE *out, const struct findings *findings) {
    const struct first_limit *first = &findings->first_limit;
    if (!first->sheet)
        return;
    uint64_t limit = first->sheet->limits[first->limit];
    fprintf(out, " If everything grows as it does now, the first limit to be hit%s%s is %s %s %s, in about ",
            *first->sheet->process ? " in " : "", first->sheet->process, limit_words[first->limit].before,
            balance_is_count(first->limit) ? spell_number(limit).text : words_bytes((double)limit).text,
            limit_words[first->limit].after);
    say_seconds(out, first->seconds);
    fputc('.', out);
}

void forecast_say(FILE *out, const struct findings *findings, const struct finding *leak) {
    if (!leak->growth.limit)
        return;
    if (findings->first_limit.sheet) {
        forecast_say_first_limit(out, findings);
        return;
    }
    fprintf(out, " At that rate the heap of %s will be full in about ",
            words_bytes((double)survivors_fact(findings, SURVIVAL_HEAP_LIMIT)).text);
    say_seconds(out, (double)leak->growth.seconds_until_full);
    fputc('.', out);
}
