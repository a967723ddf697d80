// A copy-on-write collection makes a new array for every change, and has no room to run out of. Its arrays come from
// the same Arrays.copyOf as those of a growing list, so this corrects the findings of regrowth that are really copies.
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>
#include <string.h>

#define COPY_ON_WRITE "java.util.concurrent.CopyOnWriteArray"
#define GROWING_TYPE "java\\.util\\.(ArrayList|Vector|Stack|ArrayDeque|PriorityQueue)"

enum {
    // A list that grows by half each time has had about this many arrays more than the logarithm of their mean size.
    EARLY_GROWTHS = 8,
    REFERENCE_BYTES = 4,
};

struct growth_evidence {
    struct place location;
    uint64_t copied, grown; // bytes whose sampled stacks show the one or the other
};

static void say_copied(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "A copy-on-write list or set copied all its elements %s times, once for each change.",
            spell_number(cause->times).text);
    cause_say_stake(out, cause);
}

static const struct finding_kind copy_on_write = {
    .name = "copy-on-write", .title = "Copied on every write", .say = say_copied, .is_cause = true};

static bool is_copy_on_write(const char *name) {
    return strncmp(name, COPY_ON_WRITE, strlen(COPY_ON_WRITE)) == 0;
}

static void weigh_path(const struct call_path *path, void *context) {
    struct growth_evidence *evidence = context;
    if (row_key_compare_places(snapshot_location(path->key), evidence->location) != 0)
        return;
    for (size_t i = path->depth; i > 0 && path->frames[i - 1].method != evidence->location.method; i--) {
        const char *method = path->frames[i - 1].method;
        if (is_copy_on_write(method) || strstr(method, ".grow")) {
            *(is_copy_on_write(method) ? &evidence->copied : &evidence->grown) += path->totals.bytes;
            return;
        }
    }
}

// With no samples, the lists are taken to be those made nearest to the line: in its method, its class, or anywhere.
// They are copy-on-write if too few others were made there to have grown so often.
static bool outnumbers_growths(const struct snapshot *snapshot, const struct pattern *growing,
                               const struct finding *cause) {
    const char *method = cause->location.method, *dot = strrchr(method, '.');
    const size_t prefixes[] = {strlen(method) + 1, dot ? (size_t)(dot - method) + 1 : 0, 0};
    double elements = (double)cause->totals.bytes / (double)cause->times / REFERENCE_BYTES;
    double most_growths = log(elements) / log(1.5) + EARLY_GROWTHS;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        double copying = 0, others = 0;
        for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
            if (strncmp(snapshot_location(&row->key).method, method, prefixes[i]) != 0)
                continue;
            copying += is_copy_on_write(row->key.type) ? (double)row->totals.objects : 0;
            others += pattern_matches(growing, row->key.type) ? (double)row->totals.objects : 0;
        }
        // Lists that were made before an attach are not counted, so some may have grown that are not seen here.
        if (copying > 0 || others > 0)
            return copying > 0 && (double)cause->times > others * most_growths;
    }
    return false;
}

void copy_on_write_amend(struct findings *findings) {
    struct pattern *growing = cli_pattern("growing", GROWING_TYPE);
    for (struct finding *cause = findings->items; cause < findings->items + findings->count; cause++) {
        if (!cause->may_be_copies)
            continue;
        struct growth_evidence evidence = {.location = cause->location};
        if (findings->snapshot->stacks)
            call_paths_walk(findings->snapshot, weigh_path, &evidence);
        if (evidence.copied || evidence.grown
                ? evidence.copied <= evidence.grown
                : !is_copy_on_write(cause->subject) && !outnumbers_growths(findings->snapshot, growing, cause))
            continue;
        cause->kind = &copy_on_write;
        cause->fix = "Gather the elements first and add them with one addAll, or use a collection that suits "
                     "frequent changes, such as ConcurrentLinkedQueue.";
    }
    pattern_free(growing);
}
