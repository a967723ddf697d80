// Reads what profile_write.c writes. Keys that it does not know are skipped, so that a format version can gain some.
#include "runtime/formats/profile.h"

#include "runtime/formats/json_stream.h"
#include "runtime/formats/profile_facts.h"
#include "runtime/formats/timeline_json.h"

#include <inttypes.h>
#include <stdlib.h>

// The first fault sticks, so an entry is read without a check after each member.
struct profile_reader {
    struct snapshot *snapshot;
    struct problem *problem;
    const char *section;
    struct place *frames;
    size_t frame_count;
    size_t frame_room;
    struct totals sum;
    bool ours;
    bool has_rows;
    bool has_frames;
    bool stacks_wait; // they came before the frames, so a second walk reads them
    uint64_t version;
    bool failed;
    uint64_t numbers[SNAPSHOT_MAX_FRAMES];
    struct place stack[SNAPSHOT_MAX_FRAMES];
};

static void refuse(struct profile_reader *reader, const char *key, const char *complaint) {
    if (!reader->failed && key)
        problem_set(reader->problem, "\"%s\" in \"%s\" %s", key, reader->section, complaint);
    else if (!reader->failed)
        problem_set(reader->problem, "\"%s\" %s", reader->section, complaint);
    reader->failed = true;
}

static void stored(struct profile_reader *reader, bool done) {
    if (!done)
        refuse(reader, NULL, "does not fit in memory");
}

static uint64_t as_number(struct profile_reader *reader, const char *key, json_object *value, uint64_t limit) {
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        refuse(reader, key, "needs a whole number, 0 or more");
    else if (json_object_get_uint64(value) >= limit)
        refuse(reader, key, "holds a number that is too large");
    return reader->failed ? 0 : json_object_get_uint64(value);
}

static const char *as_text(struct profile_reader *reader, const char *key, json_object *value) {
    if (!json_object_is_type(value, json_type_string))
        refuse(reader, key, "needs a string");
    else if (strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
        refuse(reader, key, "holds a NUL character");
    return reader->failed ? "" : json_object_get_string(value);
}

static json_object *member(struct profile_reader *reader, json_object *entry, const char *key) {
    if (!json_object_is_type(entry, json_type_object))
        refuse(reader, NULL, "needs a JSON object here");
    return reader->failed ? NULL : json_object_object_get(entry, key);
}

static const char *text_of(struct profile_reader *reader, json_object *entry, const char *key) {
    return as_text(reader, key, member(reader, entry, key));
}

static const char *optional_text(struct profile_reader *reader, json_object *entry, const char *key) {
    json_object *value = member(reader, entry, key);
    return value ? as_text(reader, key, value) : NULL;
}

static uint64_t optional_number(struct profile_reader *reader, json_object *entry, const char *key, uint64_t limit) {
    json_object *value = member(reader, entry, key);
    return value ? as_number(reader, key, value, limit) : 0;
}

static uint32_t line_of(struct profile_reader *reader, json_object *entry, const char *key) {
    return (uint32_t)optional_number(reader, entry, key, UINT32_MAX);
}

static bool flag_of(struct profile_reader *reader, json_object *entry, const char *key) {
    json_object *value = member(reader, entry, key);
    if (value && !json_object_is_type(value, json_type_boolean))
        refuse(reader, key, "needs true or false");
    return json_object_get_boolean(value);
}

static struct totals totals_of(struct profile_reader *reader, json_object *entry) {
    uint64_t objects = as_number(reader, "objects", member(reader, entry, "objects"), UINT64_MAX);
    return (struct totals){objects, as_number(reader, "bytes", member(reader, entry, "bytes"), UINT64_MAX)};
}

// Fills reader->numbers, each below `limit`.
static size_t numbers_of(struct profile_reader *reader, json_object *entry, const char *key, size_t most,
                         uint64_t limit) {
    json_object *list = member(reader, entry, key);
    if (list && !json_object_is_type(list, json_type_array))
        refuse(reader, key, "needs a list");
    size_t count = list && !reader->failed ? json_object_array_length(list) : 0;
    if (count > most) {
        char complaint[64];
        snprintf(complaint, sizeof complaint, "is over the limit of %zu entries", most);
        refuse(reader, key, complaint);
    }
    for (size_t i = 0; i < count && !reader->failed; i++)
        reader->numbers[i] = as_number(reader, key, json_object_array_get_idx(list, i), limit);
    return reader->failed ? 0 : count;
}

static void read_format(struct profile_reader *reader, json_object *value) {
    reader->ours =
        json_object_is_type(value, json_type_string) && strcmp(json_object_get_string(value), PROFILE_FORMAT) == 0;
}

static void read_version(struct profile_reader *reader, json_object *value) {
    reader->version = json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
}

static void read_facts(struct profile_reader *reader, json_object *run) {
    for (const struct profile_fact *fact = profile_facts; fact->key; fact++) {
        void *field = (char *)&reader->snapshot->facts + fact->offset;
        if (fact->kind == PROFILE_TEXT) {
            const char *text = optional_text(reader, run, fact->key);
            stored(reader, !text || (*(const char **)field = snapshot_intern(reader->snapshot, text)));
        } else if (fact->kind == PROFILE_NUMBER) {
            *(uint64_t *)field = optional_number(reader, run, fact->key, UINT64_MAX);
        } else {
            *(bool *)field = flag_of(reader, run, fact->key);
        }
    }
}

static void read_verdict(struct profile_reader *reader, json_object *entry, struct row *row) {
    const char *verdict = optional_text(reader, entry, "jit");
    if (!verdict)
        return;
    row->verdict = strcmp(verdict, "removed") == 0 ? JIT_REMOVED
                   : strcmp(verdict, "kept") == 0  ? JIT_KEPT
                                                   : JIT_NO_VERDICT;
    row->confidence = json_object_get_double(member(reader, entry, "confidence"));
    if (!(row->confidence >= 0 && row->confidence <= 1))
        refuse(reader, "confidence", "needs a number from 0 to 1");
}

static void read_row(struct profile_reader *reader, json_object *entry) {
    struct row row = {.histogram = reader->numbers};
    row.key.type = text_of(reader, entry, "type");
    row.key.site = (struct place){text_of(reader, entry, "site"), line_of(reader, entry, "line")};
    row.key.via = optional_text(reader, entry, "via");
    row.key.caller = (struct place){optional_text(reader, entry, "caller"), line_of(reader, entry, "caller_line")};
    row.key.thread = optional_text(reader, entry, "thread");
    row.key.process = optional_text(reader, entry, "process");
    row.key.cloned = flag_of(reader, entry, "cloned");
    row.key.library = flag_of(reader, entry, "library");
    row.totals = totals_of(reader, entry);
    row.buckets = (uint32_t)numbers_of(reader, entry, "histogram", SNAPSHOT_MAX_BUCKETS, UINT64_MAX);
    read_verdict(reader, entry, &row);
    totals_add(&reader->sum, row.totals);
    if (reader->sum.objects == UINT64_MAX || reader->sum.bytes == UINT64_MAX)
        refuse(reader, NULL, "add up to more than 64 bits hold");
    stored(reader, reader->failed || snapshot_add_row(reader->snapshot, &row));
}

static void read_frame(struct profile_reader *reader, json_object *entry) {
    if (reader->frame_count == reader->frame_room) {
        struct place *more = reallocarray(reader->frames, reader->frame_room * 2 + 1, sizeof *more);
        stored(reader, more != NULL);
        if (!more)
            return;
        reader->frames = more;
        reader->frame_room = reader->frame_room * 2 + 1;
    }
    const char *method = snapshot_intern(reader->snapshot, text_of(reader, entry, "method"));
    stored(reader, method != NULL);
    reader->frames[reader->frame_count++] = (struct place){method, line_of(reader, entry, "line")};
}

static void read_stack(struct profile_reader *reader, json_object *entry) {
    struct stack_key key = {.type = text_of(reader, entry, "type"), .frames = reader->stack};
    key.thread = optional_text(reader, entry, "thread");
    key.process = optional_text(reader, entry, "process");
    key.depth = numbers_of(reader, entry, "frames", SNAPSHOT_MAX_FRAMES, reader->frame_count);
    for (size_t i = 0; i < key.depth; i++)
        reader->stack[i] = reader->frames[reader->numbers[i]];
    uint64_t samples = optional_number(reader, entry, "samples", UINT64_MAX);
    uint64_t weight = optional_number(reader, entry, "weight", UINT64_MAX);
    stored(reader, snapshot_add_stack(reader->snapshot, &key, samples, weight));
}

static void read_bounds(struct profile_reader *reader, json_object *entry) {
    uint32_t bounds[SNAPSHOT_MAX_BUCKETS];
    size_t count = numbers_of(reader, entry, "bounds", SNAPSHOT_MAX_BUCKETS, UINT32_MAX);
    for (size_t i = 0; i < count; i++)
        bounds[i] = (uint32_t)reader->numbers[i];
    stored(reader, snapshot_add_bounds(reader->snapshot, optional_text(reader, entry, "type"), bounds, count));
}

static void read_process(struct profile_reader *reader, json_object *entry) {
    stored(reader, snapshot_add_process(reader->snapshot, text_of(reader, entry, "name"), totals_of(reader, entry)));
}

static void read_uncounted(struct profile_reader *reader, json_object *entry) {
    stored(reader, snapshot_add_uncounted(reader->snapshot, text_of(reader, entry, "subject"),
                                          text_of(reader, entry, "reason")));
}

static void read_note(struct profile_reader *reader, json_object *entry) {
    stored(reader, snapshot_add_note(reader->snapshot, as_text(reader, NULL, entry)));
}

static void read_known(struct profile_reader *reader, json_object *entry) {
    stored(reader, snapshot_add_known(reader->snapshot, as_text(reader, NULL, entry)));
}

static void read_timeline(struct profile_reader *reader, json_object *value) {
    if (reader->failed || !value)
        return;
    timeline_free(reader->snapshot->timeline);
    reader->snapshot->timeline = timeline_from_json(value, reader->problem);
    reader->failed = !reader->snapshot->timeline;
}

static const struct section {
    const char *key;
    bool list;
    void (*read)(struct profile_reader *reader, json_object *value);
} sections[] = {
    {"rows", true, read_row},
    {"frames", true, read_frame},
    {"stacks", true, read_stack},
    {"known_locations", true, read_known},
    {"histogram_bounds", true, read_bounds},
    {"processes", true, read_process},
    {"uncounted", true, read_uncounted},
    {"notes", true, read_note},
    {"format", false, read_format},
    {"version", false, read_version},
    {"run", false, read_facts},
    {"timeline", false, read_timeline},
};

static const struct section *enter(struct profile_reader *reader, const char *key) {
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        if (strcmp(key, sections[i].key) == 0) {
            reader->section = sections[i].key;
            return &sections[i];
        }
    }
    return NULL;
}

// A fault waits until the format and version are known: a tool may have sorted the keys, and they are the better cause.
static bool may_go_on(const struct profile_reader *reader) {
    return !reader->ours || !reader->version || (reader->version <= PROFILE_VERSION && !reader->failed);
}

static bool visit_member(void *context, const char *key, json_object *value) {
    struct profile_reader *reader = context;
    const struct section *section = enter(reader, key);
    reader->has_rows |= section && section->read == read_row;
    reader->has_frames |= section && section->read == read_frame;
    reader->stacks_wait |= section && section->read == read_stack && !reader->has_frames;
    if (section && !section->list)
        section->read(reader, value);
    else if (section && !json_object_is_type(value, json_type_array))
        refuse(reader, NULL, "needs a list");
    return may_go_on(reader);
}

static bool visit_element(void *context, const char *key, json_object *value) {
    struct profile_reader *reader = context;
    const struct section *section = enter(reader, key);
    if (section && section->list && !reader->failed && !(section->read == read_stack && reader->stacks_wait))
        section->read(reader, value);
    return may_go_on(reader);
}

static bool visit_waiting_stack(void *context, const char *key, json_object *value) {
    struct profile_reader *reader = context;
    const struct section *section = enter(reader, key);
    if (section && section->read == read_stack)
        read_stack(reader, value);
    return !reader->failed;
}

static bool judge(const struct profile_reader *reader, bool walked, struct problem *problem) {
    if (reader->ours && reader->version > PROFILE_VERSION)
        return problem_set(
            problem, "it has format version %" PRIu64 ", and this jtally reads up to version %d: use a newer jtally",
            reader->version, PROFILE_VERSION);
    if (!walked)
        return false;
    if (!reader->ours)
        return problem_set(problem, "it is JSON, but not a jtally profile: \"format\" is not \"" PROFILE_FORMAT "\"");
    if (!reader->version)
        return problem_set(problem, "\"version\" needs a whole number, 1 or more");
    return reader->has_rows || problem_set(problem, "\"rows\" is missing");
}

struct snapshot *profile_parse(const char *text, size_t size, struct problem *problem) {
    struct profile_reader *reader = calloc(1, sizeof *reader);
    struct snapshot *snapshot = snapshot_new();
    *problem = (struct problem){"out of memory"};
    bool whole = reader && snapshot;
    if (whole) {
        reader->snapshot = snapshot;
        reader->problem = problem;
        struct json_visitor visitor = {visit_member, visit_element, reader};
        whole = judge(reader, json_stream_walk(text, size, &visitor, problem), problem);
        if (whole && reader->stacks_wait)
            whole = json_stream_walk(text, size, &(struct json_visitor){NULL, visit_waiting_stack, reader}, problem);
        free(reader->frames);
    }
    free(reader);
    if (whole)
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}
