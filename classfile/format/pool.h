// The constant pool. It is only ever appended to, so every index in the original class stays right.
#ifndef CLASSFILE_FORMAT_POOL_H
#define CLASSFILE_FORMAT_POOL_H

#include "classfile/format/bytes.h"

enum pool_tag {
    POOL_NONE = 0, // index 0, an index out of range, or the second slot of a long or double
    POOL_UTF8 = 1,
    POOL_INTEGER = 3,
    POOL_FLOAT,
    POOL_LONG,
    POOL_DOUBLE,
    POOL_CLASS,
    POOL_STRING,
    POOL_FIELDREF,
    POOL_METHODREF,
    POOL_INTERFACE_METHODREF,
    POOL_NAME_AND_TYPE,
    POOL_METHOD_HANDLE = 15,
    POOL_METHOD_TYPE,
    POOL_DYNAMIC,
    POOL_INVOKE_DYNAMIC,
    POOL_MODULE,
    POOL_PACKAGE,
};

struct pool {
    struct arena *arena;
    struct bytes original;   // the parsed entries
    uint32_t original_count; // constant_pool_count as parsed
    uint32_t count;          // and with the appended entries
    uint32_t reserved;       // slots that appending must leave free
    struct buffer appended;
    struct pool_slot *slots;
    uint32_t capacity;
    uint16_t *buckets; // finds an equal entry to reuse
    uint32_t bucket_mask;
    bool originals_indexed;
    bool out_of_memory; // sticks
};

// A field, method or call site. A call site or dynamic constant has no owner.
struct member {
    struct bytes owner, name, descriptor;
};

// Reads constant_pool_count and the entries. False if they are damaged or `out_of_memory` is set.
bool pool_parse(struct pool *pool, struct arena *arena, struct cursor *cursor);

// Lookups take any index. One of the wrong kind gives POOL_NONE, {NULL, 0} or false.
enum pool_tag pool_tag(const struct pool *pool, uint32_t index);
// The bytes that follow the tag, or NULL if the entry does not have this tag.
const uint8_t *pool_entry(const struct pool *pool, uint32_t index, enum pool_tag tag);
struct bytes pool_utf8(const struct pool *pool, uint32_t index);
struct bytes pool_class_name(const struct pool *pool, uint32_t index);
// Takes a Fieldref, Methodref, InterfaceMethodref, Dynamic or InvokeDynamic; or a MethodHandle, for its target.
bool pool_member(const struct pool *pool, uint32_t index, struct member *member);

// Each returns the index of an equal entry appended earlier, or of a new one; or 0 when the pool is full or
// `out_of_memory` is set. A call that returns 0 appends nothing. A nearly full pool also reuses its original entries.
uint16_t pool_add_utf8(struct pool *pool, struct bytes text);
uint16_t pool_add_class(struct pool *pool, struct bytes name);
uint16_t pool_add_name_and_type(struct pool *pool, struct bytes name, struct bytes descriptor);
uint16_t pool_add_methodref(struct pool *pool, struct bytes owner, struct bytes name, struct bytes descriptor);
uint16_t pool_add_integer(struct pool *pool, int32_t value);

uint32_t pool_free_slots(const struct pool *pool);

// Rolling back removes what was appended since the mark, and ends the life of views into those entries.
uint32_t pool_mark(const struct pool *pool);
void pool_rollback(struct pool *pool, uint32_t mark);

#endif
