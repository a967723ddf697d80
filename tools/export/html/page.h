// The page's template, and the parts of its data that a report and a diff share. script/tables.js reads the data.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_H

#include "runtime/formats/json_writer.h"
#include "runtime/model/measured.h"

// The data refers to each name by its number, from 1.
struct page_name {
    unsigned number;
    bool library;
    UT_hash_handle hh;
    char text[];
};

struct page {
    struct json_writer json; // within the one object that holds all the data
    char *text;
    size_t size;
    struct page_name *names;
};

// `subject` heads the page, and `measure` is the one that it shows first. Either may be empty.
void page_begin(struct page *page, const char *subject, struct measured measure);

struct page_name *page_name(struct page *page, const char *text);

// Each adds to the list that is open. A name may be NULL.
void page_put_name(struct page *page, const char *text);
void page_put_place(struct page *page, struct place place);

// Opens a table's object and declares its measures. Bytes are left out of an allocation that has only objects.
void page_begin_table(struct page *page, const struct measure_table *table, bool objects_only);

// Opens a row's list and writes what comes before its figures.
void page_begin_row(struct page *page, const struct row_key *key, bool removed);

// A figure for each of the table's measures.
void page_put_figures(struct page *page, const char *key, const struct measure_table *table,
                      const struct figure *figures);

// Totals as the figures of the allocation table.
#define PAGE_FIGURES_OF(totals) \
    ((struct figure[]){[MEASURED_OBJECTS] = {(totals).objects, 0}, [MEASURED_BYTES] = {(totals).bytes, 0}})

// Once all names are in. If the profile says which packages are the application's, marks all other code as library
// code.
void page_mark_library(struct page *page, const struct snapshot *snapshot);

// Writes the whole page and frees `page`.
void page_finish(struct page *page, FILE *out);

#endif
