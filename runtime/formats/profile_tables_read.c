#include "runtime/formats/profile_tables.h"

#define MAX_TABLES 256
#define MAX_FACTS 256
#define MEASURE_KEYS "name title unit kind sampled pprof"

// The position of the member's value among `names`. One that is absent is the first.
static int read_choice(struct profile_reader *reader, json_object *entry, const char *key, const char *const *names) {
    const char *name = profile_optional_text(reader, entry, key);
    for (int i = 0; names[i]; i++) {
        if (!name || strcmp(name, names[i]) == 0)
            return i;
    }
    profile_refuse(reader, key, "has a value that this jtally does not know");
    return 0;
}

static struct measure read_measure(struct profile_reader *reader, json_object *entry, const char *known_keys) {
    struct measure measure = {.name = profile_text(reader, entry, "name")};
    measure.title = profile_optional_text(reader, entry, "title");
    measure.pprof = profile_optional_text(reader, entry, "pprof");
    measure.unit = (enum measure_unit)read_choice(reader, entry, "unit", measure_unit_names);
    measure.kind = (enum measure_kind)read_choice(reader, entry, "kind", measure_kind_names);
    measure.sampled = profile_flag(reader, entry, "sampled");
    profile_note_unknown(reader, entry, known_keys);
    return measure;
}

static void read_measures(struct profile_reader *reader, struct measure_table *table, json_object *entry) {
    json_object *list;
    size_t count = profile_list(reader, entry, "measures", MEASURE_TABLE_MAX_MEASURES, &list);
    if (!count)
        profile_refuse(reader, "measures", "needs at least one measure");
    for (size_t i = 0; i < count && !reader->failed; i++) {
        struct measure measure = read_measure(reader, json_object_array_get_idx(list, i), MEASURE_KEYS);
        profile_stored(reader, measure_table_declare(table, &measure));
        if (table->measure_count != i + 1)
            profile_refuse(reader, "measures", "has two measures of one name");
    }
}

static void read_facts(struct profile_reader *reader, struct measure_table *table, json_object *entry) {
    json_object *list;
    size_t count = profile_list(reader, entry, "facts", MAX_FACTS, &list);
    for (size_t i = 0; i < count && !reader->failed; i++) {
        json_object *fact = json_object_array_get_idx(list, i);
        struct measure measure = read_measure(reader, fact, MEASURE_KEYS " value text");
        uint64_t value = profile_number(reader, fact, "value", UINT64_MAX);
        const char *text = profile_optional_text(reader, fact, "text");
        profile_stored(reader, measure_table_add_fact(table, &measure, value, text));
    }
}

static size_t table_count(const struct snapshot *snapshot) {
    size_t count = 0;
    for (const struct measure_table *table = snapshot->tables; table; table = table->next)
        count++;
    return count;
}

void profile_tables_read_declaration(struct profile_reader *reader, json_object *entry) {
    const char *name = profile_text(reader, entry, "name");
    size_t before = table_count(reader->snapshot);
    if (before == MAX_TABLES)
        profile_refuse(reader, NULL, "is over the limit of 256 tables");
    struct measure_table *table = snapshot_declare(reader->snapshot, name, NULL, 0);
    profile_stored(reader, table != NULL);
    if (table_count(reader->snapshot) == before || strcmp(name, SNAPSHOT_ALLOCATION) == 0)
        profile_refuse(reader, "name", "is that of another table");
    if (!table || reader->failed)
        return;
    read_measures(reader, table, entry);
    read_facts(reader, table, entry);
    json_object *distribution = profile_member(reader, entry, "distribution");
    if (distribution) {
        struct measure values = read_measure(reader, distribution, MEASURE_KEYS);
        profile_stored(reader, measure_table_declare_distribution(table, &values));
    }
}

// Fills reader->numbers with a number for each of the table's measures.
static void read_by_measure(struct profile_reader *reader, const struct measure_table *table, json_object *entry,
                            const char *key) {
    memset(reader->numbers, 0, table->measure_count * sizeof *reader->numbers);
    json_object *numbers = profile_member(reader, entry, key);
    if (numbers && !json_object_is_type(numbers, json_type_object))
        profile_refuse(reader, key, "needs a JSON object");
    if (!numbers || reader->failed)
        return;
    json_object_iter member;
    json_object_object_foreachC(numbers, member) {
        int index = measure_table_index(table, member.key);
        if (index < 0)
            profile_refuse(reader, key, "names a measure that its table does not declare");
        else
            reader->numbers[index] = profile_as_number(reader, key, member.val, UINT64_MAX);
    }
}

static void read_distribution(struct profile_reader *reader, struct distribution *sum, json_object *entry) {
    json_object *list;
    struct distribution own = {0};
    size_t count = profile_list(reader, entry, "distribution", MEASURE_MAX_BUCKETS, &list);
    for (size_t i = 0; i < count && !reader->failed; i++) {
        json_object *pair = json_object_array_get_idx(list, i);
        if (!json_object_is_type(pair, json_type_array) || json_object_array_length(pair) != 2) {
            profile_refuse(reader, "distribution", "needs pairs of a value and a count");
            break;
        }
        uint64_t value = profile_as_number(reader, "distribution", json_object_array_get_idx(pair, 0), UINT64_MAX);
        uint64_t events = profile_as_number(reader, "distribution", json_object_array_get_idx(pair, 1), UINT64_MAX);
        profile_stored(reader, distribution_add(&own, value, events));
    }
    if (profile_member(reader, entry, "maximum"))
        own.maximum = profile_number(reader, entry, "maximum", UINT64_MAX);
    profile_stored(reader, distribution_add_all(sum, &own, NULL));
    free(own.buckets);
}

void profile_tables_read_row(struct profile_reader *reader, json_object *entry) {
    struct measure_table *table = snapshot_table(reader->snapshot, profile_text(reader, entry, "table"));
    if (!table) {
        profile_refuse(reader, "table", "names no table of \"tables\"");
        return;
    }
    struct table_key key = {.row = profile_row_key(reader, entry), .frames = reader->stack};
    key.depth = profile_stack(reader, entry);
    key.end_us = profile_number(reader, entry, "end_us", INT64_MAX);
    key.start_us = profile_number(reader, entry, "start_us", key.end_us + 1);
    struct figure figures[MEASURE_TABLE_MAX_MEASURES];
    read_by_measure(reader, table, entry, "values");
    for (size_t i = 0; i < table->measure_count; i++)
        figures[i].value = reader->numbers[i];
    read_by_measure(reader, table, entry, "margins");
    for (size_t i = 0; i < table->measure_count; i++)
        figures[i].variance = measure_variance_of_margin(reader->numbers[i]);
    struct table_row *row = reader->failed ? NULL : measure_table_add(table, &key, figures);
    profile_stored(reader, row != NULL);
    if (row)
        read_distribution(reader, &row->distribution, entry);
}
