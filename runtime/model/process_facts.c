#include "runtime/model/process_facts.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "runtime/model/blind_spots.h"

#include <sys/param.h>

#define KEY_BYTES offsetof(struct process_fact, value)
#define HAS_BLIND_SPOTS "has_blind_spots"

enum combining {
    SUM,
    LEAST,
    MOST,
};

#define RUN_FACT(name, combining) \
    { #name, offsetof(struct snapshot_facts, name), combining }

static const struct run_fact {
    const char *name;
    size_t offset;
    enum combining combining;
} run_facts[] = {
    RUN_FACT(start_ms, LEAST),          RUN_FACT(dump_ms, MOST),
    RUN_FACT(duration_ms, MOST),        RUN_FACT(attach_ms, MOST),
    RUN_FACT(attach_pause_ms, MOST),    RUN_FACT(jvm_bytes, SUM),
    RUN_FACT(classes_transformed, SUM), RUN_FACT(locations_registered, SUM),
    RUN_FACT(transform_ms, SUM),        RUN_FACT(dumps, SUM),
};

#define RUN_FACTS_END (run_facts + sizeof run_facts / sizeof *run_facts)

static uint64_t *member_of(const struct snapshot_facts *facts, const struct run_fact *fact) {
    return (uint64_t *)((char *)facts + fact->offset);
}

static struct process_fact *find(const struct snapshot *snapshot, const char *process, const char *group,
                                 const char *name) {
    struct process_fact key = {.process = interned_find(snapshot->store.names, process),
                               .group = interned_find(snapshot->store.names, group),
                               .name = interned_find(snapshot->store.names, name)};
    struct process_fact *fact;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, snapshot->process_facts, &key, KEY_BYTES, fact);
    return fact;
}

bool process_facts_add(struct snapshot *snapshot, const struct process_fact *fact) {
    struct process_fact key = {.process = snapshot_intern(snapshot, fact->process),
                               .group = snapshot_intern(snapshot, fact->group),
                               .name = snapshot_intern(snapshot, fact->name)};
    if (!key.process || !key.group || !key.name)
        return false;
    struct process_fact *stored = find(snapshot, key.process, key.group, key.name);
    if (!stored && (stored = malloc(sizeof *stored))) {
        *stored = key;
        TABLE_ADD(snapshot->process_facts, &stored->process, KEY_BYTES, stored);
    }
    if (stored)
        stored->value = fact->value;
    return stored != NULL;
}

bool process_facts_copy(struct snapshot *into, const struct snapshot *from) {
    bool whole = true;
    for (const struct process_fact *fact = from->process_facts; whole && fact; fact = fact->hh.next)
        whole = process_facts_add(into, fact);
    return whole;
}

static bool record(struct snapshot *into, const char *process, const char *group, const char *name, uint64_t value) {
    return process_facts_add(into,
                             &(struct process_fact){.process = process, .group = group, .name = name, .value = value});
}

bool process_facts_record(struct snapshot *into, const struct snapshot *from, const char *process) {
    bool whole = !from->blind_spots || record(into, process, PROCESS_FACTS_RUN, HAS_BLIND_SPOTS, 1);
    for (const struct run_fact *fact = run_facts; whole && fact < RUN_FACTS_END; fact++)
        whole = record(into, process, PROCESS_FACTS_RUN, fact->name, *member_of(&from->facts, fact));
    for (const struct measure_table *table = from->tables; table; table = table->next)
        for (const struct table_fact *fact = table->facts; whole && fact; fact = fact->hh.next)
            whole = fact->text || record(into, process, table->name, fact->measure.name, fact->value);
    for (const struct blind_spot *spot = from->blind_spots; whole && spot; spot = spot->hh.next)
        whole = record(into, process, PROCESS_FACTS_BLIND, spot->place, blind_spots_bytes(from, spot->place));
    return whole;
}

uint64_t process_facts_of_run(const struct snapshot *snapshot, const char *process, const char *name) {
    const struct process_fact *fact = find(snapshot, process, PROCESS_FACTS_RUN, name);
    return fact ? fact->value : 0;
}

struct combined_fact {
    uint64_t value;
    size_t given, nonzero; // by how many processes
};

// Over the processes that the snapshot lists.
static struct combined_fact combine(const struct snapshot *snapshot, const char *group, const char *name,
                                    enum combining combining) {
    struct combined_fact all = {0};
    for (const struct process *process = snapshot->processes; process; process = process->hh.next) {
        const struct process_fact *fact = find(snapshot, process->name, group, name);
        all.given += fact != NULL;
        if (!fact || !fact->value)
            continue;
        all.value = combining == SUM || !all.nonzero ? snapshot_sum(all.value, fact->value)
                    : combining == LEAST             ? MIN(all.value, fact->value)
                                                     : MAX(all.value, fact->value);
        all.nonzero++;
    }
    return all;
}

static void narrow_run(struct snapshot *kept, bool all_their_rows) {
    struct snapshot_facts *facts = &kept->facts;
    size_t count = HASH_COUNT(kept->processes);
    for (const struct run_fact *fact = run_facts; fact < RUN_FACTS_END; fact++) {
        struct combined_fact all = combine(kept, PROCESS_FACTS_RUN, fact->name, fact->combining);
        *member_of(facts, fact) = all.given == count ? all.value : 0;
    }
    if (!all_their_rows || combine(kept, PROCESS_FACTS_RUN, "jvm_bytes", SUM).nonzero < count)
        facts->jvm_bytes = 0;
    if (count > 1 && facts->start_ms)
        facts->duration_ms = MAX(facts->duration_ms, snapshot_less(facts->dump_ms, facts->start_ms));
    facts->attached &= facts->attach_ms || !kept->process_facts;
    if (count == 1 && kept->processes->command)
        facts->command = kept->processes->command;
}

static void narrow_table(const struct snapshot *kept, struct measure_table *table) {
    struct table_fact *fact, *next;
    HASH_ITER(hh, table->facts, fact, next) {
        bool is_setting = fact->measure.kind == MEASURE_SETTING;
        struct combined_fact all = combine(kept, table->name, fact->measure.name, is_setting ? MOST : SUM);
        if (all.given) {
            fact->value = all.value;
        } else if (!fact->text && !is_setting) {
            HASH_DEL(table->facts, fact); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's links
            free(fact);
        }
    }
}

// A merge infers the spots of a process that has none, and then only its own sum is a safe bound.
static void narrow_blind_spots(const struct snapshot *kept) {
    if (combine(kept, PROCESS_FACTS_RUN, HAS_BLIND_SPOTS, SUM).given < HASH_COUNT(kept->processes))
        return;
    for (struct blind_spot *spot = kept->blind_spots; spot; spot = spot->hh.next) {
        uint64_t most = combine(kept, PROCESS_FACTS_BLIND, spot->place, SUM).value;
        spot->bytes = MIN(spot->bytes, most);
    }
}

bool process_facts_narrow(struct snapshot *kept, const struct snapshot *whole, bool all_their_rows,
                          bool (*is_chosen)(const char *process, void *context), void *context) {
    for (const struct process *process = whole->processes; process; process = process->hh.next) {
        if (is_chosen(process->name, context) &&
            !(snapshot_add_process(kept, process->name, (struct totals){0}) &&
              snapshot_describe_process(kept, process->name, process->file, process->command)))
            return false;
    }
    if (HASH_COUNT(kept->processes) >= HASH_COUNT(whole->processes))
        return true;
    narrow_run(kept, all_their_rows);
    for (struct measure_table *table = kept->tables; table; table = table->next)
        narrow_table(kept, table);
    narrow_blind_spots(kept);
    return true;
}
