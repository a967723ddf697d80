// Leaks outside the heap. The agent has judged each row (runtime/offheap/offheap_verdict.h).
#include "runtime/offheap/offheap_kinds.h"
#include "tools/base/entries.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/forecast.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>

enum {
    MOST_LEAKS = 20,
    MOST_OTHERS = 5,
    HOUR_SECONDS = 3600,
};

// The places of a finding's figures.
enum {
    BYTES_PER_HOUR,
    HEAP_BYTES,
    UNENDED = 0,
};

#define END_STREAMS                                                                                                 \
    "Call end() on it in a finally block, or close the stream that made it. A stream does not end one that it was " \
    "given."

static const struct {
    const char *held_as;
    enum memory_part part;
    const char *fix;
} wordings[OFFHEAP_KINDS] = {
    [OFFHEAP_DIRECT_BUFFER] = {"in direct buffers", PART_DIRECT,
                               "A direct buffer keeps its memory for as long as it is reachable. Find what keeps these "
                               "with `jtally holders PID --location REGEX`, which needs +live, or reuse them."},
    [OFFHEAP_UNSAFE] = {"in blocks from Unsafe", PART_MALLOC_USED,
                        "Free each block, or release the object that wraps it."},
    [OFFHEAP_SEGMENT] = {"in memory segments", PART_MALLOC_USED,
                         "Close the arena, as try-with-resources does. The global arena never frees anything."},
    [OFFHEAP_MAPPED_FILE] = {"in mapped files", PART_MAPPED,
                             "Closing the channel unmaps nothing. Let go of the buffers, or close their arena."},
    [OFFHEAP_POOL] = {"in the chunks of Netty's pool", PART_DIRECT,
                      "Some line takes buffers and never releases them. Record with +live and app= to find it."},
    [OFFHEAP_POOLED_BUFFER] = {"in pooled direct buffers that were never released", PART_DIRECT,
                               "Call release() on each buffer, on every path. The garbage collector returns none to "
                               "the pool."},
    [OFFHEAP_DEFLATER] = {"by Deflater objects that were never ended", PART_MALLOC_USED, END_STREAMS},
    [OFFHEAP_INFLATER] = {"by Inflater objects that were never ended", PART_MALLOC_USED, END_STREAMS},
    [OFFHEAP_THREAD] = {"as the reserved stacks of threads that have not ended", PART_STACKS,
                        "Let these threads end, shut their executor down, or share one pool of a fixed size."},
    [OFFHEAP_CLASSES] = {"in metaspace, by the classes of class loaders that were never collected", PART_METASPACE,
                         "One reachable object of one of its classes keeps a loader. Find it with `jtally holders PID "
                         "--location REGEX`, which needs +live, or reuse one loader."},
    [OFFHEAP_MALLOC] = {"in blocks that a JNI library has not freed", PART_MALLOC_USED,
                        "Close what this call returns, or else mend the native method."},
};

struct judged_line {
    struct judged_key {
        struct place location;
        size_t kind;
    } key;
    uint64_t figures[OFFHEAP_VERDICT_MEASURES];
    UT_hash_handle hh;
};

static void say_growth(FILE *out, const struct finding *finding) {
    double per_hour = (double)finding->figures[BYTES_PER_HOUR].value;
    bool is_fast = per_hour >= 1024.0 * HOUR_SECONDS;
    fprintf(out, "%s%s is held outside the heap, %s. It grows steadily, by %s%s.", finding->estimated ? "About " : "",
            words_bytes((double)finding->totals.bytes).text, wordings[offheap_kind_of(finding->subject)].held_as,
            words_bytes(is_fast ? per_hour / HOUR_SECONDS : per_hour).text, is_fast ? "/s" : " an hour");
    if (finding->figures[HEAP_BYTES].value)
        fprintf(out, " Its objects take about %s more in the heap.",
                words_bytes((double)finding->figures[HEAP_BYTES].value).text);
}

static void say_leak(FILE *out, const struct findings *findings, const struct finding *finding) {
    say_growth(out, finding);
    forecast_say(out, findings, finding);
}

static void say_unsettled(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    say_growth(out, finding);
    fputs(" That is too little evidence of a leak: the whole heap has not been collected lately, so its owners may be "
          "garbage.",
          out);
}

static void say_unended(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    fprintf(out,
            "%s objects of type %s were never ended, so each kept its memory outside the heap until the garbage "
            "collector found it. They held up to about %s at once, and would hold more if collections were rarer.",
            spell_number(finding->figures[UNENDED].value).text, finding->subject,
            words_bytes((double)finding->totals.bytes).text);
}

static const struct finding_kind leak_kind = {.name = "leak", .title = "Leak", .say = say_leak, .tier = TIER_GROWTH};
static const struct finding_kind unsettled_kind = {
    .name = "unsettled", .title = "Too early to tell", .say = say_unsettled, .tier = TIER_GROWTH};
static const struct finding_kind unended_kind = {
    .name = "unended", .title = "Never ended", .say = say_unended, .tier = TIER_GROWTH};

static struct judged_line *gather(const struct findings *findings, const struct measure_table *table) {
    struct judged_line *lines = NULL;
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        struct place location = blame_main_heir(findings->blame, snapshot_location(&row->key.row));
        struct judged_key key;
        memset(&key, 0, sizeof key);
        key.location.method = location.method;
        key.location.line = location.line;
        key.kind = offheap_kind_of(row->key.row.type);
        if (!location.method || key.kind == OFFHEAP_KINDS)
            continue;
        struct judged_line *line = ENTRY_FOR(lines, key, key, sizeof key);
        for (size_t i = 0; i < OFFHEAP_VERDICT_MEASURES; i++) {
            int column = measure_table_index(table, offheap_verdict_measures[i].name);
            line->figures[i] = snapshot_sum(line->figures[i], column >= 0 ? row->figures[column].value : 0);
        }
    }
    return lines;
}

// The agent sees only where a loader loads its first class. The heap's rows show the nearby line that made it.
static struct place maker_of_loaders(const struct findings *findings, struct place loading) {
    struct place maker = {loading.method, 0};
    for (const struct row *row = findings->snapshot->rows; row; row = row->hh.next) {
        struct place at = snapshot_location(&row->key);
        const char *suffix = at.method == loading.method && row->key.type ? strrchr(row->key.type, 'L') : NULL;
        if (suffix && strcmp(suffix, "Loader") == 0 && !row->key.caller.method && at.line <= loading.line &&
            at.line > maker.line)
            maker = at;
    }
    return maker.line ? maker : loading;
}

static bool is_same_line(struct place a, struct place b) {
    return a.method == b.method && a.line == b.line;
}

static bool concerns(const struct finding *heap, struct place line) {
    for (size_t i = 0; i < FINDING_MOST_OTHER_LINES; i++)
        if (is_same_line(heap->other_lines[i], line))
            return true;
    return is_same_line(heap->location, line);
}

// The objects that own the memory pile up in the heap too, which is the same leak. A class loader's objects may
// outweigh its classes. Any other that does is a leak of its own.
static void absorb_wrappers(struct findings *findings, struct finding *finding, const struct judged_line *line) {
    size_t kept = 0;
    uint64_t absorbed = 0;
    for (const struct finding *heap = findings->items; heap < findings->items + findings->count; heap++) {
        bool is_heaps = heap->kind->tier == TIER_GROWTH && offheap_kind_of(heap->subject) == OFFHEAP_KINDS;
        bool is_wrappers = is_heaps && (concerns(heap, finding->location) || concerns(heap, line->key.location)) &&
                           (heap->totals.bytes < finding->totals.bytes || line->key.kind == OFFHEAP_CLASSES) &&
                           (finding->kind == &leak_kind || strcmp(heap->kind->name, leak_kind.name) != 0);
        if (is_wrappers)
            absorbed += heap->totals.bytes;
        else
            findings->items[kept++] = *heap;
    }
    findings->count = kept;
    finding->figures[HEAP_BYTES] = (struct finding_figure){absorbed ? "heap_bytes" : NULL, absorbed};
}

static struct finding describe(const struct findings *findings, const struct judged_line *line,
                               const struct finding_kind *kind, uint64_t bytes) {
    size_t memory = line->key.kind;
    struct place location = line->key.location;
    return (struct finding){
        .kind = kind,
        .location = memory == OFFHEAP_CLASSES ? maker_of_loaders(findings, location) : location,
        .totals = {line->figures[OFFHEAP_BLOCKS], bytes},
        .estimated = offheap_kinds[memory].table == OFFHEAP_OWNED,
        .figures = {[BYTES_PER_HOUR] = {"bytes_per_hour", line->figures[OFFHEAP_GROWTH]}},
        .subject = offheap_kinds[memory].type,
        .fix = wordings[memory].fix,
    };
}

// A pool's growth is no news once the line that holds its buffers is known.
static bool is_explained(const struct judged_line *lines, const struct judged_line *line) {
    for (; line->key.kind == OFFHEAP_POOL && lines; lines = lines->hh.next)
        if (lines->key.kind == OFFHEAP_POOLED_BUFFER && lines->figures[OFFHEAP_LEAKING])
            return true;
    return false;
}

static void add_findings(struct findings *findings, struct judged_line **lines, enum offheap_verdict_measure by) {
#define BY_FALLING_FIGURE(a, b) TABLE_ORDER((b)->figures[by], (a)->figures[by])
    HASH_SORT(*lines, BY_FALLING_FIGURE);
    double total = 0;
    for (const struct judged_line *line = *lines; line; line = line->hh.next)
        total += (double)line->figures[OFFHEAP_PEAK];
    size_t room = by == OFFHEAP_LEAKING ? MOST_LEAKS : MOST_OTHERS;
    for (const struct judged_line *line = *lines; line && line->figures[by] && room; line = line->hh.next) {
        if (is_explained(*lines, line) || (by != OFFHEAP_LEAKING && line->figures[OFFHEAP_LEAKING]))
            continue;
        struct finding finding = describe(findings, line, &leak_kind, line->figures[by]);
        if (by == OFFHEAP_LEAKING) {
            forecast_mark(&finding, wordings[line->key.kind].part,
                          (double)line->figures[OFFHEAP_GROWTH] / HOUR_SECONDS);
        } else if (by == OFFHEAP_UNSETTLED) {
            finding.kind = &unsettled_kind;
            finding.fix = "To settle it, ask for a collection with `jcmd PID GC.run`, which pauses the program. Then "
                          "take a new profile.";
        } else {
            finding.kind = &unended_kind;
            finding.totals = (struct totals){line->figures[by], line->figures[OFFHEAP_PEAK]};
            finding.figures[UNENDED] = (struct finding_figure){"unended", line->figures[by]};
        }
        finding.share = fmin(1, (double)finding.totals.bytes / fmax(1, total));
        absorb_wrappers(findings, &finding, line);
        finding_add(findings, finding);
        room--;
    }
}

void offheap_leaks_find(struct findings *findings) {
    const struct measure_table *table = snapshot_table(findings->snapshot, OFFHEAP_VERDICTS);
    struct judged_line *lines = table ? gather(findings, table) : NULL;
    add_findings(findings, &lines, OFFHEAP_LEAKING);
    add_findings(findings, &lines, OFFHEAP_UNSETTLED);
    add_findings(findings, &lines, OFFHEAP_UNENDED);
    TABLE_FREE(lines);
}
