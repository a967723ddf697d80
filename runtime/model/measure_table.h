// A named table of rows that hold a figure for each of the table's measures. Everything that reads, writes, filters,
// merges or exports a table works from its declaration, so a collector only has to fill one in:
//
//     static const struct measure measures[] = {
//         {.name = "waits", .title = "Time spent waiting", .unit = MEASURE_NANOSECONDS, .sampled = true},
//     };
//     struct measure_table *table = snapshot_declare(snapshot, "locks", measures, 1);
//     measure_table_add(table, &(struct table_key){.row = key, .frames = frames, .depth = depth}, &figure);
//
// Every function copies the strings and frames that it is given, and returns NULL or false when memory runs out.
#ifndef JTALLY_RUNTIME_MODEL_MEASURE_TABLE_H
#define JTALLY_RUNTIME_MODEL_MEASURE_TABLE_H

#include "runtime/model/measure.h"
#include "runtime/model/row_key.h"

#include <uthash.h>

#define MEASURE_TABLE_MAX_MEASURES 32

struct table_key {
    struct row_key row;         // charged to its caller or, with none, to its site
    const struct place *frames; // optional: the whole stack, leaf first, with the site and the caller in it
    size_t depth;
    // Both 0, except in a point of the timeline: microseconds since 1970. A gauge's point is its level at `end_us`.
    uint64_t start_us, end_us;
};

struct table_row {
    struct table_key key;
    struct figure *figures;           // one for each measure
    struct distribution distribution; // added to in place, if the table declares one
    UT_hash_handle hh;
};

// Something that is true of the whole table, such as the number of failed samples. Reports show it under its title.
struct table_fact {
    struct measure measure;
    uint64_t value;
    const char *text; // if not NULL, it stands in place of the value; a merge lists the different ones
    UT_hash_handle hh;
};

// Read it freely. Walk a list in order of insertion: for (struct table_row *row = table->rows; row; row =
// row->hh.next).
struct measure_table {
    const char *name;
    struct measure measures[MEASURE_TABLE_MAX_MEASURES]; // in which `title` and `pprof` are never NULL
    size_t measure_count;
    size_t main_measure;         // the one that stands for the table where only one is shown
    bool paired;                 // it has two measures, which are shown side by side
    struct measure distribution; // what the values of the rows' distributions are; no name if they have none
    struct table_row *rows;
    struct table_row *points; // the same measures over time; not part of any total. The collector bounds their number.
    struct table_fact *facts;
    struct key_store *store;
    struct measure_table *next;
};

// For snapshot_declare and snapshot_free.
struct measure_table *measure_table_new(struct key_store *store, const char *name);
void measure_table_free(struct measure_table *table);

// Adds a measure unless the table has one of that name. False too if there would be too many.
bool measure_table_declare(struct measure_table *table, const struct measure *measure);
bool measure_table_declare_distribution(struct measure_table *table, const struct measure *values);

// The position of the measure with this name, or -1.
int measure_table_index(const struct measure_table *table, const char *name);

// Adds a figure for each measure to the row with this key or, if the key has a time, to that point.
struct table_row *measure_table_add(struct measure_table *table, const struct table_key *key,
                                    const struct figure *figures);

// A fact that is given again combines as in a merge. `text` is NULL for a number.
bool measure_table_add_fact(struct measure_table *table, const struct measure *measure, uint64_t value,
                            const char *text);
const struct table_fact *measure_table_fact(const struct measure_table *table, const char *name);

// How measure_table_copy changes what it copies. All zero changes nothing.
struct table_copying {
    // Returns false to leave a row or point out. It may change the key.
    bool (*visit)(struct table_key *key, void *context);
    void *context;
    const struct measure_table *earlier; // the same table in an earlier snapshot, whose counters are subtracted
    uint64_t since_us;                   // points from before this are left out
};

// Adds the declarations, facts, rows and points of `from` to `into`, matching measures by name.
bool measure_table_copy(struct measure_table *into, const struct measure_table *from, const struct table_copying *how);

#endif
