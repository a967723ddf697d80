#include "tools/export/html/page_sources.h"

#include "tools/base/entries.h"
#include "tools/export/html/page_tables.h"
#include "tools/export/source/source_match.h"

#include <inttypes.h>
#include <string.h>

enum {
    HOT_LOCATIONS = 200, // for each measure
    LINES_AROUND = 6,
    LONGEST_LINE = 400,
};

struct ranked_place {
    struct place place;
    uint64_t amount;
    UT_hash_handle hh;
};

struct place_ranking {
    size_t measure;
    struct ranked_place *places;
};

// A top-level class that holds a hot location.
struct excerpt {
    char *class_name;
    const struct source_file *file; // NULL if there is none to show
    size_t line_count;
    bool *wanted; // by line number
    UT_hash_handle hh;
};

struct excerpts {
    struct source_tree tree;
    struct excerpt *by_class;
};

static void rank_row(const struct table_row *row, void *context) {
    struct place_ranking *ranking = context;
    struct place place = snapshot_location(&row->key.row);
    if (!place.line || !row->figures[ranking->measure].value)
        return;
    struct ranked_place *ranked = ENTRY_FOR(ranking->places, place, place, SNAPSHOT_PLACE_BYTES);
    ranked->amount = snapshot_sum(ranked->amount, row->figures[ranking->measure].value);
}

static int larger_first(const struct ranked_place *a, const struct ranked_place *b) {
    return TABLE_ORDER(b->amount, a->amount);
}

static const char *next_line(const char *text) {
    const char *end = strchrnul(text, '\n');
    return *end ? end + 1 : end;
}

static struct excerpt *excerpt_of(struct excerpts *excerpts, const char *method, size_t class_length) {
    struct excerpt *excerpt;
    HASH_FIND(hh, excerpts->by_class, method, class_length, excerpt);
    if (excerpt)
        return excerpt;
    excerpt = calloc(1, sizeof *excerpt);
    cli_need_memory(excerpt && (excerpt->class_name = strndup(method, class_length)));
    excerpt->file = source_match(&excerpts->tree, excerpt->class_name);
    for (const char *line = excerpt->file ? excerpt->file->text : ""; *line; line = next_line(line))
        excerpt->line_count++;
    excerpt->wanted = calloc(excerpt->line_count + 1, sizeof *excerpt->wanted);
    cli_need_memory(excerpt->wanted);
    TABLE_ADD(excerpts->by_class, excerpt->class_name, class_length, excerpt);
    cli_need_memory(excerpt);
    return excerpt;
}

static void want_lines_around(struct excerpts *excerpts, struct place place) {
    size_t class_length = source_match_class_length(place.method);
    struct excerpt *excerpt = class_length ? excerpt_of(excerpts, place.method, class_length) : NULL;
    if (!excerpt || !excerpt->file)
        return;
    if (place.line > excerpt->line_count) {
        cli_warn("the page leaves out %s: it has no line %" PRIu32 ", so it is not the version that was profiled",
                 excerpt->file->path, place.line);
        excerpt->file = NULL;
        return;
    }
    size_t first = place.line > LINES_AROUND ? place.line - LINES_AROUND : 1;
    for (size_t line = first; line <= (size_t)place.line + LINES_AROUND && line <= excerpt->line_count; line++)
        excerpt->wanted[line] = true;
}

static void want_hot_locations(struct excerpts *excerpts, const struct snapshot *snapshot, struct measured measured) {
    struct place_ranking ranking = {measured.index, NULL};
    measured_walk_rows(snapshot, measured.table, rank_row, &ranking);
    HASH_SORT(ranking.places, larger_first);
    const struct ranked_place *ranked = ranking.places;
    for (size_t i = 0; ranked && i < HOT_LOCATIONS; i++, ranked = ranked->hh.next)
        want_lines_around(excerpts, ranked->place);
    TABLE_FREE(ranking.places);
}

static void put_line(struct json_writer *json, size_t number, const char *text) {
    size_t length = strcspn(text, "\n");
    size_t kept = length < LONGEST_LINE ? length : LONGEST_LINE;
    while (kept < length && (text[kept] & 0xC0) == 0x80) // the rest of a character
        kept++;
    char *line;
    cli_need_memory(asprintf(&line, "%.*s%s", (int)kept, text, kept < length ? "…" : "") >= 0);
    json_writer_new_line(json);
    json_writer_open(json, NULL, '[');
    json_writer_number(json, NULL, number);
    json_writer_text(json, NULL, line);
    json_writer_close(json, ']');
    free(line);
}

static void put_excerpt(struct page *page, const struct excerpt *excerpt) {
    struct json_writer *json = &page->json;
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "path", excerpt->file->path);
    json_writer_open(json, "methods", '[');
    size_t length = strlen(excerpt->class_name);
    for (const struct page_name *name = page->names; name; name = name->hh.next)
        if (strncmp(name->text, excerpt->class_name, length) == 0 && source_match_class_length(name->text) == length)
            json_writer_number(json, NULL, name->number);
    json_writer_close(json, ']');
    json_writer_open(json, "lines", '[');
    const char *text = excerpt->file->text;
    for (size_t line = 1; line <= excerpt->line_count; line++, text = next_line(text))
        if (excerpt->wanted[line])
            put_line(json, line, text);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

void page_sources_put(struct page *page, const struct snapshot *snapshot, const char *roots) {
    struct excerpts excerpts = {0};
    source_tree_open(&excerpts.tree, roots);
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));)
        for (size_t i = 0; page_tables_shows(table) && i < table->measure_count; i++)
            want_hot_locations(&excerpts, snapshot, (struct measured){table, i});

    bool any = false;
    json_writer_open(&page->json, "sources", '[');
    for (struct excerpt *excerpt = excerpts.by_class; excerpt; excerpt = excerpt->hh.next) {
        if (excerpt->file)
            put_excerpt(page, excerpt);
        any |= excerpt->file != NULL;
        free(excerpt->class_name);
        free(excerpt->wanted);
    }
    json_writer_close(&page->json, ']');
    if (!any)
        cli_warn("--source %s holds the source of none of this profile's largest locations", roots);
    TABLE_FREE(excerpts.by_class);
    source_tree_close(&excerpts.tree);
}
