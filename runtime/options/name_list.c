#include "runtime/options/name_list.h"

#include "runtime/base/array.h"

#include <stdlib.h>
#include <string.h>

bool name_list_add(struct name_list *list, const char *name) {
    char *copy = strdup(name);
    if (copy && ARRAY_APPEND(list->items, list->count, copy))
        return true;
    free(copy);
    return false;
}

bool name_list_holds(const struct name_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], name) == 0)
            return true;
    }
    return false;
}

void name_list_clear(struct name_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct name_list){0};
}

char *name_list_trim(char *text) {
    size_t length = strlen(text);
    while (length && strchr(NAME_LIST_SPACES, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, NAME_LIST_SPACES);
}

size_t name_list_element_length(const char *text, const char *separators, bool patterns) {
    if (!patterns)
        return strcspn(text, separators);
    int depth = 0;
    bool in_class = false;
    const char *at = text;
    for (; *at && (depth > 0 || in_class || !strchr(separators, *at)); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '[' || *at == ']')
            in_class = *at == '[';
        else if (!in_class)
            depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
    }
    return (size_t)(at - text);
}
