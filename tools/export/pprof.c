// Protocol buffers let repeated fields come in any order, so each string, function and location is written when it is
// first met, and no message is larger than one sample.
#include "tools/export/formats.h"

#include "runtime/base/interned.h"
#include "runtime/base/spelling.h"
#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/estimates.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"

// Field numbers of profile.proto.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    MAPPING_ID = 1,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_LINES = 9,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
};

enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
    MAX_FIELD_BYTES = 11,
    OTHER_SAMPLE_FIELDS = 8, // the type and two labels
    ONLY_MAPPING = 1,
};

struct message {
    unsigned char *bytes;
    size_t size;
};

#define MESSAGE_OF(fields) ((struct message){(unsigned char[(fields)*MAX_FIELD_BYTES]){0}, 0})

// Numbers a string, function or location from 1. Strings and functions have no line.
struct numbered {
    struct place place;
    uint64_t number;
    UT_hash_handle hh;
};

struct pprof {
    FILE *out;
    struct numbered *strings, *functions, *locations;
    struct interned *made_names;
    const struct export_request *request;
    const struct measure_table *table; // that of the chosen measure
    unsigned char *room;               // for one sample
};

static void put_varint(struct message *message, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        message->bytes[message->size++] = (unsigned char)(value | 0x80);
    message->bytes[message->size++] = (unsigned char)value;
}

static void put_number(struct message *message, unsigned field, uint64_t value) {
    put_varint(message, field << 3 | WIRE_NUMBER);
    put_varint(message, value < INT64_MAX ? value : INT64_MAX);
}

static void put_header(struct message *message, unsigned field, size_t size) {
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, size);
}

// A nested message of two numbers, as fields 1 and 2: a ValueType, Label, Line or Function.
static void put_pair(struct message *message, unsigned field, uint64_t first, uint64_t second) {
    struct message pair = MESSAGE_OF(2);
    put_number(&pair, 1, first);
    put_number(&pair, 2, second);
    put_header(message, field, pair.size);
    memcpy(message->bytes + message->size, pair.bytes, pair.size);
    message->size += pair.size;
}

static void emit_fields(const struct pprof *pprof, struct message fields) {
    if (fields.size)
        fwrite(fields.bytes, 1, fields.size, pprof->out);
}

static void emit(const struct pprof *pprof, unsigned field, struct message message) {
    struct message header = MESSAGE_OF(1);
    put_header(&header, field, message.size);
    emit_fields(pprof, header);
    emit_fields(pprof, message);
}

// True if the place is new.
static bool number_place(struct numbered **table, struct place place, uint64_t *number) {
    struct numbered *entry;
    HASH_FIND(hh, *table, &place, SNAPSHOT_PLACE_BYTES, entry);
    bool added = !entry;
    if (added && (entry = malloc(sizeof *entry))) {
        *entry = (struct numbered){.place = place, .number = HASH_COUNT(*table) + 1};
        TABLE_ADD(*table, &entry->place, SNAPSHOT_PLACE_BYTES, entry);
    }
    cli_need_memory(entry);
    *number = entry->number;
    return added;
}

// pprof prints names to the terminal as they are, so they are escaped here.
static uint64_t string_number(struct pprof *pprof, const char *text) {
    uint64_t number;
    if (number_place(&pprof->strings, (struct place){text, 0}, &number)) {
        char *escaped = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&escaped, &size);
        cli_need_memory(stream != NULL);
        spell_name(stream, text, "");
        cli_need_memory(fclose(stream) == 0);
        emit(pprof, PROFILE_STRING, (struct message){(unsigned char *)escaped, size});
        free(escaped);
    }
    return number;
}

// With no system name, pprof leaves `<init>` alone instead of taking it for a C++ template.
static uint64_t function_number(struct pprof *pprof, const char *name) {
    uint64_t number;
    if (number_place(&pprof->functions, (struct place){name, 0}, &number)) {
        struct message function = MESSAGE_OF(4);
        put_pair(&function, PROFILE_FUNCTION, number, string_number(pprof, name));
        emit_fields(pprof, function);
    }
    return number;
}

static uint64_t location_number(struct pprof *pprof, struct place place) {
    uint64_t number;
    if (number_place(&pprof->locations, place, &number)) {
        struct message location = MESSAGE_OF(5);
        put_number(&location, LOCATION_ID, number);
        put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
        put_pair(&location, LOCATION_LINE, function_number(pprof, place.method), place.line);
        emit(pprof, PROFILE_LOCATION, location);
    }
    return number;
}

static void put_label(struct pprof *pprof, struct message *sample, const char *key, const char *text) {
    if (!text)
        return;
    uint64_t key_number = string_number(pprof, key);
    put_pair(sample, SAMPLE_LABEL, key_number, string_number(pprof, text));
}

// Pyroscope files a whole profile under one kind, so totals and levels of one table do not mix either.
static bool is_exported(const struct pprof *pprof, size_t index) {
    return pprof->table->measures[index].kind == pprof->table->measures[pprof->request->measured.index].kind;
}

static void emit_sample(const struct call_path *path, void *context) {
    struct pprof *pprof = context;
    bool has_value = false;
    for (size_t i = 0; i < pprof->table->measure_count; i++)
        has_value |= is_exported(pprof, i) && path->figures[i].value;
    if (!has_value)
        return;
    struct message sample = {pprof->room, 0};
    if (path->key->type)
        put_number(&sample, SAMPLE_LOCATION, location_number(pprof, (struct place){path->key->type, 0}));
    for (size_t i = path->depth; i > 0; i--)
        put_number(&sample, SAMPLE_LOCATION, location_number(pprof, path->frames[i - 1]));
    for (size_t i = 0; i < pprof->table->measure_count; i++)
        if (is_exported(pprof, i))
            put_number(&sample, SAMPLE_VALUE, formats_divide(pprof->request, path->figures[i].value));
    put_label(pprof, &sample, "thread", path->key->thread);
    put_label(pprof, &sample, "process", path->key->process);
    emit(pprof, PROFILE_SAMPLE, sample);
}

static uint64_t joined_string_number(struct pprof *pprof, const char *first, const char *joint, const char *second) {
    char *text;
    cli_need_memory(asprintf(&text, "%s%s%s", first, joint, second) >= 0);
    const char *kept = interned_add(&pprof->made_names, text);
    free(text);
    cli_need_memory(kept);
    return string_number(pprof, kept);
}

static void emit_comment(const struct pprof *pprof, uint64_t string) {
    struct message comment = MESSAGE_OF(1);
    put_number(&comment, PROFILE_COMMENT, string);
    emit_fields(pprof, comment);
}

static void emit_type(struct pprof *pprof, unsigned field, const char *name, enum measure_unit unit) {
    uint64_t name_number = string_number(pprof, name);
    struct message type = MESSAGE_OF(3);
    put_pair(&type, field, name_number, string_number(pprof, measure_unit_names[unit]));
    emit_fields(pprof, type);
}

static void emit_types(struct pprof *pprof) {
    for (size_t i = 0; i < pprof->table->measure_count; i++) {
        const struct measure *measure = &pprof->table->measures[i];
        if (!is_exported(pprof, i))
            continue;
        emit_type(pprof, PROFILE_SAMPLE_TYPE, measure->pprof, measure->unit);
        if (measure->sampled)
            emit_comment(pprof, joined_string_number(pprof, measure->pprof, " ", "is estimated from samples."));
    }
}

// Go's heap profiles call theirs `space`. The values are already scaled, so it is 1 unless time was sampled.
static void emit_period(struct pprof *pprof) {
    const struct measure *main = &pprof->table->measures[pprof->table->main_measure];
    const struct table_fact *fact = measure_table_fact(pprof->table, CPU_FACT_PERIOD);
    emit_type(pprof, PROFILE_PERIOD_TYPE, main->unit == MEASURE_BYTES ? "space" : main->pprof, main->unit);
    struct message period = MESSAGE_OF(1);
    put_number(&period, PROFILE_PERIOD, fact && fact->value && fact->measure.unit == main->unit ? fact->value : 1);
    emit_fields(pprof, period);
}

static void emit_header(struct pprof *pprof, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    emit(pprof, PROFILE_STRING, (struct message){0});
    emit_types(pprof);
    emit_period(pprof);
    if (*estimates_note(snapshot).text && pprof->table == &measured_allocation)
        emit_comment(pprof, string_number(pprof, estimates_note(snapshot).text));
    if (pprof->request->heading)
        emit_comment(pprof, string_number(pprof, pprof->request->heading));
    struct message header = MESSAGE_OF(3);
    put_number(&header, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_number(pprof, pprof->table->measures[pprof->request->measured.index].pprof));
    put_number(&header, PROFILE_TIME, facts->start_ms * UNITS_MILLISECOND);
    put_number(&header, PROFILE_DURATION, facts->duration_ms * UNITS_MILLISECOND);
    emit_fields(pprof, header);
    // Tells pprof that there is no binary to look symbols up in.
    struct message mapping = MESSAGE_OF(3);
    put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
    put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    put_number(&mapping, MAPPING_HAS_LINES, true);
    emit(pprof, PROFILE_MAPPING, mapping);
}

void formats_write_pprof(FILE *out, const struct snapshot *snapshot, const struct export_request *request) {
    struct pprof pprof = {.out = out, .request = request, .table = measured_same(snapshot, request->measured).table};
    emit_header(&pprof, snapshot);
    pprof.room = calloc(CALL_PATHS_MAX_DEPTH + MEASURE_TABLE_MAX_MEASURES + OTHER_SAMPLE_FIELDS, MAX_FIELD_BYTES);
    cli_need_memory(pprof.room);
    call_paths_walk_table(snapshot, pprof.table, emit_sample, &pprof);
    free(pprof.room);
    interned_free(&pprof.made_names);
    TABLE_FREE(pprof.strings);
    TABLE_FREE(pprof.functions);
    TABLE_FREE(pprof.locations);
}
