// A method is stored as three strings in a row: owner, name and descriptor. An empty owner is the record's own class,
// and the descriptor is empty unless `signature` might ask for it.
#include "agent/instrument/records.h"

#include "agent/frames/java_names.h"
#include "agent/instrument/probe_classes.h"
#include "runtime/counting/ledger.h"
#include "runtime/counting/registry.h"

enum {
    RECENT_STRINGS = 128
};

struct builder {
    struct arena arena;
    struct buffer strings;
    const struct options *options;
    struct bytes class_name;
    // Equal constants of one class are the same bytes in memory, so addresses find most repeats.
    struct recent {
        const uint8_t *parts[3];
        uint32_t offset;
    } * recent;
};

static _Atomic uint32_t run_number;

void records_forget_methods(void) {
    run_number++;
}

static void append_string(struct buffer *strings, struct bytes text) {
    buffer_append(strings, text);
    buffer_u1(strings, 0);
}

static bool may_show_signature(const struct options *options, const struct member *method) {
    for (size_t i = 0; i < options->signature.count; i++) {
        const char *location = options->signature.items[i];
        // Names outside ASCII are encoded differently here, so only their lengths are compared.
        size_t length = strlen(location);
        if (length <= method->owner.length + 1 + method->name.length && length > 0 && method->name.length > 0 &&
            (method->name.data[method->name.length - 1] >= 0x80 || location[length - 1] == '*' ||
             (uint8_t)location[length - 1] == method->name.data[method->name.length - 1]))
            return true;
    }
    return false;
}

// With no name, stores just the owner, as a type.
static uint32_t store(struct builder *builder, struct member member) {
    if (!member.owner.data)
        return 0;
    if (member.name.data && !may_show_signature(builder->options, &member))
        member.descriptor = (struct bytes){0};
    struct recent key = {{member.owner.data, member.name.data, member.descriptor.data}, 0};
    uintptr_t hash = (uintptr_t)key.parts[0] * 31 + (uintptr_t)key.parts[1];
    struct recent *recent = &builder->recent[(hash ^ hash >> 7) % RECENT_STRINGS];
    if (recent->offset && memcmp((void *)recent->parts, (void *)key.parts, sizeof key.parts) == 0)
        return recent->offset;
    key.offset = (uint32_t)builder->strings.length;
    *recent = key;
    bool own = member.name.data && bytes_same(member.owner, builder->class_name);
    append_string(&builder->strings, own ? (struct bytes){0} : member.owner);
    if (member.name.data) {
        append_string(&builder->strings, member.name);
        append_string(&builder->strings, member.descriptor);
    }
    return key.offset;
}

static struct member load_method(const struct class_record *record, uint32_t offset) {
    if (!offset)
        return (struct member){0};
    const char *owner = registry_string(record, offset);
    const char *name = owner + strlen(owner) + 1;
    return (struct member){bytes_of(*owner ? owner : registry_string(record, 0)), bytes_of(name),
                           bytes_of(name + strlen(name) + 1)};
}

static bool is_same_loader(void *context, void *left, void *right) {
    JNIEnv *jni = context;
    return left && right ? (*jni)->IsSameObject(jni, left, right) : left == right;
}

static bool is_dead_loader(void *context, void *loader) {
    JNIEnv *jni = context;
    return (*jni)->IsSameObject(jni, loader, NULL);
}

static void release_loader(void *context, void *loader) {
    JNIEnv *jni = context;
    (*jni)->DeleteWeakGlobalRef(jni, loader);
}

static uint32_t add_record(JNIEnv *jni, const struct site_owner *owner, const struct site_record *sites, size_t count,
                           const struct buffer *strings) {
    struct class_record *record = strings->failed ? NULL : registry_new_record(count, strings->length);
    if (!record)
        return 0;
    if (count)
        memcpy(record->sites, sites, count * sizeof *sites);
    memcpy(registry_string(record, 0), strings->data, strings->length);
    record->library = owner->library;
    struct loader_calls loaders = {is_same_loader, is_dead_loader, release_loader, jni};
    if (owner->loader) {
        ledger_sweep(&loaders, probe_classes_publish_hot);
        record->loader = (*jni)->NewWeakGlobalRef(jni, owner->loader);
    }
    struct class_record *kept = record->loader || !owner->loader ? registry_add(record, &loaders) : NULL;
    if (kept)
        kept->last_run = run_number;
    uint32_t first = kept ? kept->first_site : 0;
    if (kept != record) {
        if (record->loader)
            release_loader(jni, record->loader);
        free(record);
    }
    return first;
}

uint32_t records_add(JNIEnv *jni, const struct options *options, const struct site_owner *owner,
                     const struct site *sites, size_t count) {
    struct builder builder = {.options = options, .class_name = owner->class_name};
    builder.strings.arena = &builder.arena;
    builder.recent = arena_zeroed(&builder.arena, RECENT_STRINGS, sizeof *builder.recent);
    struct site_record *stored = arena_zeroed(&builder.arena, count, sizeof *stored);
    uint32_t first = 0;
    if (builder.recent && stored) {
        append_string(&builder.strings, owner->class_name);
        for (size_t i = 0; i < count; i++) {
            const struct site *site = &sites[i];
            struct member method = {owner->class_name, site->method->name, site->method->descriptor};
            stored[i].method = store(&builder, owner->stands_for ? *owner->stands_for : method);
            stored[i].line = owner->stands_for ? owner->line : site->line;
            stored[i].type = store(&builder, (struct member){.owner = site->type});
            stored[i].library_method = store(&builder, site->library);
            stored[i].kind = site->kind;
            stored[i].of_element = site->of_element;
        }
        first = add_record(jni, owner, stored, count, &builder.strings);
    }
    arena_release(&builder.arena);
    return first;
}

bool records_find(uint32_t number, struct recorded_site *site) {
    const struct class_record *record = NULL;
    struct site_record *stored = registry_find(number, &record);
    if (!stored)
        return false;
    *site = (struct recorded_site){
        .method = load_method(record, stored->method),
        .library = load_method(record, stored->library_method),
        .type = bytes_of(stored->type ? registry_string(record, stored->type) : ""),
        .line = stored->line,
        .kind = stored->kind,
        .of_element = stored->of_element,
        .in_library = record->library,
        .loader = record->loader,
        .shape = &stored->shape,
    };
    return true;
}

// Such a record has no sites, and its strings are the names of the class and then of its methods.
void records_add_methods(JNIEnv *jni, const struct site_owner *owner, const struct class_file *file) {
    struct arena arena = {0};
    struct buffer strings = {.arena = &arena};
    append_string(&strings, owner->class_name);
    for (size_t i = 0; i < file->method_count; i++)
        if (file->methods[i].code.data)
            append_string(&strings, file->methods[i].name);
    add_record(jni, owner, NULL, 0, &strings);
    arena_release(&arena);
}

struct method_lister {
    struct arena arena;
    const struct options *options;
    struct snapshot *into;
    bool failed;
};

static void list_methods(const struct class_record *record, void *context) {
    struct method_lister *lister = context;
    if (record->site_count || record->last_run != run_number)
        return;
    struct member method = {.owner = bytes_of(registry_string(record, 0))};
    for (size_t at = method.owner.length + 1; at < record->strings_size; at += method.name.length + 1) {
        method.name = bytes_of(registry_string(record, (uint32_t)at));
        const char *name = java_names_method(&lister->arena, lister->options, &method);
        lister->failed |= !name || !snapshot_add_known(lister->into, name);
    }
    arena_reset(&lister->arena);
}

bool records_list_methods(const struct options *options, struct snapshot *into) {
    struct method_lister lister = {.options = options, .into = into};
    registry_visit(list_methods, &lister);
    arena_release(&lister.arena);
    return !lister.failed;
}
