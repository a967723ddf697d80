#include "agent/collectors/allocations/row_names.h"

#include "agent/base/context.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/records.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/packages.h"
#include "runtime/counting/stamps.h"
#include "runtime/model/metered.h"

struct row_namer {
    struct arena arena;
    const struct options *options;
    struct snapshot *names;
    bool failed;
};

static const char *keep(struct row_namer *namer, const char *name) {
    const char *interned = snapshot_intern(namer->names, name);
    namer->failed |= !interned;
    return interned;
}

static const char *method_name(struct row_namer *namer, const struct member *method) {
    return keep(namer, java_names_method(&namer->arena, namer->options, method));
}

static struct place place_of(struct row_namer *namer, const struct recorded_site *site) {
    return (struct place){method_name(namer, &site->method), site->line};
}

static void name_row(struct row_namer *namer, struct counter_key key, struct row_key *row) {
    struct recorded_site site;
    if (!records_find(key.site, &site)) {
        namer->failed = true;
        return;
    }
    const struct stamped_type *stamped = stamps_find_moved(key.stamp);
    struct bytes type = stamped ? bytes_of(stamped->name) : site.type;
    row->type = keep(namer, java_names_type(&namer->arena, namer->options, type, site.of_element));
    row->cloned = site.kind == SITE_CLONE && !bytes_start_with(type, "[");
    bool counted_at_call = site.library.owner.data != NULL;
    row->site = counted_at_call ? (struct place){method_name(namer, &site.library), 0} : place_of(namer, &site);
    row->library = site.in_library || counted_at_call || (key.caller & CALLER_PINNED);
    if (!row->library || !namer->options->callers)
        return;

    // Where the program itself made the call that is counted, the site is its own caller.
    bool own_caller = !site.in_library && !(key.caller & CALLER_PINNED);
    struct recorded_site call = site;
    if (own_caller || (records_find(key.caller & ~(uint32_t)CALLER_PINNED, &call) && call.kind == SITE_CALL)) {
        if (own_caller && key.caller != CALLER_NONE && site.kind == SITE_ANY_TYPE)
            records_find(key.caller, &call);
        row->via = call.library.owner.data ? method_name(namer, &call.library) : NULL;
        row->caller = place_of(namer, &call);
    }
}

static void name_metered_row(struct row_namer *namer, uint32_t line, struct row_key *row) {
    struct recorded_site call;
    row->type = keep(namer, METERED_TYPE);
    row->library = true;
    row->estimated = jvm_bytes_are_overstated();
    if (line == LINE_OUTSIDE) {
        row->site.method = keep(namer, METERED_OUTSIDE);
    } else if (records_find(line, &call)) {
        if (call.kind != SITE_CALL)
            call.library = (struct member){call.type, bytes_of("<clinit>"), bytes_of("()V")};
        row->site.method = row->via = method_name(namer, &call.library);
        row->caller = place_of(namer, &call);
    } else {
        namer->failed = true;
    }
}

bool row_names_fill(struct counter_key key, struct snapshot *names, struct row_key *row) {
    struct row_namer namer = {.options = context_enter(), .names = names};
    if (!namer.options)
        return false;
    bool is_unconfirmed = key.caller & CALLER_UNCONFIRMED;
    key.caller = is_unconfirmed ? CALLER_NONE : key.caller & ~(uint32_t)CALLER_IN_CHAIN;
    bool is_metered = key.caller == CALLER_METERED;
    if (is_metered)
        name_metered_row(&namer, key.site, row);
    else
        name_row(&namer, key, row);
    if (is_unconfirmed && row->library)
        row->caller.method = keep(&namer, SNAPSHOT_UNKNOWN_CALLER);
    if (!namer.failed && !is_metered && row->library && !row->caller.method && namer.options->callers &&
        namer.options->app.count) {
        char label[PACKAGES_LABEL_SIZE];
        packages_label_library(row->site.method, label);
        row->caller.method = keep(&namer, label);
    }
    arena_release(&namer.arena);
    context_leave();
    return !namer.failed;
}
