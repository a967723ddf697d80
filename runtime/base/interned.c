#include "runtime/base/interned.h"

#include "runtime/base/tables.h"

#include <stdbool.h>

struct names {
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

const char *names_find(const struct names *names, const char *text) {
    const struct names *found;
    HASH_FIND_STR(names, text, found);
    return found ? found->text : NULL;
}

const char *names_intern(struct names **names, const char *text) {
    const char *found = names_find(*names, text);
    if (found)
        return found;
    size_t length = strlen(text);
    struct names *name = malloc(sizeof *name + length + 1);
    if (!name)
        return NULL;
    memcpy(name->text, text, length + 1);
    if (repair(name->text) && (found = names_find(*names, name->text))) {
        free(name);
        return found;
    }
    TABLE_ADD(*names, name->text, length, name);
    return name ? name->text : NULL;
}

size_t names_count(const struct names *names) {
    return HASH_COUNT(names);
}

void names_free(struct names **names) {
    TABLE_FREE(*names);
}
