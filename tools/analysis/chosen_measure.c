#include "tools/analysis/chosen_measure.h"

#include "tools/base/cli.h"

static _Noreturn void refuse_measure(const struct snapshot *snapshot, const char *name, const char *path) {
    char names[1024] = "";
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));) {
        for (size_t i = 0; i < table->measure_count; i++) {
            size_t used = strlen(names);
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", table->measures[i].name);
        }
    }
    cli_fail("%s has no measure '%s'. It holds %s; the agent's options decide what is recorded", path, name,
             *names ? names : "none");
}

struct measured chosen_measure_in(const struct snapshot *snapshot, const char *name, const char *path) {
    bool objects_only = snapshot->facts.objects_only;
    if (!name && snapshot->facts.no_allocations && snapshot->tables)
        return (struct measured){snapshot->tables, 0};
    if (!name)
        return (struct measured){&measured_allocation, objects_only ? MEASURED_OBJECTS : MEASURED_BYTES};
    struct measured measured = measured_find(snapshot, name);
    if (!measured.table)
        refuse_measure(snapshot, name, path);
    if (objects_only && measured.table == &measured_allocation && measured.index == MEASURED_BYTES)
        cli_fail("--by bytes: a report written with -size holds no bytes");
    return measured;
}

struct measured chosen_measure_again(const struct snapshot *snapshot, struct measured first, const char *path) {
    const struct measure *wanted = chosen_measure(first);
    if (first.table == &measured_allocation && !snapshot->facts.no_allocations)
        return first;
    const struct measure_table *table = snapshot_table(snapshot, first.table->name);
    int index = table ? measure_table_index(table, wanted->name) : -1;
    if (index < 0)
        refuse_measure(snapshot, wanted->name, path);
    if (table->measures[index].unit != wanted->unit || table->measures[index].kind != wanted->kind)
        cli_fail("%s has another unit or kind for the measure '%s'", path, wanted->name);
    return (struct measured){table, (size_t)index};
}
