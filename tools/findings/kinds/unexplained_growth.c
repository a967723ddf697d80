// Parts of the balance sheet that grow steadily, and by more than the leaks found on lines account for.
#include "runtime/base/tables.h"
#include "runtime/memory/trend.h"
#include "tools/findings/base/forecast.h"
#include "tools/findings/base/survivors.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>

#define MIB (1024.0 * 1024)

// Growth is start-up's if it began so soon after the launch, and the process is still young.
#define START_UP_BEGINS 30.0 // seconds
#define START_UP_LASTS 120.0
#define LEAST_GAIN (16 * MIB)
#define LEAST_SHARE 0.01 // of resident memory
#define LEAST_HEAP_SHARE 0.05
#define LEAST_THREADS 200
#define LEAST_MAPPINGS 16
#define MANY_MAPPINGS 2000
#define EXPLAINED_SHARE 0.5
// Classes and threads also take from malloc, up to about this much for each of their own bytes.
#define MALLOC_BESIDE 1.0

enum {
    BYTES_PER_HOUR,
    SPAN_SECONDS,
    MOST_FINDINGS = 10,
};

// Compiled code, libraries and the garbage collector's tables grow as a healthy program warms up, and have no advice.
static const struct part_advice {
    const char *place; // in place of a method
    const char *what;
    double start_up_gain; // what start-up can add
    const char *fix;
} advice[MEMORY_PARTS] = {
    [PART_HEAP] = {"<heap>", "What is left in the heap after a collection", INFINITY,
                   "Record with +live, which names the lines whose objects pile up. If it names none, they were made "
                   "before the recording or by native code: take a heap dump."},
    [PART_METASPACE] =
        {"<metaspace>", "Metaspace, which holds classes,", 192 * MIB,
         "Look for class loaders or generated classes that are never dropped. +live names the lines that "
         "make loaders, and `jcmd PID VM.classloader_stats` lists them."},
    [PART_STACKS] = {"<thread stacks>", "The memory of thread stacks", 64 * MIB,
                     "Look for threads or executors that are started and never ended. `jcmd PID Thread.print` lists "
                     "them, and +offheap names the lines that start them."},
    [PART_DIRECT] =
        {"<direct buffers>", "The memory of direct buffers", 32 * MIB,
         "+offheap names the lines that hold direct buffers. A dropped buffer is freed only by a collection: "
         "if `jcmd PID GC.run` frees these, reuse buffers or lower -XX:MaxDirectMemorySize."},
    [PART_MAPPED] =
        {"<mapped files>", "The memory of mapped files", 32 * MIB,
         "+offheap names the lines that map files, and /proc/PID/maps names the files. A mapping lasts until "
         "its buffer is collected."},
    [PART_MALLOC_USED] = {"<malloc>", "The memory in use from malloc, outside the heap,", 64 * MIB,
                          "Record with +offheap for Unsafe and zlib streams, and with +native for JNI libraries. If "
                          "neither names a line, -XX:NativeMemoryTracking=summary shows the JVM's own use."},
    [PART_MALLOC_FREE] = {"<malloc's free space>", "The memory that malloc has freed but not given back", 96 * MIB,
                          "This is fragmentation, not a leak. Start the JVM with MALLOC_ARENA_MAX=2, or run `jcmd PID "
                          "System.trim_native_heap`."},
    [PART_JTALLY] = {"<jtally>", "jtally's own memory", 128 * MIB,
                     "`jtally stop PID` gives it back. Record with fewer options."},
    [PART_UNEXPLAINED] = {"<other native memory>",
                          "Memory outside the heap that neither the JVM nor glibc's malloc accounts for", 64 * MIB,
                          "A native library maps memory itself, or has its own allocator. Record with +native, and "
                          "compare two outputs of `pmap -x PID`."},
};

static void say_growth(FILE *out, const struct findings *findings, const struct finding *finding) {
    const struct finding_growth *growth = &finding->growth;
    fprintf(out, "%s has grown steadily for %s", advice[growth->part].what,
            words_duration(finding->figures[SPAN_SECONDS].value * 1000000000).text);
    if (*growth->process)
        fprintf(out, " in %s", growth->process);
    bool fast = growth->bytes_per_second >= 1024;
    fprintf(out, ", by about %s%s that no line explains.",
            words_bytes(fast ? growth->bytes_per_second : (double)finding->figures[BYTES_PER_HOUR].value).text,
            fast ? "/s" : " an hour");
    forecast_say(out, findings, finding);
}

static const struct finding_kind growth_kind = {
    .name = "growth", .title = "Unexplained growth", .say = say_growth, .tier = TIER_GROWTH};

static struct trend trend_to_judge(const struct balance_sheet *sheet, enum memory_part part) {
    switch (part) {
    case PART_HEAP: // its resident bytes grow as it warms up
        return trend_of_use(sheet, LIMIT_HEAP);
    case PART_METASPACE:
        return trend_of_use(sheet, LIMIT_METASPACE);
    case PART_DIRECT:
        return trend_of_use(sheet, LIMIT_DIRECT);
    default:
        return trend_of_part(sheet, part);
    }
}

static bool is_half_full(const struct balance_sheet *sheet, enum memory_limit limit) {
    return sheet->limits[limit] && balance_last(sheet)->used[limit] > sheet->limits[limit] / 2;
}

static bool is_alarming(const struct balance_sheet *sheet, enum memory_part part, struct trend trend) {
    const struct memory_reading *last = balance_last(sheet);
    double gain = trend_gain(trend), age = ((double)last->time_us - (double)sheet->launched_us) / 1e6;
    bool starting = age < START_UP_LASTS && age - trend.seconds < START_UP_BEGINS;
    double least = fmax(starting ? advice[part].start_up_gain : LEAST_GAIN, LEAST_SHARE * (double)balance_total(last));
    double threads = trend_gain(trend_of_use(sheet, LIMIT_THREADS));
    double mappings = trend_gain(trend_of_use(sheet, LIMIT_MAPPINGS));
    switch (part) {
    case PART_HEAP:
        return gain >= fmax(least, LEAST_HEAP_SHARE * (double)sheet->limits[LIMIT_HEAP]);
    case PART_METASPACE:
        return gain >= (is_half_full(sheet, LIMIT_METASPACE) ? LEAST_GAIN / 2 : least);
    case PART_DIRECT:
        return gain >= (is_half_full(sheet, LIMIT_DIRECT) ? LEAST_GAIN / 2 : least);
    case PART_STACKS:
        return gain >= least || threads >= LEAST_THREADS;
    case PART_MAPPED: // reading more of the same files is no leak
        return (gain >= least && mappings >= LEAST_MAPPINGS) || (mappings >= MANY_MAPPINGS && threads < LEAST_MAPPINGS);
    default:
        return gain >= least;
    }
}

// The collector clears soft references before the heap is full.
static double softly_held(const struct findings *findings) {
    struct survivors *ranked = survivors_rank(findings, SURVIVAL_SOFT);
    double bytes = survivors_total(ranked, SURVIVAL_SOFT);
    TABLE_FREE(ranked);
    return bytes;
}

static void find_in(struct findings *findings, const struct balance_sheet *sheet, const double *marked, size_t most) {
    struct trend trends[MEMORY_PARTS];
    // A line's bytes can lie in another part than its kind suggests, as Netty's do when it calls malloc itself.
    double elsewhere = 0;
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
        trends[part] = trend_to_judge(sheet, part);
        if (part == PART_DIRECT || part == PART_MALLOC_USED)
            elsewhere += fmax(0, marked[part] - trends[part].per_second);
        else if (part == PART_METASPACE || part == PART_STACKS)
            elsewhere += MALLOC_BESIDE * trends[part].per_second;
    }
    for (enum memory_part part = 0; part < MEMORY_PARTS && findings->count < most; part++) {
        bool from_malloc = part == PART_MALLOC_USED || part == PART_MALLOC_FREE || part == PART_UNEXPLAINED;
        struct trend trend = trends[part];
        double explained = marked[part] + (from_malloc ? elsewhere : 0);
        if (!advice[part].fix || explained >= EXPLAINED_SHARE * trend.per_second || !is_alarming(sheet, part, trend))
            continue;
        if (part == PART_HEAP && softly_held(findings) >= EXPLAINED_SHARE * trend_gain(trend))
            continue;
        trend.per_second -= marked[part];
        struct finding finding = {
            .kind = &growth_kind,
            .location = {advice[part].place, 0},
            .totals.bytes = (uint64_t)fmin(trend_gain(trend), (double)(UINT64_MAX / 2)),
            .share = fmin(1, trend_gain(trend) / fmax(1, (double)balance_total(balance_last(sheet)))),
            .estimated = true,
            .subject = balance_parts[part].title,
            .fix = advice[part].fix,
            .figures = {{"bytes_per_hour", (uint64_t)fmin(trend.per_second * 3600, (double)(UINT64_MAX / 2))},
                        {"seconds", (uint64_t)fmin(round(trend.seconds), UINT32_MAX)}},
        };
        forecast_mark(&finding, part, trend.per_second);
        finding.growth.process = sheet->process;
        finding_add(findings, finding);
    }
}

void unexplained_growth_find(struct findings *findings) {
    double marked[MEMORY_PARTS];
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        marked[part] = forecast_marked(findings, part);
    size_t most = findings->count + MOST_FINDINGS;
    for (const struct balance_sheet *sheet = findings->snapshot->balance; sheet; sheet = sheet->next)
        find_in(findings, sheet, marked, most);
}
