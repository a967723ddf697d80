// Reads what profile_write.c writes. Keys that it does not know are skipped, so that a format version can gain some,
// and listed in the snapshot, so that a command that writes a profile can say what it leaves out.
#include "runtime/base/array.h"
#include "runtime/formats/profile.h"

#include "runtime/formats/balance_formats.h"
#include "runtime/formats/json_stream.h"
#include "runtime/formats/profile_facts.h"
#include "runtime/formats/profile_tables.h"
#include "runtime/formats/timeline_json.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/measured.h"
#include "runtime/model/process_facts.h"

#include <inttypes.h>
#include <stdlib.h>

// The top-level keys that others depend on, by their place in `sections`.
enum section_number {
    SECTION_ROWS,
    SECTION_FRAMES,
    SECTION_TABLES,
};

#define BIT(section) (1U << (section))

struct profile_walk {
    struct profile_reader reader;
    bool ours;
    uint64_t version;
    unsigned met;     // a bit for each section so far
    unsigned waiting; // the sections that came before one that they refer to, which a second walk reads
};

static struct totals totals_of(struct profile_reader *reader, json_object *entry) {
    uint64_t objects = profile_as_number(reader, "objects", profile_member(reader, entry, "objects"), UINT64_MAX);
    return (struct totals){objects,
                           profile_as_number(reader, "bytes", profile_member(reader, entry, "bytes"), UINT64_MAX)};
}

static bool is_fact(const char *key) {
    const struct profile_fact *fact = profile_facts;
    while (fact->key && strcmp(fact->key, key) != 0)
        fact++;
    return fact->key != NULL;
}

static void read_facts(struct profile_reader *reader, json_object *run) {
    for (const struct profile_fact *fact = profile_facts; fact->key; fact++) {
        void *field = (char *)&reader->snapshot->facts + fact->offset;
        if (fact->kind == PROFILE_TEXT) {
            const char *text = profile_optional_text(reader, run, fact->key);
            profile_stored(reader, !text || (*(const char **)field = snapshot_intern(reader->snapshot, text)));
        } else if (fact->kind == PROFILE_NUMBER) {
            *(uint64_t *)field = profile_number(reader, run, fact->key, UINT64_MAX);
        } else if (fact->kind == PROFILE_COUNT_MODE) {
            // A later release's mode promises no more than samples do.
            const char *name = profile_optional_text(reader, run, fact->key);
            if (name && !count_mode_parse(name, field))
                *(enum count_mode *)field = COUNT_SAMPLES;
        } else {
            *(bool *)field = profile_flag(reader, run, fact->key);
        }
    }
    if (reader->failed)
        return;
    // A profile without `attach_ms` gives the whole attach as its pause.
    struct snapshot_facts *facts = &reader->snapshot->facts;
    if (!facts->attach_ms) {
        facts->attach_ms = facts->attach_pause_ms;
        facts->attach_pause_ms = 0;
    }
    json_object_iter member;
    json_object_object_foreachC(run, member) {
        profile_stored(reader, is_fact(member.key) || snapshot_add_unknown_key(reader->snapshot, "run", member.key));
    }
}

static void read_verdict(struct profile_reader *reader, json_object *entry, struct row *row) {
    const char *verdict = profile_optional_text(reader, entry, "jit");
    if (!verdict)
        return;
    row->verdict = strcmp(verdict, "removed") == 0 ? JIT_REMOVED
                   : strcmp(verdict, "kept") == 0  ? JIT_KEPT
                                                   : JIT_NO_VERDICT;
    row->confidence = json_object_get_double(profile_member(reader, entry, "confidence"));
    if (!(row->confidence >= 0 && row->confidence <= 1))
        profile_refuse(reader, "confidence", "needs a number from 0 to 1");
}

static void read_row(struct profile_reader *reader, json_object *entry) {
    const char *type = profile_text(reader, entry, "type");
    struct row row = {.key = profile_row_key(reader, entry), .histogram = reader->numbers};
    row.key.type = type;
    row.totals = totals_of(reader, entry);
    row.key.estimated = profile_flag(reader, entry, "estimated");
    row.key.divided = profile_flag(reader, entry, "divided") && row.key.estimated;
    row.variance = measure_variance_of_margin(profile_number(reader, entry, "margin", UINT64_MAX));
    row.buckets = (uint32_t)profile_numbers(reader, entry, "histogram", SNAPSHOT_MAX_BUCKETS, UINT64_MAX);
    read_verdict(reader, entry, &row);
    row.idiom = profile_optional_text(reader, entry, "idiom");
    profile_stored(reader, reader->failed || snapshot_add_row(reader->snapshot, &row));
}

static void read_frame(struct profile_reader *reader, json_object *entry) {
    const char *method = snapshot_intern(reader->snapshot, profile_text(reader, entry, "method"));
    struct place frame = {method, (uint32_t)profile_number(reader, entry, "line", UINT32_MAX)};
    profile_stored(reader, method && ARRAY_APPEND(reader->frames, reader->frame_count, frame));
}

static void read_stack(struct profile_reader *reader, json_object *entry) {
    struct stack_key key = {.type = profile_text(reader, entry, "type"), .frames = reader->stack};
    key.thread = profile_optional_text(reader, entry, "thread");
    key.process = profile_optional_text(reader, entry, "process");
    key.depth = profile_stack(reader, entry);
    uint64_t samples = profile_number(reader, entry, "samples", UINT64_MAX);
    uint64_t weight = profile_number(reader, entry, "weight", UINT64_MAX);
    profile_stored(reader, snapshot_add_stack(reader->snapshot, &key, samples, weight));
}

static void read_bounds(struct profile_reader *reader, json_object *entry) {
    uint32_t bounds[SNAPSHOT_MAX_BUCKETS];
    size_t count = profile_numbers(reader, entry, "bounds", SNAPSHOT_MAX_BUCKETS, UINT32_MAX);
    for (size_t i = 0; i < count; i++)
        bounds[i] = (uint32_t)reader->numbers[i];
    const char *type = profile_optional_text(reader, entry, "type");
    profile_stored(reader, snapshot_add_bounds(reader->snapshot, type, bounds, count));
}

static void read_process(struct profile_reader *reader, json_object *entry) {
    const char *name = profile_text(reader, entry, "name");
    profile_stored(reader, snapshot_add_process(reader->snapshot, name, totals_of(reader, entry)));
    profile_stored(reader,
                   snapshot_describe_process(reader->snapshot, name, profile_optional_text(reader, entry, "file"),
                                             profile_optional_text(reader, entry, "command")));
}

static void read_process_fact(struct profile_reader *reader, json_object *entry) {
    struct process_fact fact = {.process = profile_text(reader, entry, "process"),
                                .group = profile_text(reader, entry, "group"),
                                .name = profile_text(reader, entry, "name"),
                                .value = profile_number(reader, entry, "value", UINT64_MAX)};
    profile_stored(reader, process_facts_add(reader->snapshot, &fact));
}

static void read_uncounted(struct profile_reader *reader, json_object *entry) {
    const char *subject = profile_text(reader, entry, "subject");
    profile_stored(reader, snapshot_add_uncounted(reader->snapshot, subject, profile_text(reader, entry, "reason")));
}

static void read_blind_spot(struct profile_reader *reader, json_object *entry) {
    struct blind_spot spot = {.place = profile_text(reader, entry, "place")};
    spot.thread = profile_optional_text(reader, entry, "thread");
    spot.bytes = profile_number(reader, entry, "bytes", UINT64_MAX);
    spot.thread_bytes = profile_number(reader, entry, "thread_bytes", UINT64_MAX);
    profile_stored(reader, reader->failed || blind_spots_add(reader->snapshot, &spot));
}

static void read_note(struct profile_reader *reader, json_object *entry) {
    profile_stored(reader, snapshot_add_note(reader->snapshot, profile_as_text(reader, NULL, entry)));
}

static void read_known(struct profile_reader *reader, json_object *entry) {
    profile_stored(reader, snapshot_add_known(reader->snapshot, profile_as_text(reader, NULL, entry)));
}

static void read_timeline(struct profile_reader *reader, json_object *value) {
    if (reader->failed || !value)
        return;
    profile_note_unknown(reader, value, TIMELINE_JSON_KEYS);
    timeline_free(reader->snapshot->timeline);
    reader->snapshot->timeline = timeline_from_json(value, reader->problem);
    reader->failed |= !reader->snapshot->timeline;
}

static const struct section {
    const char *key;
    void (*read)(struct profile_reader *reader, json_object *value); // NULL if there is nothing to keep
    const char *entry_keys; // of a list: the members that its entries can have. NULL for any other value.
    unsigned needs;         // a bit for each section that its entries refer to
} sections[] = {
    [SECTION_ROWS] = {"rows", read_row,
                      PROFILE_ROW_KEYS " objects bytes estimated divided margin histogram jit confidence idiom", 0},
    [SECTION_FRAMES] = {"frames", read_frame, "method line", 0},
    [SECTION_TABLES] = {"tables", profile_tables_read_declaration, "name measures distribution facts", 0},
    {"table_rows", profile_tables_read_row,
     PROFILE_ROW_KEYS " table values margins frames start_us end_us distribution maximum",
     BIT(SECTION_FRAMES) | BIT(SECTION_TABLES)},
    {"stacks", read_stack, "type thread process samples weight frames", BIT(SECTION_FRAMES)},
    {"known_locations", read_known, "", 0},
    {"histogram_bounds", read_bounds, "type bounds", 0},
    {"processes", read_process, "name objects bytes file command", 0},
    {"process_facts", read_process_fact, "process group name value", 0},
    {"uncounted", read_uncounted, "subject reason", 0},
    {"blind_spots", read_blind_spot, "place thread bytes thread_bytes", 0},
    {"notes", read_note, "", 0},
    {"memory", balance_read_json, BALANCE_JSON_KEYS, 0},
    {"run", read_facts, NULL, 0},
    {"timeline", read_timeline, NULL, 0},
    {"format", NULL, NULL, 0},
    {"version", NULL, NULL, 0},
    {"totals", NULL, NULL, 0},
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
static bool may_go_on(const struct profile_walk *walk) {
    return !walk->ours || !walk->version || (walk->version <= PROFILE_VERSION && !walk->reader.failed);
}

static bool visit_member(void *context, const char *key, json_object *value) {
    struct profile_walk *walk = context;
    struct profile_reader *reader = &walk->reader;
    const struct section *section = enter(reader, key);
    if (!section)
        return snapshot_add_unknown_key(reader->snapshot, NULL, key) && may_go_on(walk);
    walk->met |= BIT(section - sections);
    if (section->needs & ~walk->met)
        walk->waiting |= BIT(section - sections);
    if (strcmp(key, "format") == 0)
        walk->ours =
            json_object_is_type(value, json_type_string) && strcmp(json_object_get_string(value), PROFILE_FORMAT) == 0;
    else if (strcmp(key, "version") == 0)
        walk->version = json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
    else if (section->read && !section->entry_keys)
        section->read(reader, value);
    else if (section->read && !json_object_is_type(value, json_type_array))
        profile_refuse(reader, NULL, "needs a list");
    return may_go_on(walk);
}

// `chosen` has a bit for each section that this walk reads.
static bool read_entry(struct profile_walk *walk, const char *key, json_object *entry, unsigned chosen) {
    const struct section *section = enter(&walk->reader, key);
    if (section && section->entry_keys && !walk->reader.failed && (chosen & BIT(section - sections))) {
        section->read(&walk->reader, entry);
        profile_note_unknown(&walk->reader, entry, section->entry_keys);
    }
    return may_go_on(walk);
}

static bool visit_element(void *walk, const char *key, json_object *value) {
    return read_entry(walk, key, value, ~((struct profile_walk *)walk)->waiting);
}

static bool visit_waiting_element(void *walk, const char *key, json_object *value) {
    return read_entry(walk, key, value, ((struct profile_walk *)walk)->waiting);
}

static bool judge(const struct profile_walk *walk, bool walked, struct problem *problem) {
    if (walk->ours && walk->version > PROFILE_VERSION)
        return problem_set(
            problem, "it has format version %" PRIu64 ", and this jtally reads up to version %d: use a newer jtally",
            walk->version, PROFILE_VERSION);
    if (!walked)
        return false;
    if (!walk->ours)
        return problem_set(problem, "it is JSON, but not a jtally profile: \"format\" is not \"" PROFILE_FORMAT "\"");
    if (!walk->version)
        return problem_set(problem, "\"version\" needs a whole number, 1 or more");
    return (walk->met & BIT(SECTION_ROWS)) || problem_set(problem, "\"rows\" is missing");
}

struct snapshot *profile_parse(const char *text, size_t size, struct problem *problem) {
    struct profile_walk *walk = calloc(1, sizeof *walk);
    struct snapshot *snapshot = snapshot_new();
    *problem = (struct problem){"out of memory"};
    bool whole = walk && snapshot;
    if (whole) {
        walk->reader.snapshot = snapshot;
        walk->reader.problem = problem;
        struct json_visitor visitor = {visit_member, visit_element, walk};
        whole = judge(walk, json_stream_walk(text, size, &visitor, problem), problem);
        if (whole && walk->waiting)
            whole = json_stream_walk(text, size, &(struct json_visitor){NULL, visit_waiting_element, walk}, problem);
        free(walk->reader.frames);
    }
    free(walk);
    if (whole && (measured_totals_fit(snapshot) || problem_set(problem, "its rows add up to more than 64 bits hold")))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}
