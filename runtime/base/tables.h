// What uthash leaves to its user.
#ifndef JTALLY_RUNTIME_BASE_TABLES_H
#define JTALLY_RUNTIME_BASE_TABLES_H

#include <stdlib.h>
#include <uthash.h>

// -1, 0 or 1, for a sort.
#define TABLE_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// Frees a table whose entries each came from one malloc.
#define TABLE_FREE(head)                             \
    do {                                             \
        __typeof__(head) table_entry = (head);       \
        HASH_CLEAR(hh, head);                        \
        while (table_entry) {                        \
            void *table_next = table_entry->hh.next; \
            free(table_entry);                       \
            table_entry = table_next;                \
        }                                            \
    } while (0)

// Adds an entry that came from malloc. If memory runs out, frees it and sets it to NULL.
#define TABLE_ADD(head, key, length, entry)            \
    do {                                               \
        HASH_ADD_KEYPTR(hh, head, key, length, entry); \
        if (!(entry)->hh.tbl) {                        \
            free(entry);                               \
            (entry) = NULL;                            \
        }                                              \
    } while (0)

#endif
