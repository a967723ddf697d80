#include "tools/export/html/page_memory.h"

#include "runtime/formats/balance_formats.h"

static void put_name(struct json_writer *json, const struct memory_name *name, const char *flag, bool value) {
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "key", name->key);
    json_writer_text(json, "title", name->title);
    json_writer_flag(json, flag, value);
    json_writer_close(json, '}');
}

void page_memory_put(struct page *page, const struct snapshot *snapshot) {
    struct json_writer *json = &page->json;
    if (!snapshot->balance)
        return;
    balance_write_json(json, snapshot->balance);
    json_writer_open(json, "memory_parts", '[');
    for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
        put_name(json, &balance_parts[part], "measured", balance_is_measured(part));
    json_writer_close(json, ']');
    json_writer_open(json, "memory_limits", '[');
    for (enum memory_limit limit = 0; limit < MEMORY_LIMITS; limit++)
        put_name(json, &balance_limits[limit], "counted", balance_is_count(limit));
    json_writer_close(json, ']');
}
