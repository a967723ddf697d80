#include "runtime/base/interned.h"

#include "runtime/base/tables.h"

#include <stdbool.h>

struct interned {
    UT_hash_handle hh;
    char text[];
};

// The length of the UTF-8 character at `at`, or 0 if it is malformed, overlong or a surrogate.
static size_t character_length(const unsigned char *at) {
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4 || (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xed && at[1] > 0x9f) ||
        (at[0] == 0xf0 && at[1] < 0x90) || (at[0] == 0xf4 && at[1] > 0x8f))
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

static bool repair(char *text) {
    bool changed = false;
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        if (!length) {
            *text = '?';
            changed = true;
        }
        text += length;
    }
    return changed;
}

const char *interned_find(const struct interned *names, const char *text) {
    const struct interned *found;
    HASH_FIND_STR(names, text, found);
    return found ? found->text : NULL;
}

const char *interned_add(struct interned **names, const char *text) {
    const char *found = interned_find(*names, text);
    if (found)
        return found;
    size_t length = strlen(text);
    struct interned *name = malloc(sizeof *name + length + 1);
    if (!name)
        return NULL;
    memcpy(name->text, text, length + 1);
    if (repair(name->text) && (found = interned_find(*names, name->text))) {
        free(name);
        return found;
    }
    TABLE_ADD(*names, name->text, length, name);
    return name ? name->text : NULL;
}

size_t interned_count(const struct interned *names) {
    return HASH_COUNT(names);
}

void interned_free(struct interned **names) {
    TABLE_FREE(*names);
}
