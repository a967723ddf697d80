#include "runtime/model/timeline_names.h"

#include "runtime/base/tables.h"

#include <string.h>

enum {
    MAX_NAME_LENGTH = 4096
};

struct key_head {
    uint32_t kind;
    uint32_t line;
};

struct name {
    struct place place; // first, so that a name and its place share an address
    size_t references;
    uint16_t number;
    UT_hash_handle hh;
    char key[]; // a key_head, then the text
};

static struct name *name_of(const struct place *place) {
    return (struct name *)place;
}

size_t timeline_name_number(const struct place *name) {
    return name_of(name)->number;
}

static struct name *add_name(struct timeline_names *names, const char *key, size_t key_size, uint32_t line) {
    size_t size = sizeof(struct name) + key_size;
    if (names->free_count == 0 || names->bytes + size > TIMELINE_MAX_NAME_BYTES)
        return NULL;
    struct name *name = calloc(1, size);
    if (!name)
        return NULL;
    memcpy(name->key, key, key_size);
    name->place = (struct place){name->key + sizeof(struct key_head), line};
    TABLE_ADD(names->table, name->key, (unsigned)key_size, name);
    if (!name)
        return NULL;
    name->number = names->free_numbers[--names->free_count];
    names->bytes += size;
    return name;
}

static const struct place *hold(struct timeline_names *names, enum name_kind kind, struct place place) {
    size_t length = strlen(place.method);
    if (length > MAX_NAME_LENGTH)
        return NULL;
    char key[sizeof(struct key_head) + MAX_NAME_LENGTH + 1];
    struct key_head head = {kind, place.line};
    memcpy(key, &head, sizeof head);
    memcpy(key + sizeof head, place.method, length + 1);
    size_t key_size = sizeof head + length + 1;

    struct name *name;
    HASH_FIND(hh, names->table, key, (unsigned)key_size, name);
    if (!name && !(name = add_name(names, key, key_size, place.line)))
        return NULL;
    name->references++;
    return &name->place;
}

bool timeline_names_init(struct timeline_names *names) {
    for (size_t number = TIMELINE_MAX_NAMES; number > 0; number--)
        names->free_numbers[names->free_count++] = (uint16_t)(number - 1);
    names->other[NAME_LOCATION] = hold(names, NAME_LOCATION, (struct place){TIMELINE_OTHER_LOCATIONS, 0});
    names->other[NAME_THREAD] = hold(names, NAME_THREAD, (struct place){TIMELINE_OTHER_THREADS, 0});
    return names->other[NAME_LOCATION] && names->other[NAME_THREAD];
}

void timeline_names_destroy(struct timeline_names *names) {
    TABLE_FREE(names->table);
}

const struct place *timeline_names_hold(struct timeline_names *names, enum name_kind kind, struct place place) {
    const struct place *name = hold(names, kind, place);
    return name ? name : timeline_names_hold_other(names, kind);
}

const struct place *timeline_names_hold_other(struct timeline_names *names, enum name_kind kind) {
    return timeline_names_hold_again(names->other[kind]);
}

const struct place *timeline_names_hold_again(const struct place *name) {
    name_of(name)->references++;
    return name;
}

void timeline_names_release(struct timeline_names *names, const struct place *name) {
    struct name *entry = name_of(name);
    if (--entry->references > 0)
        return;
    names->free_numbers[names->free_count++] = entry->number;
    names->bytes -= sizeof *entry + entry->hh.keylen;
    HASH_DELETE(hh, names->table, entry);
    free(entry);
}
