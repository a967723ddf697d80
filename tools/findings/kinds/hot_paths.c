// Small objects that the source code does not show, and that matter only where they are made very often.
#include "runtime/model/idiom.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

#define ITERATOR_CALL ".*\\.(iterator|listIterator|descendingIterator)"

enum {
    LEAST_TIMES = 100000,
    LEAST_SHARE = 100, // one part in this many
};

static void say_rest(FILE *out, const struct findings *findings, const struct finding *cause) {
    cause_say_stake(out, cause);
    if (findings->unplaced_removed >= cause->totals.bytes / 2)
        fputs(" The JIT may have removed these, and then there is nothing to save.", out);
}

static void say_values(FILE *out, const struct findings *findings, const struct finding *cause) {
    fprintf(out, "values() copied the constants into a new %s %s times.", cause->subject,
            spell_number(cause->times).text);
    if (cause->located_by_samples)
        fputs(" Sampled stacks put most of the calls on this line.", out);
    say_rest(out, findings, cause);
}

static void say_varargs(FILE *out, const struct findings *findings, const struct finding *cause) {
    fprintf(out, "A call packed its arguments into a new %s %s times.", cause->subject,
            spell_number(cause->times).text);
    say_rest(out, findings, cause);
}

static void say_iterator(FILE *out, const struct findings *findings, const struct finding *cause) {
    fprintf(out, "A loop began with a new %s %s times.", cause->subject, spell_number(cause->times).text);
    say_rest(out, findings, cause);
}

static const struct finding_kind values = {
    .name = "values", .title = "values() on a hot path", .say = say_values, .is_cause = true};
static const struct finding_kind varargs = {
    .name = "varargs", .title = "Varargs on a hot path", .say = say_varargs, .is_cause = true};
static const struct finding_kind iterator = {
    .name = "iterator", .title = "Iterators on a hot path", .say = say_iterator, .is_cause = true};

static const struct hot_habit {
    const struct finding_kind *kind;
    const char *fix;
} values_habit = {&values, "Call values() once, and keep the array in a private static final field."},
  varargs_habit = {&varargs, "Call an overload with a fixed number of parameters, or pass an array that you keep."},
  iterator_habit = {&iterator, "Loop by index over an array or an ArrayList, or call forEach with a lambda that "
                               "captures nothing."};

// The enum's own method `Colour.values` makes a `Colour[]`.
static bool is_values(const struct row_key *key) {
    size_t length = strlen(key->type);
    return snapshot_is_array(key->type) && strncmp(key->site.method, key->type, length - 2) == 0 &&
           strcmp(key->site.method + length - 2, ".values") == 0;
}

static const struct hot_habit *habit_of(const struct row *row, const struct pattern *iterator_call) {
    if (is_values(&row->key) && (!row->key.via || row->key.via == row->key.site.method))
        return &values_habit;
    if (row->idiom && strcmp(row->idiom, IDIOM_VARARGS) == 0)
        return &varargs_habit;
    return row->key.via && pattern_matches(iterator_call, row->key.via) ? &iterator_habit : NULL;
}

struct values_caller {
    struct place place;
    uint64_t bytes;
};

enum {
    MOST_CALLERS = 64
};

struct values_callers {
    const char *method;
    struct values_caller found[MOST_CALLERS];
    size_t count;
};

static void weigh_caller(const struct call_path *path, void *context) {
    struct values_callers *callers = context;
    if (path->depth < 2 || path->frames[path->depth - 1].method != callers->method)
        return;
    struct place place = path->frames[path->depth - 2];
    size_t i = 0;
    while (i < callers->count && row_key_compare_places(callers->found[i].place, place) != 0)
        i++;
    if (i == MOST_CALLERS)
        return;
    callers->count += i == callers->count;
    callers->found[i] = (struct values_caller){place, snapshot_sum(callers->found[i].bytes, path->totals.bytes)};
}

// The program's own enum is charged for its values(), and only stacks can tell who calls that.
static void move_to_caller(const struct findings *findings, struct finding *cause) {
    struct values_callers callers = {.method = cause->location.method};
    call_paths_walk(findings->snapshot, weigh_caller, &callers);
    for (size_t i = 0; i < callers.count; i++) {
        if (callers.found[i].bytes > cause->totals.bytes / 2) {
            cause->via = callers.method;
            cause->location = callers.found[i].place;
            cause->located_by_samples = true;
        }
    }
}

static void find_habit(struct findings *findings, const struct charged_line *line, const struct hot_habit *habit,
                       const struct pattern *iterator_call) {
    struct finding cause = {.kind = habit->kind, .location = line->place, .fix = habit->fix};
    uint64_t most = 0;
    for (size_t i = 0; i < line->count; i++) {
        const struct row *row = line->rows[i];
        if (row->verdict == JIT_REMOVED || habit_of(row, iterator_call) != habit)
            continue;
        cause_stake(&cause, row);
        if (row->totals.objects > most) {
            most = row->totals.objects;
            cause.subject = row->key.type;
            cause.via = row->key.via;
        }
    }
    for (size_t i = 0; cause.subject && i < line->count; i++)
        if (line->rows[i]->key.type == cause.subject && habit_of(line->rows[i], iterator_call) == habit)
            cause.times = snapshot_sum(cause.times, line->rows[i]->totals.objects);
    if (cause.times < LEAST_TIMES || cause.totals.bytes < findings->all.bytes / LEAST_SHARE)
        return;
    if (habit == &values_habit && !cause.via && findings->snapshot->stacks)
        move_to_caller(findings, &cause);
    cause_add(findings, cause);
}

void hot_paths_find(struct findings *findings) {
    struct pattern *iterator_call = cli_pattern("iterator", ITERATOR_CALL);
    for (struct charged_line line = {0}; cause_next_line(findings, &line);) {
        uint64_t objects = 0;
        for (size_t i = 0; i < line.count; i++)
            objects = snapshot_sum(objects, line.rows[i]->totals.objects);
        if (objects < LEAST_TIMES)
            continue;
        find_habit(findings, &line, &values_habit, iterator_call);
        find_habit(findings, &line, &varargs_habit, iterator_call);
        find_habit(findings, &line, &iterator_habit, iterator_call);
    }
    pattern_free(iterator_call);
}
