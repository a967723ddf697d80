#include "classfile/format/pool.h"

enum {
    MAX_COUNT = 65535,
    // Indexing the original entries costs more than parsing them, so it waits until slots are scarce.
    NEARLY_FULL = 60000,
    SPARE_SLOTS = 64,
    FEWEST_BUCKETS = 256,
};

struct pool_slot {
    uint32_t position; // of the tag, in `original` or `appended`
    uint16_t next;     // in its bucket, newest first
    uint8_t tag;
};

// The bytes after the tag; for Utf8, up to the text. 0 for an unknown tag.
static const uint8_t fixed_lengths[256] = {
    [POOL_UTF8] = 2,           [POOL_INTEGER] = 4,
    [POOL_FLOAT] = 4,          [POOL_LONG] = 8,
    [POOL_DOUBLE] = 8,         [POOL_CLASS] = 2,
    [POOL_STRING] = 2,         [POOL_FIELDREF] = 4,
    [POOL_METHODREF] = 4,      [POOL_INTERFACE_METHODREF] = 4,
    [POOL_NAME_AND_TYPE] = 4,  [POOL_METHOD_HANDLE] = 3,
    [POOL_METHOD_TYPE] = 2,    [POOL_DYNAMIC] = 4,
    [POOL_INVOKE_DYNAMIC] = 4, [POOL_MODULE] = 2,
    [POOL_PACKAGE] = 2,
};

bool pool_parse(struct pool *pool, struct arena *arena, struct cursor *cursor) {
    uint32_t count = cursor_u2(cursor);
    *pool = (struct pool){.arena = arena, .appended = {.arena = arena}, .capacity = count + SPARE_SLOTS};
    pool->slots = arena_alloc(arena, pool->capacity * sizeof *pool->slots);
    pool->out_of_memory = !pool->slots;
    if (!pool->slots || count == 0)
        return false;
    size_t start = cursor->position;
    pool->slots[0] = (struct pool_slot){0};
    for (uint32_t index = 1; index < count; index++) {
        uint32_t position = (uint32_t)(cursor->position - start);
        uint8_t tag = cursor_u1(cursor);
        if (!fixed_lengths[tag])
            return false;
        cursor_take(cursor, tag == POOL_UTF8 ? cursor_u2(cursor) : fixed_lengths[tag]);
        pool->slots[index] = (struct pool_slot){.position = position, .tag = tag};
        if (tag == POOL_LONG || tag == POOL_DOUBLE) {
            if (++index == count)
                return false;
            pool->slots[index] = (struct pool_slot){0};
        }
    }
    if (cursor->failed)
        return false;
    pool->original = cursor_since(cursor, start);
    pool->count = pool->original_count = count;
    return true;
}

enum pool_tag pool_tag(const struct pool *pool, uint32_t index) {
    return index < pool->count ? pool->slots[index].tag : POOL_NONE;
}

static const uint8_t *tag_address(const struct pool *pool, uint32_t index) {
    return (index < pool->original_count ? pool->original.data : pool->appended.data) + pool->slots[index].position;
}

const uint8_t *pool_entry(const struct pool *pool, uint32_t index, enum pool_tag tag) {
    return tag != POOL_NONE && pool_tag(pool, index) == tag ? tag_address(pool, index) + 1 : NULL;
}

struct bytes pool_utf8(const struct pool *pool, uint32_t index) {
    const uint8_t *entry = pool_entry(pool, index, POOL_UTF8);
    return entry ? (struct bytes){entry + 2, bytes_u2(entry)} : (struct bytes){0};
}

struct bytes pool_class_name(const struct pool *pool, uint32_t index) {
    const uint8_t *entry = pool_entry(pool, index, POOL_CLASS);
    return entry ? pool_utf8(pool, bytes_u2(entry)) : (struct bytes){0};
}

bool pool_member(const struct pool *pool, uint32_t index, struct member *member) {
    *member = (struct member){0};
    const uint8_t *handle = pool_entry(pool, index, POOL_METHOD_HANDLE);
    if (handle)
        index = bytes_u2(handle + 1);
    enum pool_tag tag = pool_tag(pool, index);
    bool owned = tag >= POOL_FIELDREF && tag <= POOL_INTERFACE_METHODREF;
    if (!owned && tag != POOL_DYNAMIC && tag != POOL_INVOKE_DYNAMIC)
        return false;
    const uint8_t *entry = tag_address(pool, index) + 1;
    const uint8_t *name_and_type = pool_entry(pool, bytes_u2(entry + 2), POOL_NAME_AND_TYPE);
    if (!name_and_type)
        return false;
    if (owned)
        member->owner = pool_class_name(pool, bytes_u2(entry));
    member->name = pool_utf8(pool, bytes_u2(name_and_type));
    member->descriptor = pool_utf8(pool, bytes_u2(name_and_type + 2));
    return (!owned || member->owner.data) && member->name.data && member->descriptor.data;
}

static struct bytes whole_entry(const struct pool *pool, uint32_t index) {
    const uint8_t *tag = tag_address(pool, index);
    return (struct bytes){tag, 1U + fixed_lengths[*tag] + (*tag == POOL_UTF8 ? bytes_u2(tag + 1) : 0U)};
}

static uint16_t *bucket_of(const struct pool *pool, struct bytes entry) {
    const uint64_t multiplier = 0x9E3779B97F4A7C15U;
    uint64_t hash = 0;
    size_t position = 0;
    for (uint64_t word; position + sizeof word <= entry.length; position += sizeof word) {
        memcpy(&word, entry.data + position, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * multiplier;
    }
    for (; position < entry.length; position++)
        hash = (hash ^ hash >> 32 ^ entry.data[position]) * multiplier;
    return &pool->buckets[hash >> 48 & pool->bucket_mask];
}

static void link_entry(struct pool *pool, uint16_t *bucket, uint32_t index) {
    pool->slots[index].next = *bucket;
    *bucket = (uint16_t)index;
}

static bool rebuild_buckets(struct pool *pool, uint32_t first) {
    uint32_t size = FEWEST_BUCKETS;
    while (size <= MAX_COUNT && size < 4 * (pool->count - first))
        size *= 2;
    uint16_t *buckets = arena_zeroed(pool->arena, size, sizeof *buckets);
    if (!buckets)
        return false;
    pool->buckets = buckets;
    pool->bucket_mask = size - 1;
    for (uint32_t index = first; index < pool->count; index++)
        if (pool->slots[index].tag != POOL_NONE)
            link_entry(pool, bucket_of(pool, whole_entry(pool, index)), index);
    return true;
}

static bool make_room(struct pool *pool) {
    if (pool->count == pool->capacity) {
        struct pool_slot *slots = arena_alloc(pool->arena, 2 * sizeof *slots * pool->capacity);
        if (!slots)
            return false;
        pool->slots = memcpy(slots, pool->slots, pool->count * sizeof *slots);
        pool->capacity *= 2;
    }
    if (pool->count > NEARLY_FULL && !pool->originals_indexed) {
        pool->originals_indexed = true;
        return rebuild_buckets(pool, 1);
    }
    if (!pool->buckets || pool->count - pool->original_count > pool->bucket_mask)
        return rebuild_buckets(pool, pool->original_count);
    return true;
}

// An entry is `head`, which starts with the tag, and then `tail`.
static uint16_t add_entry(struct pool *pool, struct bytes head, struct bytes tail) {
    size_t position = pool->appended.length;
    buffer_append(&pool->appended, head);
    buffer_append(&pool->appended, tail);
    if (pool->out_of_memory || pool->appended.failed || !pool->appended.data || !make_room(pool)) {
        pool->out_of_memory = true;
        pool->appended.length = position;
        return 0;
    }
    struct bytes entry = {pool->appended.data + position, head.length + tail.length};
    uint16_t *bucket = bucket_of(pool, entry);
    uint16_t index = *bucket;
    while (index && !bytes_same(whole_entry(pool, index), entry))
        index = pool->slots[index].next;
    if (index || pool_free_slots(pool) == 0) {
        pool->appended.length = position;
        return index;
    }
    pool->slots[pool->count] = (struct pool_slot){.position = (uint32_t)position, .tag = head.data[0]};
    link_entry(pool, bucket, pool->count);
    return (uint16_t)pool->count++;
}

static uint16_t add_four_bytes(struct pool *pool, uint8_t tag, uint32_t value) {
    uint8_t head[5] = {tag};
    bytes_set_u4(head + 1, value);
    return add_entry(pool, (struct bytes){head, sizeof head}, (struct bytes){0});
}

static uint16_t add_two_bytes(struct pool *pool, uint8_t tag, size_t value, struct bytes tail) {
    uint8_t head[3] = {tag};
    bytes_set_u2(head + 1, value);
    return add_entry(pool, (struct bytes){head, sizeof head}, tail);
}

static uint16_t add_pair(struct pool *pool, uint8_t tag, uint32_t first, uint32_t second) {
    return first && second ? add_four_bytes(pool, tag, first << 16 | second) : 0;
}

static uint16_t all_or_nothing(struct pool *pool, uint32_t mark, uint16_t index) {
    if (!index)
        pool_rollback(pool, mark);
    return index;
}

uint16_t pool_add_utf8(struct pool *pool, struct bytes text) {
    return text.length > UINT16_MAX ? 0 : add_two_bytes(pool, POOL_UTF8, text.length, text);
}

uint16_t pool_add_class(struct pool *pool, struct bytes name) {
    uint32_t mark = pool_mark(pool);
    uint16_t text = pool_add_utf8(pool, name);
    return all_or_nothing(pool, mark, text ? add_two_bytes(pool, POOL_CLASS, text, (struct bytes){0}) : 0);
}

uint16_t pool_add_name_and_type(struct pool *pool, struct bytes name, struct bytes descriptor) {
    uint32_t mark = pool_mark(pool);
    uint16_t first = pool_add_utf8(pool, name);
    return all_or_nothing(pool, mark, add_pair(pool, POOL_NAME_AND_TYPE, first, pool_add_utf8(pool, descriptor)));
}

uint16_t pool_add_methodref(struct pool *pool, struct bytes owner, struct bytes name, struct bytes descriptor) {
    uint32_t mark = pool_mark(pool);
    uint16_t first = pool_add_class(pool, owner);
    uint16_t second = pool_add_name_and_type(pool, name, descriptor);
    return all_or_nothing(pool, mark, add_pair(pool, POOL_METHODREF, first, second));
}

uint16_t pool_add_integer(struct pool *pool, int32_t value) {
    return add_four_bytes(pool, POOL_INTEGER, (uint32_t)value);
}

uint32_t pool_free_slots(const struct pool *pool) {
    return pool->count + pool->reserved < MAX_COUNT ? MAX_COUNT - pool->count - pool->reserved : 0;
}

uint32_t pool_mark(const struct pool *pool) {
    return pool->count;
}

void pool_rollback(struct pool *pool, uint32_t mark) {
    while (pool->count > mark) {
        const struct pool_slot *newest = &pool->slots[--pool->count];
        *bucket_of(pool, whole_entry(pool, pool->count)) = newest->next;
        pool->appended.length = newest->position;
    }
}
