// The one model behind every report, file and command: allocation by type, site, caller and thread, and a named
// table for each other source of data. runtime/model/measured.h reads them all in one way.
#ifndef JTALLY_RUNTIME_MODEL_SNAPSHOT_H
#define JTALLY_RUNTIME_MODEL_SNAPSHOT_H

#include "runtime/base/count_mode.h"
#include "runtime/model/measure_table.h"
#include "runtime/model/totals.h"

#define SNAPSHOT_ALLOCATION "allocation" // no other table can have this name
#define SNAPSHOT_FOLDED "<below threshold>"
#define SNAPSHOT_MAX_BUCKETS 1024

enum jit_verdict {
    JIT_NO_VERDICT,
    JIT_REMOVED,
    JIT_KEPT,
};

// Every string in a row, stack or list is interned: within one snapshot, equal names are equal pointers.
// Walk each table in order of insertion: for (struct row *row = snapshot->rows; row; row = row->hh.next).
struct row {
    struct row_key key;
    struct totals totals;
    double variance;     // of the bytes, if they are an estimate
    uint64_t *histogram; // array counts by length, or NULL
    uint32_t buckets;
    enum jit_verdict verdict; // set in place by whoever judges the samples
    double confidence;        // in the verdict, from 0 to 1
    const char *idiom;        // one of runtime/model/idiom.h, or NULL; set in place to a string that outlives the row
    UT_hash_handle hh;
};

struct stack_key {
    const char *type;
    const char *thread;         // NULL without +threads
    const char *process;        // set by merge only
    const struct place *frames; // leaf first, named as sites and callers are
    size_t depth;               // at most SNAPSHOT_MAX_FRAMES
};

struct stack {
    struct stack_key key;
    uint64_t samples;
    uint64_t weight; // the bytes that the samples stand for
    UT_hash_handle hh;
};

// Something that the counts leave out or, with no subject, a free-text note.
struct remark {
    const char *subject; // a class or method
    const char *text;    // the reason
    UT_hash_handle hh;
};

struct known_location {
    const char *method;
    UT_hash_handle hh;
};

struct histogram_bounds {
    const char *type; // NULL for every array type with no entry of its own
    uint32_t *bounds;
    size_t count;
    UT_hash_handle hh;
};

// One of the processes that a merged snapshot adds up.
struct process {
    const char *name;           // `PID@HOST`
    const char *file, *command; // the profile that was merged, and what the process ran; NULL when not known
    struct totals totals;
    UT_hash_handle hh;
};

// Set these in place. A string is NULL when not known, and must outlive the snapshot or come from snapshot_intern.
struct snapshot_facts {
    const char *version; // of jtally
    const char *jvm;     // the JVM's name and version
    const char *host;
    const char *command;   // the main class or jar, with its arguments
    const char *arguments; // the agent's options, as the report's `Arguments` line gives them
    const char *app;       // the packages that `app` named or chose, with commas between; NULL without the option
    const char *reason;    // why the dump was written, as runtime/model/dump_reason.h names it
    uint64_t pid;
    uint64_t start_ms;    // wall clock, since 1970
    uint64_t dump_ms;     // wall clock, since 1970
    uint64_t duration_ms; // the period that the totals cover
    uint64_t classes_transformed;
    uint64_t locations_registered;
    uint64_t transform_ms;
    uint64_t dumps;           // file dumps so far, this one included
    uint64_t attach_ms;       // the whole attach
    uint64_t attach_pause_ms; // the longest that the program stood still in it; 0 when not known
    uint64_t jvm_bytes;       // what the JVM says was allocated in the same period; 0 when not known
    uint64_t stack_interval;  // mean bytes between stack samples; 0 when none are taken
    enum count_mode count;    // of merged profiles, the least exact
    bool callers;
    bool attached;
    bool no_allocations; // none were counted, so having no rows does not mean zero
    bool objects_only;   // bytes were not recorded
    bool folded;         // read from a text report whose small rows were folded into summaries
};

// Read the tables freely; add to them only through the functions below.
struct snapshot {
    struct snapshot_facts facts;
    struct row *rows;
    struct stack *stacks;
    struct measure_table *tables; // in order of declaration
    struct remark *unknown_keys;  // what the file held that this version cannot read, each within its `subject`
    struct remark *uncounted;
    struct blind_spot *blind_spots; // runtime/model/blind_spots.h
    struct remark *notes;
    struct known_location *known;
    struct histogram_bounds *bounds;
    struct process *processes;
    struct process_fact *process_facts; // runtime/model/process_facts.h
    struct timeline *timeline;          // owned; may be NULL
    struct balance_sheet *balance;      // owned; NULL, or one for each process
    struct key_store store;
    // A text report's rows come from its type view, which holds no threads and folds other rows than its location view
    // does. These hold the same totals as its other views give them, each location standing as a site. Owned, or NULL.
    struct snapshot *by_location;
    struct snapshot *by_thread;
};

// Every function that allocates returns NULL or false when memory runs out, and none exits.
struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);

// The snapshot's own copy of `text`, with anything that is not UTF-8 replaced. NULL gives NULL.
const char *snapshot_intern(struct snapshot *snapshot, const char *text);

// Adds to the row with this key. The strings are copied. `histogram` holds array counts by length and may be NULL.
bool snapshot_add(struct snapshot *snapshot, const struct row_key *key, struct totals totals, const uint64_t *histogram,
                  size_t buckets);

// Adds a row of any snapshot, its verdict included.
bool snapshot_add_row(struct snapshot *snapshot, const struct row *row);

// These copy their arguments too. A repeated stack adds up; any other repeat changes nothing.
bool snapshot_add_stack(struct snapshot *snapshot, const struct stack_key *key, uint64_t samples, uint64_t weight);
bool snapshot_add_uncounted(struct snapshot *snapshot, const char *subject, const char *reason);
bool snapshot_add_note(struct snapshot *snapshot, const char *text);
bool snapshot_add_bounds(struct snapshot *snapshot, const char *type, const uint32_t *bounds, size_t count);
bool snapshot_add_process(struct snapshot *snapshot, const char *name, struct totals totals);
// For a process that has been added. NULL leaves a text as it is.
bool snapshot_describe_process(struct snapshot *snapshot, const char *name, const char *file, const char *command);

// `section` is NULL for a top-level key.
bool snapshot_add_unknown_key(struct snapshot *snapshot, const char *section, const char *key);

// The table of this name, made if need be, with these measures added to any that it has.
struct measure_table *snapshot_declare(struct snapshot *snapshot, const char *name, const struct measure *measures,
                                       size_t count);

// The declared table of this name, or NULL.
struct measure_table *snapshot_table(const struct snapshot *snapshot, const char *name);

// A method that holds an allocation site or a library call, run or not. It lets a budget tell a true zero from a typo,
// so only a profile file needs it.
bool snapshot_add_known(struct snapshot *snapshot, const char *method);

// The row with this key, whose strings may come from anywhere, or NULL.
struct row *snapshot_find(const struct snapshot *snapshot, const struct row_key *key);

struct totals snapshot_totals(const struct snapshot *snapshot);

// The place that the location view charges: the caller, or else the site.
struct place snapshot_location(const struct row_key *key);

bool snapshot_is_array(const char *type);

// Adds each table of `from` to the table of the same name in `into`. `earlier` is NULL, or the snapshot to subtract.
bool snapshot_copy_tables(struct snapshot *into, const struct snapshot *from, const struct snapshot *earlier,
                          bool (*visit)(struct table_key *key, void *context), void *context);

// Copies the facts, remarks, blind spots, known locations, histogram bounds and balance sheets.
bool snapshot_copy_header(struct snapshot *into, const struct snapshot *from);

// What happened after `earlier`, never below zero: the rows and facts of a LAST section, and the tables.
struct snapshot *snapshot_subtract(const struct snapshot *now, const struct snapshot *earlier);

// Adds `from` to `into`. With `by_process`, rows and stacks that name no process get the name `process`; without it,
// they all lose theirs, and only the list of processes keeps their totals apart.
bool snapshot_merge(struct snapshot *into, const struct snapshot *from, const char *process, bool by_process);

// A copy with only the rows that `keep` accepts, and their stacks. It has no timeline, and no JVM figure or balance
// sheet if any row was left out. A row or point of a table is offered as a row that has only its key.
struct snapshot *snapshot_filter(const struct snapshot *snapshot, bool (*keep)(const struct row *row, void *context),
                                 void *context);

#endif
