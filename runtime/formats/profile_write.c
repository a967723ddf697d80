// Streams a profile one entry a line: as a json-c tree, a million rows would take a gigabyte inside the JVM.
#include "runtime/formats/profile.h"

#include "runtime/base/tables.h"
#include "runtime/formats/json_quote.h"
#include "runtime/formats/profile_facts.h"
#include "runtime/formats/timeline_json.h"

#include <inttypes.h>

#define MILLION 1000000U

struct numbered_frame {
    struct place place;
    size_t number;
    UT_hash_handle hh;
};

struct profile_writer {
    FILE *out;
    json_object *string; // reused to escape every string
    const char *comma;   // what stands before the next member or element
    struct numbered_frame *frames;
    bool failed;
};

static void separate(struct profile_writer *writer) {
    fputs(writer->comma, writer->out);
    writer->comma = ",";
}

static void open_with(struct profile_writer *writer, char bracket) {
    fputc(bracket, writer->out);
    writer->comma = "";
}

static void close_with(struct profile_writer *writer, char bracket) {
    fputc(bracket, writer->out);
    writer->comma = ",";
}

static void write_key(struct profile_writer *writer, const char *key) {
    separate(writer);
    fprintf(writer->out, "\"%s\":", key);
}

static void write_top_key(struct profile_writer *writer, const char *key) {
    fprintf(writer->out, ",\n\"%s\":", key);
}

static void write_string(struct profile_writer *writer, const char *text) {
    writer->failed |= !json_quote(writer->out, writer->string, text);
}

// Members that are NULL, zero or false are left out.
static void write_text(struct profile_writer *writer, const char *key, const char *text) {
    if (text) {
        write_key(writer, key);
        write_string(writer, text);
    }
}

static void write_number(struct profile_writer *writer, const char *key, uint64_t value) {
    if (value) {
        write_key(writer, key);
        fprintf(writer->out, "%" PRIu64, value);
    }
}

static void write_flag(struct profile_writer *writer, const char *key, bool value) {
    if (value) {
        write_key(writer, key);
        fputs("true", writer->out);
    }
}

static void write_element(struct profile_writer *writer, uint64_t value) {
    separate(writer);
    fprintf(writer->out, "%" PRIu64, value);
}

static void write_totals(struct profile_writer *writer, struct totals totals) {
    separate(writer);
    fprintf(writer->out, "\"objects\":%" PRIu64 ",\"bytes\":%" PRIu64, totals.objects, totals.bytes);
}

static void write_facts(struct profile_writer *writer, const struct snapshot_facts *facts) {
    write_top_key(writer, "run");
    open_with(writer, '{');
    for (const struct profile_fact *fact = profile_facts; fact->key; fact++) {
        const void *field = (const char *)facts + fact->offset;
        if (fact->kind == PROFILE_TEXT)
            write_text(writer, fact->key, *(const char *const *)field);
        else if (fact->kind == PROFILE_NUMBER)
            write_number(writer, fact->key, *(const uint64_t *)field);
        else
            write_flag(writer, fact->key, *(const bool *)field);
    }
    close_with(writer, '}');
}

static void write_row(struct profile_writer *writer, const void *entry) {
    const struct row *row = entry;
    open_with(writer, '{');
    write_text(writer, "type", row->key.type);
    write_text(writer, "site", row->key.site.method);
    write_number(writer, "line", row->key.site.line);
    write_text(writer, "via", row->key.via);
    write_text(writer, "caller", row->key.caller.method);
    write_number(writer, "caller_line", row->key.caller.line);
    write_text(writer, "thread", row->key.thread);
    write_text(writer, "process", row->key.process);
    write_flag(writer, "cloned", row->key.cloned);
    write_flag(writer, "library", row->key.library);
    write_totals(writer, row->totals);
    if (row->buckets) {
        write_key(writer, "histogram");
        open_with(writer, '[');
        for (size_t i = 0; i < row->buckets; i++)
            write_element(writer, row->histogram[i]);
        close_with(writer, ']');
    }
    if (row->verdict != JIT_NO_VERDICT) {
        // Not %f, which follows the JVM's locale.
        unsigned millionths = row->confidence > 0 ? (unsigned)(row->confidence * MILLION + 0.5) : 0;
        write_text(writer, "jit", row->verdict == JIT_REMOVED ? "removed" : "kept");
        fprintf(writer->out, ",\"confidence\":%u.%06u", millionths / MILLION, millionths % MILLION);
    }
    close_with(writer, '}');
}

// Numbers the frames in order of first use.
static size_t frame_number(struct profile_writer *writer, const struct place *place) {
    struct numbered_frame *frame;
    HASH_FIND(hh, writer->frames, place, SNAPSHOT_PLACE_BYTES, frame);
    if (!frame && (frame = malloc(sizeof *frame))) {
        *frame = (struct numbered_frame){.place = *place, .number = HASH_COUNT(writer->frames)};
        TABLE_ADD(writer->frames, &frame->place, SNAPSHOT_PLACE_BYTES, frame);
    }
    writer->failed |= !frame;
    return frame ? frame->number : 0;
}

static void write_frame(struct profile_writer *writer, const void *entry) {
    const struct numbered_frame *frame = entry;
    open_with(writer, '{');
    write_text(writer, "method", frame->place.method);
    write_number(writer, "line", frame->place.line);
    close_with(writer, '}');
}

static void write_stack(struct profile_writer *writer, const void *entry) {
    const struct stack *stack = entry;
    open_with(writer, '{');
    write_text(writer, "type", stack->key.type);
    write_text(writer, "thread", stack->key.thread);
    write_text(writer, "process", stack->key.process);
    write_number(writer, "samples", stack->samples);
    write_number(writer, "weight", stack->weight);
    write_key(writer, "frames");
    open_with(writer, '[');
    for (size_t i = 0; i < stack->key.depth; i++)
        write_element(writer, frame_number(writer, &stack->key.frames[i]));
    close_with(writer, ']');
    close_with(writer, '}');
}

static void write_bounds(struct profile_writer *writer, const void *entry) {
    const struct histogram_bounds *bounds = entry;
    open_with(writer, '{');
    write_text(writer, "type", bounds->type);
    write_key(writer, "bounds");
    open_with(writer, '[');
    for (size_t i = 0; i < bounds->count; i++)
        write_element(writer, bounds->bounds[i]);
    close_with(writer, ']');
    close_with(writer, '}');
}

static void write_process(struct profile_writer *writer, const void *entry) {
    const struct process *process = entry;
    open_with(writer, '{');
    write_text(writer, "name", process->name);
    write_totals(writer, process->totals);
    close_with(writer, '}');
}

static void write_uncounted(struct profile_writer *writer, const void *entry) {
    const struct remark *remark = entry;
    open_with(writer, '{');
    write_text(writer, "subject", remark->subject);
    write_text(writer, "reason", remark->text);
    close_with(writer, '}');
}

static void write_note(struct profile_writer *writer, const void *entry) {
    write_string(writer, ((const struct remark *)entry)->text);
}

static void write_known(struct profile_writer *writer, const void *entry) {
    write_string(writer, ((const struct known_location *)entry)->method);
}

static int compare_names(const char *a, const char *b) {
    return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a, b);
}

static int compare_places(struct place a, struct place b) {
    int order = compare_names(a.method, b.method);
    return order ? order : TABLE_ORDER(a.line, b.line);
}

static int compare_rows(const void *left, const void *right) {
    const struct row_key *a = &(*(const struct row *const *)left)->key;
    const struct row_key *b = &(*(const struct row *const *)right)->key;
    int order = compare_names(a->type, b->type);
    order = order ? order : compare_places(a->site, b->site);
    order = order ? order : compare_names(a->via, b->via);
    order = order ? order : compare_places(a->caller, b->caller);
    order = order ? order : compare_names(a->thread, b->thread);
    order = order ? order : compare_names(a->process, b->process);
    return order ? order : TABLE_ORDER(a->cloned * 2 + a->library, b->cloned * 2 + b->library);
}

static int compare_stacks(const void *left, const void *right) {
    const struct stack_key *a = &(*(const struct stack *const *)left)->key;
    const struct stack_key *b = &(*(const struct stack *const *)right)->key;
    int order = compare_names(a->type, b->type);
    for (size_t i = 0; !order && i < a->depth && i < b->depth; i++)
        order = compare_places(a->frames[i], b->frames[i]);
    order = order ? order : TABLE_ORDER(a->depth, b->depth);
    order = order ? order : compare_names(a->thread, b->thread);
    return order ? order : compare_names(a->process, b->process);
}

static int compare_known(const void *left, const void *right) {
    return strcmp((*(const struct known_location *const *)left)->method,
                  (*(const struct known_location *const *)right)->method);
}

struct list {
    const void **entries;
    size_t count;
};

// The entries of a uthash table, given any handle in it, sorted unless `compare` is NULL.
static struct list list_of(struct profile_writer *writer, const void *head, size_t handle_offset,
                           int (*compare)(const void *, const void *)) {
    struct list list = {0};
    if (!head)
        return list;
    const UT_hash_handle *first = (const void *)((const char *)head + handle_offset);
    if (!(list.entries = calloc(first->tbl->num_items, sizeof *list.entries))) {
        writer->failed = true;
        return list;
    }
    for (const char *entry = head; entry; entry = ((const UT_hash_handle *)(entry + handle_offset))->next)
        list.entries[list.count++] = entry;
    if (compare)
        qsort(list.entries, list.count, sizeof *list.entries, compare);
    return list;
}

#define LIST_OF(writer, head, compare) list_of(writer, head, offsetof(__typeof__(*(head)), hh), compare)

// Frees the list.
static void write_list(struct profile_writer *writer, const char *key, struct list list,
                       void (*write_entry)(struct profile_writer *, const void *)) {
    write_top_key(writer, key);
    fputc('[', writer->out);
    for (size_t i = 0; i < list.count; i++) {
        fputs(i ? ",\n" : "\n", writer->out);
        write_entry(writer, list.entries[i]);
    }
    fputs(list.count ? "\n]" : "]", writer->out);
    free(list.entries);
}

static void write_stacks(struct profile_writer *writer, const struct snapshot *snapshot) {
    struct list stacks = LIST_OF(writer, snapshot->stacks, compare_stacks);
    for (size_t i = 0; i < stacks.count; i++) {
        const struct stack *stack = stacks.entries[i];
        for (size_t depth = 0; depth < stack->key.depth; depth++)
            frame_number(writer, &stack->key.frames[depth]);
    }
    write_list(writer, "frames", LIST_OF(writer, writer->frames, NULL), write_frame);
    write_list(writer, "stacks", stacks, write_stack);
    TABLE_FREE(writer->frames);
}

bool profile_write(FILE *out, const struct snapshot *snapshot) {
    struct profile_writer writer = {.out = out, .string = json_object_new_string("")};
    if (!writer.string)
        return false;
    fprintf(out, "{\"format\":\"" PROFILE_FORMAT "\",\"version\":%d", PROFILE_VERSION);
    write_facts(&writer, &snapshot->facts);
    write_top_key(&writer, "totals");
    open_with(&writer, '{');
    write_totals(&writer, snapshot_totals(snapshot));
    close_with(&writer, '}');
    write_list(&writer, "notes", LIST_OF(&writer, snapshot->notes, NULL), write_note);
    write_list(&writer, "uncounted", LIST_OF(&writer, snapshot->uncounted, NULL), write_uncounted);
    write_list(&writer, "processes", LIST_OF(&writer, snapshot->processes, NULL), write_process);
    write_list(&writer, "histogram_bounds", LIST_OF(&writer, snapshot->bounds, NULL), write_bounds);
    write_list(&writer, "rows", LIST_OF(&writer, snapshot->rows, compare_rows), write_row);
    write_stacks(&writer, snapshot);
    write_list(&writer, "known_locations", LIST_OF(&writer, snapshot->known, compare_known), write_known);
    if (snapshot->timeline) {
        write_top_key(&writer, "timeline");
        writer.failed |= !timeline_write_json(out, snapshot->timeline);
    }
    fputs("\n}\n", out);
    json_object_put(writer.string);
    return !writer.failed && !ferror(out);
}
