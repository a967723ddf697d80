// Writes a profile with one entry to a line, sorted, so that equal snapshots give equal files.
#include "runtime/formats/profile.h"

#include "runtime/formats/balance_formats.h"
#include "runtime/formats/profile_facts.h"
#include "runtime/formats/profile_tables.h"
#include "runtime/formats/timeline_json.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "runtime/model/process_facts.h"

#define CONFIDENCE_DECIMALS 6

static void write_totals(struct json_writer *json, struct totals totals) {
    json_writer_number(json, "objects", totals.objects);
    json_writer_number(json, "bytes", totals.bytes);
}

static void write_facts(struct json_writer *json, const struct snapshot_facts *facts) {
    json_writer_new_line(json);
    json_writer_open(json, "run", '{');
    for (const struct profile_fact *fact = profile_facts; fact->key; fact++) {
        const void *field = (const char *)facts + fact->offset;
        if (fact->kind == PROFILE_TEXT)
            json_writer_optional_text(json, fact->key, *(const char *const *)field);
        else if (fact->kind == PROFILE_NUMBER)
            json_writer_optional_number(json, fact->key, *(const uint64_t *)field);
        else if (fact->kind == PROFILE_COUNT_MODE)
            json_writer_optional_text(json, fact->key,
                                      facts->count == COUNT_OBJECTS ? NULL : count_mode_name(facts->count));
        else
            json_writer_optional_flag(json, fact->key, *(const bool *)field);
    }
    json_writer_close(json, '}');
}

static void write_row(struct profile_writer *writer, const void *entry) {
    struct json_writer *json = &writer->json;
    const struct row *row = entry;
    json_writer_open(json, NULL, '{');
    profile_entries_write_key(writer, &row->key);
    write_totals(json, row->totals);
    json_writer_optional_flag(json, "estimated", row->key.estimated);
    json_writer_optional_flag(json, "divided", row->key.divided);
    json_writer_optional_number(json, "margin", measure_margin(estimates_of_row(row).bytes));
    if (row->buckets) {
        json_writer_open(json, "histogram", '[');
        for (size_t i = 0; i < row->buckets; i++)
            json_writer_number(json, NULL, row->histogram[i]);
        json_writer_close(json, ']');
    }
    if (row->idiom)
        json_writer_text(json, "idiom", row->idiom);
    if (row->verdict != JIT_NO_VERDICT) {
        json_writer_text(json, "jit", row->verdict == JIT_REMOVED ? "removed" : "kept");
        json_writer_decimal(json, "confidence", row->confidence > 0 ? row->confidence : 0, CONFIDENCE_DECIMALS);
    }
    json_writer_close(json, '}');
}

static void write_stack(struct profile_writer *writer, const void *entry) {
    struct json_writer *json = &writer->json;
    const struct stack *stack = entry;
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "type", stack->key.type);
    json_writer_optional_text(json, "thread", stack->key.thread);
    json_writer_optional_text(json, "process", stack->key.process);
    json_writer_optional_number(json, "samples", stack->samples);
    json_writer_optional_number(json, "weight", stack->weight);
    profile_entries_write_stack(writer, stack->key.frames, stack->key.depth);
    json_writer_close(json, '}');
}

static void write_bounds(struct profile_writer *writer, const void *entry) {
    struct json_writer *json = &writer->json;
    const struct histogram_bounds *bounds = entry;
    json_writer_open(json, NULL, '{');
    json_writer_optional_text(json, "type", bounds->type);
    json_writer_open(json, "bounds", '[');
    for (size_t i = 0; i < bounds->count; i++)
        json_writer_number(json, NULL, bounds->bounds[i]);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

static void write_process_fact(struct profile_writer *writer, const void *entry) {
    const struct process_fact *fact = entry;
    json_writer_open(&writer->json, NULL, '{');
    json_writer_text(&writer->json, "process", fact->process);
    json_writer_text(&writer->json, "group", fact->group);
    json_writer_text(&writer->json, "name", fact->name);
    json_writer_number(&writer->json, "value", fact->value);
    json_writer_close(&writer->json, '}');
}

static void write_process(struct profile_writer *writer, const void *entry) {
    const struct process *process = entry;
    json_writer_open(&writer->json, NULL, '{');
    json_writer_text(&writer->json, "name", process->name);
    write_totals(&writer->json, process->totals);
    json_writer_optional_text(&writer->json, "file", process->file);
    json_writer_optional_text(&writer->json, "command", process->command);
    json_writer_close(&writer->json, '}');
}

static void write_uncounted(struct profile_writer *writer, const void *entry) {
    const struct remark *remark = entry;
    json_writer_open(&writer->json, NULL, '{');
    json_writer_optional_text(&writer->json, "subject", remark->subject);
    json_writer_optional_text(&writer->json, "reason", remark->text);
    json_writer_close(&writer->json, '}');
}

static void write_blind_spot(struct profile_writer *writer, const void *entry) {
    const struct blind_spot *spot = entry;
    json_writer_open(&writer->json, NULL, '{');
    json_writer_text(&writer->json, "place", spot->place);
    json_writer_optional_text(&writer->json, "thread", spot->thread);
    json_writer_optional_number(&writer->json, "bytes", spot->bytes);
    json_writer_optional_number(&writer->json, "thread_bytes", spot->thread_bytes);
    json_writer_close(&writer->json, '}');
}

static void write_note(struct profile_writer *writer, const void *entry) {
    json_writer_text(&writer->json, NULL, ((const struct remark *)entry)->text);
}

static void write_known(struct profile_writer *writer, const void *entry) {
    json_writer_text(&writer->json, NULL, ((const struct known_location *)entry)->method);
}

static int compare_rows(const void *left, const void *right) {
    return row_key_compare(&(*(const struct row *const *)left)->key, &(*(const struct row *const *)right)->key);
}

static int compare_stacks(const void *left, const void *right) {
    const struct stack_key *a = &(*(const struct stack *const *)left)->key;
    const struct stack_key *b = &(*(const struct stack *const *)right)->key;
    int order = row_key_compare_names(a->type, b->type);
    order = order ? order : row_key_compare_stacks(a->frames, a->depth, b->frames, b->depth);
    order = order ? order : row_key_compare_names(a->thread, b->thread);
    return order ? order : row_key_compare_names(a->process, b->process);
}

static int compare_known(const void *left, const void *right) {
    return strcmp((*(const struct known_location *const *)left)->method,
                  (*(const struct known_location *const *)right)->method);
}

static void write_stacks(struct profile_writer *writer, const struct snapshot *snapshot) {
    struct entry_list stacks = PROFILE_ENTRIES_OF(writer, snapshot->stacks, compare_stacks);
    for (size_t i = 0; i < stacks.count; i++) {
        const struct stack *stack = stacks.entries[i];
        profile_entries_number_frames(writer, stack->key.frames, stack->key.depth);
    }
    profile_tables_number_frames(writer, snapshot->tables);
    profile_entries_write_frames(writer);
    profile_entries_write(writer, "stacks", stacks, write_stack);
}

#define WRITE_LIST(writer, key, head, compare, write_entry) \
    profile_entries_write(writer, key, PROFILE_ENTRIES_OF(writer, head, compare), write_entry)

bool profile_write(FILE *out, const struct snapshot *snapshot) {
    struct profile_writer writer = {.json.out = out};
    struct json_writer *json = &writer.json;
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "format", PROFILE_FORMAT);
    json_writer_number(json, "version", PROFILE_VERSION);
    write_facts(json, &snapshot->facts);
    json_writer_new_line(json);
    json_writer_open(json, "totals", '{');
    write_totals(json, snapshot_totals(snapshot));
    json_writer_optional_number(json, "estimated_bytes", estimates_of(snapshot).totals.bytes);
    json_writer_close(json, '}');
    WRITE_LIST(&writer, "notes", snapshot->notes, NULL, write_note);
    WRITE_LIST(&writer, "uncounted", snapshot->uncounted, NULL, write_uncounted);
    if (snapshot->blind_spots)
        WRITE_LIST(&writer, "blind_spots", snapshot->blind_spots, NULL, write_blind_spot);
    WRITE_LIST(&writer, "processes", snapshot->processes, NULL, write_process);
    if (snapshot->process_facts)
        WRITE_LIST(&writer, "process_facts", snapshot->process_facts, NULL, write_process_fact);
    WRITE_LIST(&writer, "histogram_bounds", snapshot->bounds, NULL, write_bounds);
    WRITE_LIST(&writer, "rows", snapshot->rows, compare_rows, write_row);
    write_stacks(&writer, snapshot);
    profile_tables_write(&writer, snapshot->tables);
    WRITE_LIST(&writer, "known_locations", snapshot->known, compare_known, write_known);
    balance_write_json(json, snapshot->balance);
    if (snapshot->timeline) {
        json_writer_new_line(json);
        json_writer_key(json, "timeline");
        json->failed |= !timeline_write_json(out, snapshot->timeline);
    }
    json_writer_new_line(json);
    json_writer_close(json, '}');
    fputc('\n', out);
    return profile_entries_finish(&writer);
}
