#include "runtime/formats/profile_values.h"

#include <stdio.h>

void profile_refuse(struct profile_reader *reader, const char *key, const char *complaint) {
    if (!reader->failed && key)
        problem_set(reader->problem, "\"%s\" in \"%s\" %s", key, reader->section, complaint);
    else if (!reader->failed)
        problem_set(reader->problem, "\"%s\" %s", reader->section, complaint);
    reader->failed = true;
}

void profile_stored(struct profile_reader *reader, bool done) {
    if (!done)
        profile_refuse(reader, NULL, "does not fit in memory");
}

uint64_t profile_as_number(struct profile_reader *reader, const char *key, json_object *value, uint64_t limit) {
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        profile_refuse(reader, key, "needs a whole number, 0 or more");
    else if (json_object_get_uint64(value) >= limit)
        profile_refuse(reader, key, "holds a number that is too large");
    return reader->failed ? 0 : json_object_get_uint64(value);
}

const char *profile_as_text(struct profile_reader *reader, const char *key, json_object *value) {
    if (!json_object_is_type(value, json_type_string))
        profile_refuse(reader, key, "needs a string");
    else if (strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
        profile_refuse(reader, key, "holds a NUL character");
    return reader->failed ? "" : json_object_get_string(value);
}

json_object *profile_member(struct profile_reader *reader, json_object *entry, const char *key) {
    if (!json_object_is_type(entry, json_type_object))
        profile_refuse(reader, NULL, "needs a JSON object here");
    return reader->failed ? NULL : json_object_object_get(entry, key);
}

const char *profile_text(struct profile_reader *reader, json_object *entry, const char *key) {
    return profile_as_text(reader, key, profile_member(reader, entry, key));
}

const char *profile_optional_text(struct profile_reader *reader, json_object *entry, const char *key) {
    json_object *value = profile_member(reader, entry, key);
    return value ? profile_as_text(reader, key, value) : NULL;
}

uint64_t profile_number(struct profile_reader *reader, json_object *entry, const char *key, uint64_t limit) {
    json_object *value = profile_member(reader, entry, key);
    return value ? profile_as_number(reader, key, value, limit) : 0;
}

bool profile_flag(struct profile_reader *reader, json_object *entry, const char *key) {
    json_object *value = profile_member(reader, entry, key);
    if (value && !json_object_is_type(value, json_type_boolean))
        profile_refuse(reader, key, "needs true or false");
    return json_object_get_boolean(value);
}

size_t profile_list(struct profile_reader *reader, json_object *entry, const char *key, size_t most,
                    json_object **list) {
    *list = profile_member(reader, entry, key);
    if (*list && !json_object_is_type(*list, json_type_array))
        profile_refuse(reader, key, "needs a list");
    size_t count = *list && !reader->failed ? json_object_array_length(*list) : 0;
    if (count > most) {
        char complaint[64];
        snprintf(complaint, sizeof complaint, "is over the limit of %zu entries", most);
        profile_refuse(reader, key, complaint);
    }
    return reader->failed ? 0 : count;
}

size_t profile_numbers(struct profile_reader *reader, json_object *entry, const char *key, size_t most,
                       uint64_t limit) {
    json_object *list;
    size_t count = profile_list(reader, entry, key, most, &list);
    for (size_t i = 0; i < count && !reader->failed; i++)
        reader->numbers[i] = profile_as_number(reader, key, json_object_array_get_idx(list, i), limit);
    return reader->failed ? 0 : count;
}

size_t profile_stack(struct profile_reader *reader, json_object *entry) {
    size_t depth = profile_numbers(reader, entry, "frames", SNAPSHOT_MAX_FRAMES, reader->frame_count);
    for (size_t i = 0; i < depth; i++)
        reader->stack[i] = reader->frames[reader->numbers[i]];
    return depth;
}

struct row_key profile_row_key(struct profile_reader *reader, json_object *entry) {
    struct row_key key = {.type = profile_optional_text(reader, entry, "type")};
    key.site.method = profile_text(reader, entry, "site");
    key.site.line = (uint32_t)profile_number(reader, entry, "line", UINT32_MAX);
    key.via = profile_optional_text(reader, entry, "via");
    key.caller.method = profile_optional_text(reader, entry, "caller");
    key.caller.line = (uint32_t)profile_number(reader, entry, "caller_line", UINT32_MAX);
    key.thread = profile_optional_text(reader, entry, "thread");
    key.process = profile_optional_text(reader, entry, "process");
    key.cloned = profile_flag(reader, entry, "cloned");
    key.library = profile_flag(reader, entry, "library");
    return key;
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; *at; at += *at == ' ') {
        const char *end = strchrnul(at, ' ');
        if ((size_t)(end - at) == length && memcmp(at, word, length) == 0)
            return true;
        at = end;
    }
    return false;
}

void profile_note_unknown(struct profile_reader *reader, json_object *entry, const char *known) {
    if (reader->failed || !json_object_is_type(entry, json_type_object))
        return;
    json_object_iter member;
    json_object_object_foreachC(entry, member) {
        if (!has_word(known, member.key))
            profile_stored(reader, snapshot_add_unknown_key(reader->snapshot, reader->section, member.key));
    }
}
