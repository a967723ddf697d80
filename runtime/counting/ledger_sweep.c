#include "runtime/counting/ledger_sweep.h"

#include "runtime/counting/ledger_drain.h"
#include "runtime/counting/ledger_rows.h"
#include "runtime/counting/registry.h"

static void visit_to_retire(struct counter_table *table, struct counter *counter, void *context) {
    (void)table;
    (void)context;
    counters_retire(counter);
}

void sweep_all(void) {
    drain_leftovers();
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use)) {
            counters_visit(table, visit_to_retire, NULL);
            drain_cells(table);
            line_meter_forget_advances(&table->meter);
            drain_open_line(table);
            table->drained_bytes = table->meter.withheld_bytes = 0;
            table->meter.has_old_code = false;
        }
    for (uint32_t slot = 0; slot < hot_slot_limit(); slot++)
        hot_slots[slot].row = NULL;
}

static bool is_dying(uint32_t site) {
    const struct class_record *record = NULL;
    return registry_find(site, &record) && record->dying;
}

static bool names_dying_class(struct counter_key key) {
    return is_dying(key.site) || is_dying(key.caller & CALLER_NUMBER_MASK);
}

static void visit_to_retire_dying(struct counter_table *table, struct counter *counter, void *context) {
    (void)context;
    if (names_dying_class(counters_key(counter))) {
        drain_counter(table, counter);
        counters_retire(counter);
    }
}

static bool is_dying_slot(uint32_t slot) {
    return names_dying_class(hot_key(slot));
}

static void drain_dying_slots(void) {
    for (uint32_t slot = 0; slot < hot_slot_limit(); slot++) {
        if (!atomic_load(&hot_slots[slot].in_use) || !is_dying_slot(slot))
            continue;
        for (struct counter_table *table = counters_tables(); table; table = table->next)
            if (atomic_load(&table->in_use))
                drain_cell(table, slot);
    }
}

bool sweep_find_unloaded(const struct loader_calls *loaders, hot_publisher *publish) {
    return registry_mark_dying(loaders) && hot_withdraw(is_dying_slot, publish, loaders->context);
}

void sweep_unloaded(void) {
    if (!registry_begin_removal())
        return;
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use))
            counters_visit(table, visit_to_retire_dying, NULL);
    drain_dying_slots();
    rows_forget_keys();
    registry_end_removal(hot_release(is_dying_slot));
}
