#include "runtime/formats/profile_entries.h"

#include "runtime/base/tables.h"

struct numbered_frame {
    struct place place;
    size_t number;
    UT_hash_handle hh;
};

struct entry_list profile_entries_list(struct profile_writer *writer, const void *head, size_t handle_offset,
                                       int (*compare)(const void *, const void *)) {
    struct entry_list list = {0};
    if (!head)
        return list;
    const UT_hash_handle *first = (const void *)((const char *)head + handle_offset);
    if (!(list.entries = calloc(first->tbl->num_items, sizeof *list.entries))) {
        writer->json.failed = true;
        return list;
    }
    for (const char *entry = head; entry; entry = ((const UT_hash_handle *)(entry + handle_offset))->next)
        list.entries[list.count++] = entry;
    if (compare)
        qsort(list.entries, list.count, sizeof *list.entries, compare);
    return list;
}

void profile_entries_write(struct profile_writer *writer, const char *key, struct entry_list list,
                           void (*write_entry)(struct profile_writer *, const void *)) {
    json_writer_new_line(&writer->json);
    json_writer_open(&writer->json, key, '[');
    for (size_t i = 0; i < list.count; i++) {
        json_writer_new_line(&writer->json);
        write_entry(writer, list.entries[i]);
    }
    if (list.count)
        json_writer_new_line(&writer->json);
    json_writer_close(&writer->json, ']');
    free(list.entries);
}

void profile_entries_write_key(struct profile_writer *writer, const struct row_key *key) {
    struct json_writer *json = &writer->json;
    json_writer_optional_text(json, "type", key->type);
    json_writer_text(json, "site", key->site.method);
    json_writer_optional_number(json, "line", key->site.line);
    json_writer_optional_text(json, "via", key->via);
    json_writer_optional_text(json, "caller", key->caller.method);
    json_writer_optional_number(json, "caller_line", key->caller.line);
    json_writer_optional_text(json, "thread", key->thread);
    json_writer_optional_text(json, "process", key->process);
    json_writer_optional_flag(json, "cloned", key->cloned);
    json_writer_optional_flag(json, "library", key->library);
}

static size_t frame_number(struct profile_writer *writer, const struct place *place) {
    struct numbered_frame *frame;
    HASH_FIND(hh, writer->frames, place, SNAPSHOT_PLACE_BYTES, frame);
    if (!frame && (frame = malloc(sizeof *frame))) {
        *frame = (struct numbered_frame){.place = *place, .number = HASH_COUNT(writer->frames)};
        TABLE_ADD(writer->frames, &frame->place, SNAPSHOT_PLACE_BYTES, frame);
    }
    writer->json.failed |= !frame;
    return frame ? frame->number : 0;
}

void profile_entries_number_frames(struct profile_writer *writer, const struct place *frames, size_t depth) {
    for (size_t i = 0; i < depth; i++)
        frame_number(writer, &frames[i]);
}

static void write_frame(struct profile_writer *writer, const void *entry) {
    const struct numbered_frame *frame = entry;
    json_writer_open(&writer->json, NULL, '{');
    json_writer_text(&writer->json, "method", frame->place.method);
    json_writer_optional_number(&writer->json, "line", frame->place.line);
    json_writer_close(&writer->json, '}');
}

void profile_entries_write_frames(struct profile_writer *writer) {
    profile_entries_write(writer, "frames", PROFILE_ENTRIES_OF(writer, writer->frames, NULL), write_frame);
}

void profile_entries_write_stack(struct profile_writer *writer, const struct place *frames, size_t depth) {
    json_writer_open(&writer->json, "frames", '[');
    for (size_t i = 0; i < depth; i++)
        json_writer_number(&writer->json, NULL, frame_number(writer, &frames[i]));
    json_writer_close(&writer->json, ']');
}

bool profile_entries_finish(struct profile_writer *writer) {
    TABLE_FREE(writer->frames);
    return json_writer_finish(&writer->json);
}
