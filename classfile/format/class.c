#include "classfile/format/class.h"

#include <stdio.h>

enum {
    POOL_COUNT_OFFSET = 8,
    POOL_OFFSET = 10
};

enum class_status class_fail(struct class_file *file, struct class_error error) {
    file->error = error;
    return error.status;
}

enum class_status class_out_of_memory(struct class_file *file) {
    return class_fail(file, (struct class_error){.status = CLASS_NO_MEMORY, .reason = "out of memory"});
}

static enum class_status malformed(struct class_file *file, const struct cursor *cursor, const char *reason) {
    return class_fail(file, (struct class_error){.status = CLASS_MALFORMED,
                                                 .reason = cursor->failed ? "the class is cut short" : reason,
                                                 .offset = cursor->position});
}

const char *class_method_text(struct class_file *file, const struct method *method) {
    struct buffer modified = {.arena = &file->arena};
    buffer_append(&modified, bytes_of("method "));
    buffer_append(&modified, method->name);
    buffer_append(&modified, method->descriptor);
    const char *text = modified.failed ? NULL : bytes_to_utf8(&file->arena, buffer_bytes(&modified));
    return text ? text : "a method";
}

const char *class_error_text(struct class_file *file) {
    const struct class_error *error = &file->error;
    if (error->status == CLASS_OK || error->status == CLASS_NO_MEMORY)
        return error->status == CLASS_OK ? "no error" : error->reason;
    const char *place = error->method ? class_method_text(file, error->method) : "file";
    size_t size = strlen(place) + strlen(error->reason) + 64;
    char *text = arena_alloc(&file->arena, size);
    if (!text)
        return error->reason;
    snprintf(text, size, "%s%s offset %zu: %s", place, error->method ? "," : "", error->offset, error->reason);
    return text;
}

struct attributes class_read_attributes(struct cursor *cursor) {
    uint16_t count = cursor_u2(cursor);
    size_t start = cursor->position;
    for (uint16_t i = 0; i < count && !cursor->failed; i++) {
        cursor_u2(cursor);
        cursor_take(cursor, cursor_u4(cursor));
    }
    return cursor->failed ? (struct attributes){0} : (struct attributes){count, cursor_since(cursor, start)};
}

bool class_next_attribute(const struct class_file *file, struct cursor *cursor, struct attribute *attribute) {
    attribute->name_index = cursor_u2(cursor);
    attribute->name = pool_utf8(&file->pool, attribute->name_index);
    attribute->body = cursor_take(cursor, cursor_u4(cursor));
    return !cursor->failed;
}

struct bytes class_find_attribute(const struct class_file *file, struct attributes attributes, const char *name) {
    struct bytes wanted = bytes_of(name);
    struct attribute attribute;
    for (struct cursor cursor = {.source = attributes.bytes}; class_next_attribute(file, &cursor, &attribute);)
        if (bytes_same(attribute.name, wanted))
            return attribute.body;
    return (struct bytes){0};
}

// HotSpot appends to the pool too, and crashes if the count wraps. It adds a hidden class's name, and about four
// entries for each inherited method that has no single implementation, since it makes a method that throws.
static uint32_t slots_for_the_jvm(const struct class_file *file) {
    enum {
        FOR_A_NAME = 1,
        FOR_INHERITED_METHODS = 1024
    };
    bool inherits = file->interface_count || !bytes_equal(file->super_name, "java/lang/Object");
    return inherits ? FOR_INHERITED_METHODS : FOR_A_NAME;
}

static enum class_status parse_header(struct class_file *file, struct cursor *cursor) {
    if (cursor_u4(cursor) != 0xCAFEBABE)
        return malformed(file, &(struct cursor){0}, "not a class file");
    file->minor_version = cursor_u2(cursor);
    file->major_version = cursor_u2(cursor);
    if (!pool_parse(&file->pool, &file->arena, cursor))
        return file->pool.out_of_memory ? class_out_of_memory(file)
                                        : malformed(file, cursor, "the constant pool is damaged");
    file->access = cursor_u2(cursor);
    file->this_index = cursor_u2(cursor);
    file->name = pool_class_name(&file->pool, file->this_index);
    uint16_t super_index = cursor_u2(cursor);
    file->super_name = pool_class_name(&file->pool, super_index);
    if (!file->name.length || (super_index && !file->super_name.length))
        return malformed(file, cursor, "the class or its superclass has no name");
    file->interface_count = cursor_u2(cursor);
    file->interfaces = cursor_take(cursor, 2 * (size_t)file->interface_count);
    file->pool.reserved = slots_for_the_jvm(file);
    return CLASS_OK;
}

static void skip_fields(struct cursor *cursor) {
    for (uint16_t left = cursor_u2(cursor); left > 0 && !cursor->failed; left--) {
        cursor_take(cursor, 6); // access, name and descriptor
        class_read_attributes(cursor);
    }
}

static enum class_status parse_methods(struct class_file *file, struct cursor *cursor) {
    uint16_t count = cursor_u2(cursor);
    file->methods = arena_alloc(&file->arena, count * sizeof *file->methods);
    if (!file->methods)
        return class_out_of_memory(file);
    for (; file->method_count < count; file->method_count++) {
        struct method *method = &file->methods[file->method_count];
        *method = (struct method){.access = cursor_u2(cursor)};
        method->name = pool_utf8(&file->pool, cursor_u2(cursor));
        method->descriptor = pool_utf8(&file->pool, cursor_u2(cursor));
        if (!method->name.length || !method->descriptor.length)
            return malformed(file, cursor, "a method has no name or descriptor");
        method->attributes = class_read_attributes(cursor);
        method->code = class_find_attribute(file, method->attributes, "Code");
    }
    return CLASS_OK;
}

// A damaged table shows as call sites that are not found.
static enum class_status index_bootstraps(struct class_file *file) {
    struct cursor cursor = {.source = class_find_attribute(file, file->attributes, "BootstrapMethods")};
    uint16_t count = cursor_u2(&cursor);
    file->bootstraps = arena_alloc(&file->arena, count * sizeof *file->bootstraps);
    if (!file->bootstraps)
        return class_out_of_memory(file);
    for (; file->bootstrap_count < count; file->bootstrap_count++) {
        file->bootstraps[file->bootstrap_count] = cursor_take(&cursor, 2).data;
        cursor_take(&cursor, 2 * (size_t)cursor_u2(&cursor));
        if (cursor.failed)
            break;
    }
    return CLASS_OK;
}

enum class_status class_parse(struct class_file *file, struct bytes source) {
    *file = (struct class_file){.source = source};
    struct cursor cursor = {.source = source};
    if (parse_header(file, &cursor) != CLASS_OK)
        return file->error.status;
    skip_fields(&cursor);
    if (parse_methods(file, &cursor) != CLASS_OK)
        return file->error.status;
    file->attributes = class_read_attributes(&cursor);
    if (!cursor_finished(&cursor))
        return malformed(file, &cursor, "extra bytes follow the class");
    return index_bootstraps(file);
}

void class_release(struct class_file *file) {
    arena_release(&file->arena);
    arena_release(&file->scratch);
}

bool class_call_site(const struct class_file *file, uint32_t index, struct call_site *site) {
    const uint8_t *entry = pool_entry(&file->pool, index, POOL_INVOKE_DYNAMIC);
    struct member member;
    if (!entry || bytes_u2(entry) >= file->bootstrap_count || !pool_member(&file->pool, index, &member))
        return false;
    const uint8_t *bootstrap = file->bootstraps[bytes_u2(entry)];
    site->name = member.name;
    site->descriptor = member.descriptor;
    site->arguments = (struct bytes){bootstrap + 4, 2 * (size_t)bytes_u2(bootstrap + 2)};
    return pool_member(&file->pool, bytes_u2(bootstrap), &site->bootstrap);
}

size_t class_size(const struct class_file *file) {
    size_t size = file->source.length + file->pool.appended.length;
    for (const struct method *method = file->methods; method < file->methods + file->method_count; method++)
        if (method->new_code.data)
            size += method->new_code.length - method->code.length;
    return size;
}

static uint8_t *copy(uint8_t *out, const uint8_t *from, size_t length) {
    return length ? mempcpy(out, from, length) : out;
}

void class_write(const struct class_file *file, uint8_t *out) {
    const struct pool *pool = &file->pool;
    const uint8_t *copied = file->source.data + POOL_OFFSET + pool->original.length;
    uint8_t *end = copy(out, file->source.data, POOL_OFFSET + pool->original.length);
    bytes_set_u2(out + POOL_COUNT_OFFSET, pool->count);
    end = copy(end, pool->appended.data, pool->appended.length);
    for (const struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        if (!method->new_code.data)
            continue;
        end = copy(end, copied, (size_t)(method->code.data - copied));
        bytes_set_u4(end - 4, method->new_code.length);
        end = copy(end, method->new_code.data, method->new_code.length);
        copied = method->code.data + method->code.length;
    }
    copy(end, copied, (size_t)(file->source.data + file->source.length - copied));
}

struct bytes class_bytes(struct class_file *file) {
    size_t size = class_size(file);
    uint8_t *out = arena_alloc(&file->arena, size);
    if (!out)
        return (struct bytes){0};
    class_write(file, out);
    return (struct bytes){out, size};
}
