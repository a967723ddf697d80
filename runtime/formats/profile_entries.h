// What the parts of the profile's writer share: lists with one entry to a line, row keys and numbered frames.
#ifndef JTALLY_RUNTIME_FORMATS_PROFILE_ENTRIES_H
#define JTALLY_RUNTIME_FORMATS_PROFILE_ENTRIES_H

#include "runtime/formats/json_writer.h"
#include "runtime/model/row_key.h"

struct profile_writer {
    struct json_writer json;
    struct numbered_frame *frames;
};

struct entry_list {
    const void **entries;
    size_t count;
};

// The entries of a uthash table, sorted unless `compare` is NULL.
#define PROFILE_ENTRIES_OF(writer, head, compare) \
    profile_entries_list(writer, head, offsetof(__typeof__(*(head)), hh), compare)
struct entry_list profile_entries_list(struct profile_writer *writer, const void *head, size_t handle_offset,
                                       int (*compare)(const void *, const void *));

// Writes a member of the profile, and frees the list.
void profile_entries_write(struct profile_writer *writer, const char *key, struct entry_list list,
                           void (*write_entry)(struct profile_writer *, const void *));

void profile_entries_write_key(struct profile_writer *writer, const struct row_key *key);

// Frames are numbered in order of first use. Number every stack's, write the list, and then write the stacks.
void profile_entries_number_frames(struct profile_writer *writer, const struct place *frames, size_t depth);
void profile_entries_write_frames(struct profile_writer *writer);
void profile_entries_write_stack(struct profile_writer *writer, const struct place *frames, size_t depth);

// False if memory ran out or the stream failed.
bool profile_entries_finish(struct profile_writer *writer);

#endif
