// Checked readers of a profile's values, for the parts of its reader. The first fault sticks, and later reads give
// zeros, so an entry is read without a check after each member. A `key` is for the message.
#ifndef JTALLY_RUNTIME_FORMATS_PROFILE_VALUES_H
#define JTALLY_RUNTIME_FORMATS_PROFILE_VALUES_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

#include <json-c/json.h>

struct profile_reader {
    struct snapshot *snapshot;
    struct problem *problem;
    bool failed;
    const char *section; // the top-level key that is being read
    struct place *frames;
    size_t frame_count;
    uint64_t numbers[SNAPSHOT_MAX_FRAMES];
    struct place stack[SNAPSHOT_MAX_FRAMES];
};

void profile_refuse(struct profile_reader *reader, const char *key, const char *complaint);

// Refuses for lack of memory, unless `done`.
void profile_stored(struct profile_reader *reader, bool done);

// A number must be below `limit`.
uint64_t profile_as_number(struct profile_reader *reader, const char *key, json_object *value, uint64_t limit);
const char *profile_as_text(struct profile_reader *reader, const char *key, json_object *value);

// These read a member of `entry`. Only a text must be there.
json_object *profile_member(struct profile_reader *reader, json_object *entry, const char *key);
const char *profile_text(struct profile_reader *reader, json_object *entry, const char *key);
const char *profile_optional_text(struct profile_reader *reader, json_object *entry, const char *key);
uint64_t profile_number(struct profile_reader *reader, json_object *entry, const char *key, uint64_t limit);
bool profile_flag(struct profile_reader *reader, json_object *entry, const char *key);

// The length of a list that may hold `most` entries.
size_t profile_list(struct profile_reader *reader, json_object *entry, const char *key, size_t most,
                    json_object **list);

// These fill reader->numbers and reader->stack, and return the length.
size_t profile_numbers(struct profile_reader *reader, json_object *entry, const char *key, size_t most, uint64_t limit);
size_t profile_stack(struct profile_reader *reader, json_object *entry);

#define PROFILE_ROW_KEYS "type site line via caller caller_line thread process cloned library"
struct row_key profile_row_key(struct profile_reader *reader, json_object *entry);

// Lists in the snapshot each member of `entry` that is not among the words of `known`.
void profile_note_unknown(struct profile_reader *reader, json_object *entry, const char *known);

#endif
