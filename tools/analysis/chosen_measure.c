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
        return measured_main(snapshot->tables);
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
    struct measured same = measured_same(snapshot, first);
    const char *name = chosen_measure(first)->name;
    if (!same.table && measured_find(snapshot, name).table)
        cli_fail("%s has another table, unit or kind for the measure '%s'", path, name);
    if (!same.table)
        refuse_measure(snapshot, name, path);
    return same;
}
