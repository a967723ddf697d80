#include "runtime/counting/stamps.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SPACING = 2039,
    MOST_TYPES = 1 << 20
};

_Static_assert(offsetof(struct stamped_type, name) == offsetof(struct stamped_type, shape) + sizeof(uint32_t),
               "shape and name form one hash key");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stamped_type *by_name;
static _Atomic(struct stamped_type *) by_number[MOST_TYPES]; // untouched pages cost nothing
static int32_t count;

const struct stamped_type *stamps_intern(const char *name, uint32_t shape) {
    size_t length = strlen(name);
    struct stamped_type *type = calloc(1, sizeof *type + length + 1);
    if (!type)
        return NULL;
    type->shape = shape;
    memcpy(type->name, name, length + 1);
    const char *key = (const char *)type + offsetof(struct stamped_type, shape);
    struct stamped_type *found = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, by_name, key, sizeof shape + length, found);
    if (!found && count + 1 < MOST_TYPES) {
        HASH_ADD_KEYPTR(hh, by_name, key, sizeof shape + length, type);
        if (type->hh.tbl) {
            type->stamp = -SPACING * ++count;
            atomic_store(&by_number[count], type);
            found = type;
        }
    }
    pthread_mutex_unlock(&lock);
    if (found != type)
        free(type);
    return found;
}

const struct stamped_type *stamps_find(int32_t stamp) {
    int32_t number = stamp / -SPACING;
    return stamp < 0 && stamp % SPACING == 0 && number < MOST_TYPES ? atomic_load(&by_number[number]) : NULL;
}

const struct stamped_type *stamps_find_moved(int32_t stamp) {
    if (stamp >= 0 || stamp < INT32_MIN + SPACING)
        return NULL;
    return stamps_find(stamp - (stamp % SPACING + SPACING) % SPACING);
}
