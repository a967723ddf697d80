// Lists of strings, and the trimming that everything typed by hand needs.
#ifndef JTALLY_RUNTIME_OPTIONS_NAME_LIST_H
#define JTALLY_RUNTIME_OPTIONS_NAME_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define NAME_LIST_SPACES " \t\r\n\f\v"

struct name_list {
    char **items;
    size_t count;
};

// Adds a copy. False when memory runs out.
bool name_list_add(struct name_list *list, const char *name);
bool name_list_holds(const struct name_list *list, const char *name);
void name_list_clear(struct name_list *list);

// Cuts trailing white space in place, and returns where the leading white space ends.
char *name_list_trim(char *text);

// The length of the first element of a list. With `patterns`, a separator within brackets is part of the element.
size_t name_list_element_length(const char *text, const char *separators, bool patterns);

#endif
