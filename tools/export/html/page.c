#include "tools/export/html/page.h"

#include "runtime/base/embed.h"
#include "runtime/base/interned.h"
#include "runtime/base/packages.h"
#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <string.h>

EMBED_FILE(page_template, "tools/export/html/page.html");
EMBED_FILE(page_style, "tools/export/html/page.css");
EMBED_FILE(page_script, "tools/export/html/all.js");

void page_begin(struct page *page, const char *subject, struct measured measure) {
    *page = (struct page){0};
    page->json.out = open_memstream(&page->text, &page->size);
    cli_need_memory(page->json.out);
    json_writer_open(&page->json, NULL, '{');
    json_writer_text(&page->json, "measure", measure.table ? measure.table->measures[measure.index].name : "");
    json_writer_text(&page->json, "subject", subject ? subject : "");
}

static bool is_jdk_name(const char *name) {
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", NULL};
    for (const char *const *package = packages; *package; package++)
        if (strncmp(name, *package, strlen(*package)) == 0)
            return true;
    return false;
}

struct page_name *page_name(struct page *page, const char *text) {
    size_t length = strlen(text);
    struct page_name *name;
    HASH_FIND(hh, page->names, text, length, name);
    if (!name) {
        name = calloc(1, sizeof *name + length + 1);
        cli_need_memory(name);
        memcpy(name->text, text, length + 1);
        name->number = HASH_COUNT(page->names) + 1;
        name->library = is_jdk_name(text);
        TABLE_ADD(page->names, name->text, length, name);
        cli_need_memory(name);
    }
    return name;
}

void page_put_name(struct page *page, const char *text) {
    json_writer_number(&page->json, NULL, text ? page_name(page, text)->number : 0);
}

void page_put_place(struct page *page, struct place place) {
    page_put_name(page, place.method);
    json_writer_number(&page->json, NULL, place.line);
}

static void put_measure(struct json_writer *json, const struct measure_table *table, size_t index) {
    const struct measure *measure = &table->measures[index];
    json_writer_open(json, NULL, '{');
    json_writer_number(json, "index", index);
    json_writer_text(json, "name", measure->name);
    json_writer_text(json, "title", measure->title);
    json_writer_text(json, "unit", measure_unit_names[measure->unit]);
    json_writer_text(json, "kind", measure_kind_names[measure->kind]);
    json_writer_flag(json, "sampled", measure->sampled);
    json_writer_close(json, '}');
}

void page_begin_table(struct page *page, const struct measure_table *table, bool objects_only) {
    struct json_writer *json = &page->json;
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "name", table->name);
    json_writer_number(json, "paired", table->paired);
    json_writer_number(json, "width", table->measure_count);
    json_writer_open(json, "measures", '[');
    // The page takes the first measure to stand for the table.
    if (table->measure_count && !(table->paired && objects_only))
        put_measure(json, table, table->main_measure);
    for (size_t i = 0; i < table->measure_count; i++)
        if (i != table->main_measure)
            put_measure(json, table, i);
    json_writer_close(json, ']');
}

void page_begin_row(struct page *page, const struct row_key *key, bool removed) {
    json_writer_new_line(&page->json);
    json_writer_open(&page->json, NULL, '[');
    page_put_name(page, key->type);
    page_put_place(page, key->site);
    page_put_name(page, key->via);
    page_put_place(page, key->caller);
    page_put_name(page, key->thread);
    page_put_name(page, key->process);
    json_writer_number(&page->json, NULL, removed);
    if (key->via)
        page_name(page, key->via)->library = true;
    if (key->library && key->site.method)
        page_name(page, key->site.method)->library = true;
}

void page_put_figures(struct page *page, const char *key, const struct measure_table *table,
                      const struct figure *figures) {
    struct json_writer *json = &page->json;
    bool has_variance = false;
    json_writer_open(json, key, '[');
    for (size_t i = 0; i < table->measure_count; i++) {
        json_writer_number(json, NULL, figures[i].value);
        has_variance |= figures[i].variance > 0;
    }
    for (size_t i = 0; has_variance && i < table->measure_count; i++)
        json_writer_number(json, NULL, 0); // where a diff has its old values
    for (size_t i = 0; has_variance && i < table->measure_count; i++)
        json_writer_decimal(json, NULL, figures[i].variance, 0);
    json_writer_close(json, ']');
}

// Writes the template up to a marker, and returns what follows the marker.
static const char *write_until(FILE *out, const char *template, const char *marker) {
    const char *at = strstr(template, marker);
    fwrite(template, 1, (size_t)(at - template), out);
    return at + strlen(marker);
}

// JSON holds `<` only inside strings. With none left, no name can end its script element or open a comment.
static void write_data(FILE *out, const char *json) {
    for (const char *angle; (angle = strchr(json, '<')); json = angle + 1) {
        fwrite(json, 1, (size_t)(angle - json), out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
}

static void put_names(struct page *page) {
    struct json_writer *json = &page->json;
    json_writer_open(json, "library", '[');
    for (const struct page_name *name = page->names; name; name = name->hh.next)
        if (name->library)
            json_writer_number(json, NULL, name->number);
    json_writer_close(json, ']');
    json_writer_open(json, "names", '[');
    json_writer_text(json, NULL, "");
    for (const struct page_name *name = page->names; name; name = name->hh.next) {
        json_writer_new_line(json);
        json_writer_text(json, NULL, name->text);
    }
    json_writer_close(json, ']');
}

// The agent lists the application's methods, and so not those of a shaded class in its packages.
static bool is_listed(const struct snapshot *snapshot, const char *method) {
    const char *interned = interned_find(snapshot->store.names, method);
    const struct known_location *known = NULL;
    HASH_FIND_PTR(snapshot->known, &interned, known);
    return known || !snapshot->known;
}

void page_mark_library(struct page *page, const struct snapshot *snapshot) {
    struct packages app = {0};
    struct problem problem;
    if (snapshot->facts.app && packages_add(&app, snapshot->facts.app, &problem))
        for (struct page_name *name = page->names; name; name = name->hh.next)
            name->library =
                !packages_hold_method(&app, name->text) || (name->library && !is_listed(snapshot, name->text));
    packages_free(&app);
}

void page_finish(struct page *page, FILE *out) {
    put_names(page);
    json_writer_close(&page->json, '}');
    cli_need_memory(json_writer_finish(&page->json) && fclose(page->json.out) == 0 && page->text);

    const char *rest = write_until(out, page_template, "{{style}}");
    fputs(page_style, out);
    rest = write_until(out, rest, "{{data}}");
    write_data(out, page->text);
    rest = write_until(out, rest, "{{script}}");
    fputs(page_script, out);
    fputs(rest, out);
    TABLE_FREE(page->names);
    free(page->text);
}
