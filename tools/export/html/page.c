#include "tools/export/html/page.h"

#include "runtime/base/embed.h"
#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <string.h>

EMBED_FILE(page_template, "tools/export/html/page.html");
EMBED_FILE(page_style, "tools/export/html/page.css");
EMBED_FILE(page_script, "tools/export/html/all.js");

struct page_name {
    const char *text;
    unsigned number;
    UT_hash_handle hh;
};

void page_put_string(struct page *page, const char *text) {
    struct json_object *string = json_object_new_string(text);
    const char *json = string ? json_object_to_json_string(string) : NULL;
    cli_need_memory(json);
    fputs(json, page->data);
    json_object_put(string);
}

void page_begin(struct page *page, const struct snapshot_facts *facts, bool has_bytes, bool by_objects) {
    *page = (struct page){0};
    page->data = open_memstream(&page->text, &page->size);
    cli_need_memory(page->data);
    fprintf(page->data, "{\"measures\":[%s\"objects\"],\"measure\":\"%s\",\"subject\":", has_bytes ? "\"bytes\"," : "",
            has_bytes && !by_objects ? "bytes" : "objects");
    page_put_string(page, facts->command ? facts->command : "");
    fputs(",\n", page->data);
}

static unsigned number_of(struct page *page, const char *text) {
    if (!text)
        return 0;
    struct page_name *name;
    HASH_FIND_PTR(page->names, &text, name);
    if (!name) {
        name = calloc(1, sizeof *name);
        cli_need_memory(name);
        name->text = text;
        name->number = HASH_COUNT(page->names) + 1;
        TABLE_ADD(page->names, &name->text, sizeof text, name);
        cli_need_memory(name);
    }
    return name->number;
}

static void put_name(struct page *page, const char *name) {
    fprintf(page->data, ",%u", number_of(page, name));
}

void page_put_place(struct page *page, struct place place) {
    fprintf(page->data, ",%u,%" PRIu32, number_of(page, place.method), place.line);
}

void page_put_totals(struct page *page, struct totals totals) {
    fprintf(page->data, ",%" PRIu64 ",%" PRIu64, totals.objects, totals.bytes);
}

void page_begin_row(struct page *page, const struct row_key *key, bool removed, bool first) {
    fprintf(page->data, "%s[%u", first ? "" : ",\n", number_of(page, key->type));
    page_put_place(page, key->site);
    put_name(page, key->via);
    page_put_place(page, key->caller);
    put_name(page, key->thread);
    put_name(page, key->process);
    fprintf(page->data, ",%d,%d", key->library, removed);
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

void page_finish(struct page *page, FILE *out) {
    fputs("\"names\":[\"\"", page->data);
    for (const struct page_name *name = page->names; name; name = name->hh.next) {
        fputs(",\n", page->data);
        page_put_string(page, name->text);
    }
    fputs("]}", page->data);
    cli_need_memory(!ferror(page->data) && fclose(page->data) == 0 && page->text);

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
