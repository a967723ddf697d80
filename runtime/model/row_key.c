#include "runtime/model/row_key.h"

#include "runtime/base/interned.h"
#include "runtime/base/packages.h"
#include "runtime/base/tables.h"

struct shared_stack {
    UT_hash_handle hh;
    struct place frames[];
};

bool row_key_store_name(struct key_store *store, const char **name) {
    return !*name || (*name = interned_add(&store->names, *name));
}

bool row_key_store_stack(struct key_store *store, size_t depth, const struct place **frames) {
    const struct place *given = *frames;
    *frames = NULL;
    if (!depth)
        return true;
    size_t size = depth * sizeof *given;
    struct shared_stack *copy = calloc(1, sizeof *copy + size);
    bool named = copy != NULL;
    for (size_t i = 0; named && i < depth; i++) {
        copy->frames[i].method = given[i].method ? given[i].method : SNAPSHOT_UNKNOWN;
        copy->frames[i].line = given[i].line;
        named = row_key_store_name(store, &copy->frames[i].method);
    }
    struct shared_stack *stack = NULL;
    if (named)
        HASH_FIND(hh, store->stacks, copy->frames, size, stack);
    if (named && !stack) {
        stack = copy;
        TABLE_ADD(store->stacks, stack->frames, size, stack);
    } else {
        free(copy);
    }
    if (stack)
        *frames = stack->frames;
    return stack != NULL;
}

static void copy_without_padding(const struct row_key *key, struct row_key *copy) {
    memset(copy, 0, sizeof *copy);
    copy->type = key->type;
    copy->site.method = key->site.method ? key->site.method : SNAPSHOT_UNKNOWN;
    copy->site.line = key->site.line;
    copy->via = key->via;
    copy->caller.method = key->caller.method;
    copy->caller.line = key->caller.method ? key->caller.line : 0;
    copy->thread = key->thread;
    copy->process = key->process;
    copy->cloned = key->cloned;
    copy->library = key->library;
    copy->estimated = key->estimated;
    copy->divided = key->divided;
}

#define NAMES_OF(key) \
    { &(key)->type, &(key)->site.method, &(key)->via, &(key)->caller.method, &(key)->thread, &(key)->process, NULL }

bool row_key_store(struct key_store *store, const struct row_key *key, struct row_key *copy) {
    copy_without_padding(key, copy);
    const char **names[] = NAMES_OF(copy);
    for (const char ***name = names; *name; name++) {
        if (!row_key_store_name(store, *name))
            return false;
    }
    return true;
}

bool row_key_find(const struct key_store *store, const struct row_key *key, struct row_key *copy) {
    copy_without_padding(key, copy);
    const char **names[] = NAMES_OF(copy);
    for (const char ***name = names; *name; name++) {
        if (**name && !(**name = interned_find(store->names, **name)))
            return false;
    }
    return true;
}

void row_key_free_store(struct key_store *store) {
    TABLE_FREE(store->stacks);
    interned_free(&store->names);
}

int row_key_compare_names(const char *a, const char *b) {
    return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a, b);
}

int row_key_compare_places(struct place a, struct place b) {
    int order = row_key_compare_names(a.method, b.method);
    return order ? order : TABLE_ORDER(a.line, b.line);
}

int row_key_compare_stacks(const struct place *a, size_t a_depth, const struct place *b, size_t b_depth) {
    int order = 0;
    for (size_t i = 0; !order && i < a_depth && i < b_depth; i++)
        order = row_key_compare_places(a[i], b[i]);
    return order ? order : TABLE_ORDER(a_depth, b_depth);
}

int row_key_compare(const struct row_key *a, const struct row_key *b) {
    int order = row_key_compare_names(a->type, b->type);
    order = order ? order : row_key_compare_places(a->site, b->site);
    order = order ? order : row_key_compare_names(a->via, b->via);
    order = order ? order : row_key_compare_places(a->caller, b->caller);
    order = order ? order : row_key_compare_names(a->thread, b->thread);
    order = order ? order : row_key_compare_names(a->process, b->process);
    order = order ? order : TABLE_ORDER(a->cloned * 2 + a->library, b->cloned * 2 + b->library);
    return order ? order : TABLE_ORDER(a->estimated * 2 + a->divided, b->estimated * 2 + b->divided);
}

struct place row_key_calling_frame(const struct row_key *key) {
    return packages_is_library_label(key->caller.method) ? (struct place){0} : key->caller;
}
