// A ThreadLocal saves work only where threads are reused. A virtual thread is not, so each builds the value again.
#include "runtime/base/interned.h"
#include "tools/base/entries.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

#define VIRTUAL_THREAD "java.lang.VirtualThread"
#define ENTRY "java.lang.ThreadLocal$ThreadLocalMap$Entry"
#define GET "java.lang.ThreadLocal.get"

enum {
    LEAST_THREADS = 50,
    NEARBY_LINES = 3,
};

struct local_line {
    struct place location;
    struct totals all, on_virtual, initial; // the last is what ThreadLocal.get asked to be built
    struct work_part *workers;
    UT_hash_handle hh;
};

struct local_inquiry {
    const char *virtual_run, *set_initial_value; // interned; NULL if no stack has them
    bool assumes_virtual;                        // there are no stacks, and the program made many virtual threads
    struct local_line *lines;
};

static void say_thread_local(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "Each virtual thread builds its own value of a ThreadLocal, which then dies with the thread");
    if (cause->times)
        fprintf(out, ": %s%s times", cause->uncounted ? "about " : "", spell_number(cause->times).text);
    fputc('.', out);
    cause_say_stake(out, cause);
}

static const struct finding_kind thread_local_kind = {
    .name = "thread-local", .title = "Rebuilt by each virtual thread", .say = say_thread_local, .is_cause = true};

static bool has_frame(const struct call_path *path, const char *method) {
    for (size_t i = 0; i < path->depth; i++)
        if (path->frames[i].method == method)
            return true;
    return false;
}

static bool is_initial_value(const char *method) {
    const char *name = strrchr(method, '.');
    return name && strcmp(name, ".initialValue") == 0;
}

static void weigh_path(const struct call_path *path, void *context) {
    struct local_inquiry *inquiry = context;
    struct place location = snapshot_location(path->key);
    if (path->row->verdict == JIT_REMOVED)
        return;
    struct local_line *line = ENTRY_FOR(inquiry->lines, location, location, SNAPSHOT_PLACE_BYTES);
    totals_add(&line->all, path->totals);
    if (!inquiry->assumes_virtual && !has_frame(path, inquiry->virtual_run))
        return;
    totals_add(&line->on_virtual, path->totals);
    // The map that holds a thread's values is no value.
    bool is_map = strncmp(path->key->type, "java.lang.ThreadLocal$", strlen("java.lang.ThreadLocal$")) == 0;
    if (is_map || library_work_is_loading(path) ||
        !(has_frame(path, inquiry->set_initial_value) || is_initial_value(location.method)))
        return;
    totals_add(&line->initial, path->totals);
    line_work_add_part(&line->workers, library_work_frame(path), path->totals);
}

static bool is_first_get(const struct row *row) {
    return row->key.via && strcmp(row->key.via, GET) == 0 && strcmp(row->key.type, ENTRY) == 0;
}

// `value = local.get(); if (value == null) local.set(value = new ...)` leaves no frame of ThreadLocal on the stack. It
// shows as a method that allocates only for a `get` that found no value and, as often, on a line just after that.
static bool fills_empty_local(const struct snapshot *snapshot, const struct finding *cause) {
    uint64_t first_gets = 0, elsewhere = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct place place = snapshot_location(&row->key);
        if (place.method != cause->location.method || place.line == cause->location.line)
            continue;
        if (is_first_get(row) && place.line < cause->location.line && place.line + NEARBY_LINES >= cause->location.line)
            first_gets += row->totals.objects;
        else if (!row->key.via || strcmp(row->key.via, GET) != 0)
            elsewhere += row->totals.objects;
    }
    return cause->times && first_gets == cause->times && elsewhere < first_gets / 2;
}

// The value is taken to be the largest thing that the line itself makes.
static void name_value(const struct charged_line *line, struct finding *cause) {
    struct work_part *own = NULL;
    for (size_t i = 0; i < line->count; i++)
        if (!line->rows[i]->key.caller.method)
            line_work_add_part(&own, (struct place){line->rows[i]->key.type, 0}, line->rows[i]->totals);
    const struct work_part *value = line_work_largest(own);
    cause->subject = value ? value->name.method : NULL;
    cause->times = value ? value->totals.objects : 0;
    TABLE_FREE(own);
}

static const char *fix_for(struct findings *findings, const struct finding *cause) {
    if (cause->inside.method)
        return finding_text(
            findings,
            "%s builds a ThreadLocal's value again on each virtual thread, inside the library. Look "
            "for a setting or a version that pools it, or make this call on a pool of platform threads.",
            finding_place_text(findings, cause->inside));
    const char *value = cause->subject ? words_short_type(cause->subject) : "value";
    return finding_text(findings, "Virtual threads are not reused, so the ThreadLocal never reuses its %s. %s", value,
                        strcmp(value, "SimpleDateFormat") == 0
                            ? "Use one static final DateTimeFormatter instead."
                            : "Share one if it is thread-safe, or borrow from a small pool.");
}

// This finding explains the line's others, whose advice may well be to keep one for each thread.
static void drop_causes_at(struct findings *findings, struct place location) {
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *each = &findings->items[i];
        if (!each->kind->is_cause || row_key_compare_places(each->location, location) != 0)
            findings->items[kept++] = *each;
    }
    findings->count = kept;
}

static void judge_line(struct findings *findings, const struct charged_line *line, const struct local_line *local) {
    struct finding cause = {.kind = &thread_local_kind, .location = line->place, .totals = local->all};
    if (local->on_virtual.bytes <= local->all.bytes / 2 || !cause_matters(findings, &cause))
        return;
    name_value(line, &cause);
    bool is_whole_line = local->initial.bytes > local->all.bytes - local->all.bytes / 10;
    if (!is_whole_line && !fills_empty_local(findings->snapshot, &cause)) {
        cause = (struct finding){.kind = cause.kind, .location = cause.location, .totals = local->initial};
        cause.estimated = true;
    }
    const struct work_part *worker = line_work_largest(local->workers);
    if (worker && !cause.subject) {
        cause.inside = worker->name;
        cause.via = cause_main_call(findings, line->place);
    }
    if ((cause.subject ? cause.times : cause.totals.objects) < LEAST_THREADS || !cause_matters(findings, &cause))
        return;
    cause.fix = fix_for(findings, &cause);
    if (!cause.estimated)
        drop_causes_at(findings, line->place);
    cause_add(findings, cause);
}

static void amend_advice(struct findings *findings, const struct local_line *local) {
    for (struct finding *each = findings->items; each < findings->items + findings->count; each++)
        if (each->fix && strstr(each->fix, "each thread") && local->on_virtual.bytes > local->all.bytes / 2 &&
            row_key_compare_places(each->location, local->location) == 0)
            each->fix = finding_text(findings, "%s This line runs on virtual threads, which need a small pool instead.",
                                     each->fix);
}

static uint64_t virtual_threads_made(const struct snapshot *snapshot) {
    const char *type = interned_find(snapshot->store.names, VIRTUAL_THREAD);
    uint64_t made = 0;
    for (const struct row *row = type ? snapshot->rows : NULL; row; row = row->hh.next)
        made = snapshot_sum(made, row->key.type == type ? row->totals.objects : 0);
    return made;
}

void thread_locals_find(struct findings *findings) {
    const struct snapshot *snapshot = findings->snapshot;
    struct local_inquiry inquiry = {
        .virtual_run = interned_find(snapshot->store.names, VIRTUAL_THREAD ".run"),
        .set_initial_value = interned_find(snapshot->store.names, "java.lang.ThreadLocal.setInitialValue"),
        .assumes_virtual = !snapshot->stacks && virtual_threads_made(snapshot) >= LEAST_THREADS,
    };
    if (!inquiry.virtual_run && !inquiry.assumes_virtual)
        return;
    call_paths_walk(snapshot, weigh_path, &inquiry);
    for (struct charged_line line = {0}; cause_next_line(findings, &line);) {
        struct local_line *local = ENTRY_FOR(inquiry.lines, location, line.place, SNAPSHOT_PLACE_BYTES);
        judge_line(findings, &line, local);
        if (!inquiry.assumes_virtual)
            amend_advice(findings, local);
        TABLE_FREE(local->workers);
    }
    TABLE_FREE(inquiry.lines);
}
