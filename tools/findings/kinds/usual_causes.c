// Adds up, line by line, the rows that point to one of the usual causes, and names those that matter.
#include "tools/base/entries.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/kinds/advice.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_REGROWTHS = 16,
    FIRST_LIST_BYTES = 96,      // the ten slots that an ArrayList makes on first use, at the widest
    MOST_BACKTRACE_PARTS = 200, // the JVM makes six arrays for every 32 frames, up to 1,024 frames
};

struct suspect_key {
    const char *method;
    const char *via; // if the cause lies inside that call, and otherwise NULL
    uint32_t line;
    uint32_t cause;
};

struct suspect {
    struct suspect_key key;
    struct totals at_stake;
    uint64_t times;
    const struct row *main_event;
    uint64_t backtrace_parts;
    const struct row *main_part; // an estimate, which stands in for the object where no sample caught that
    struct totals sampled;       // inside a library: what stacks show under the method that builds the object
    struct work_part *workers;   // the library's lines that ask for it
    UT_hash_handle hh;
};

// What is known of a method or a class. The key is a prefix of an interned name.
struct scope {
    uint64_t hash_maps;       // made in it
    struct totals backtraces; // charged to a class's constructors
    uint64_t instances;       // of a class with such backtraces
    bool has_constructor_backtraces;
    UT_hash_handle hh;
};

struct inquiry {
    struct recogniser *recogniser;
    struct adviser *adviser;
    struct suspect *suspects;
    struct scope *scopes;
    struct scope inherited;
};

static bool is_named_exception(const char *type) {
    size_t length = strlen(type), suffix = strlen("Exception");
    return length >= suffix && strcmp(type + length - suffix, "Exception") == 0;
}

static size_t class_length(const char *method) {
    const char *dot = strrchr(method, '.');
    return dot ? (size_t)(dot - method) : 0;
}

static struct scope *find_scope(const struct inquiry *inquiry, const char *name, size_t length) {
    struct scope *scope;
    HASH_FIND(hh, inquiry->scopes, name, (unsigned)length, scope);
    return scope;
}

static struct scope *scope_of(struct inquiry *inquiry, const char *name, size_t length) {
    struct scope *scope = find_scope(inquiry, name, length);
    if (!scope) {
        scope = calloc(1, sizeof *scope);
        cli_need_memory(scope);
        TABLE_ADD(inquiry->scopes, name, (unsigned)length, scope);
        cli_need_memory(scope);
    }
    return scope;
}

// An exception's backtrace is made through another call than the exception, so those are not told apart by theirs.
static struct suspect_key key_of(const struct inquiry *inquiry, const struct row_key *row, enum cause cause) {
    struct place location = snapshot_location(row);
    bool direct = cause == CAUSE_EXCEPTION || adviser_is_direct(inquiry->adviser, cause, row->via);
    return (struct suspect_key){location.method, direct ? NULL : row->via, location.line, cause};
}

static struct suspect *charge(struct inquiry *inquiry, const struct row *row, enum cause cause, bool event) {
    struct suspect_key key = key_of(inquiry, &row->key, cause);
    struct suspect *suspect = ENTRY_FOR(inquiry->suspects, key, key, sizeof key);
    if (row->verdict != JIT_REMOVED)
        totals_add(&suspect->at_stake, row->totals);
    if (event) {
        suspect->times += row->totals.objects;
        if (!suspect->main_event || row->totals.objects > suspect->main_event->totals.objects)
            suspect->main_event = row;
    } else if (row->key.estimated && cause != CAUSE_EXCEPTION) {
        suspect->main_part = row;
    }
    return suspect;
}

// The caller of an exception's backtrace is its own constructor, when its class is the user's. The line to change is
// the one that says `new`, so those bytes are first gathered by class, and then shared among the instances.
static bool gather_backtrace(struct inquiry *inquiry, const struct row *row) {
    const char *method = snapshot_location(&row->key).method;
    size_t length = class_length(method);
    bool constructor = strncmp(method + length, ".<init>", strlen(".<init>")) == 0;
    if (constructor) {
        struct scope *class = scope_of(inquiry, method, length);
        totals_add(&class->backtraces, row->totals);
        class->has_constructor_backtraces = true;
    }
    return constructor;
}

static void count_hash_maps(struct inquiry *inquiry, const struct row *row) {
    const char *method = snapshot_location(&row->key).method;
    scope_of(inquiry, method, strlen(method))->hash_maps += row->totals.objects;
    scope_of(inquiry, method, class_length(method))->hash_maps += row->totals.objects;
    scope_of(inquiry, "", 0)->hash_maps += row->totals.objects;
}

static void examine_rows(struct inquiry *inquiry, const struct row *rows) {
    for (const struct row *row = rows; row; row = row->hh.next) {
        struct recognition meaning = recognise_row(inquiry->recogniser, &row->key);
        // The builder that a compiler makes for += cannot be given a size.
        if (meaning.cause == CAUSE_REGROWN_ARRAY && row->idiom)
            continue;
        if (meaning.role == ROLE_HASH_OWNER)
            count_hash_maps(inquiry, row);
        else if (meaning.role == ROLE_BACKTRACE && !gather_backtrace(inquiry, row))
            charge(inquiry, row, meaning.cause, false)->backtrace_parts += row->totals.objects;
        else if (meaning.role == ROLE_EVENT || meaning.role == ROLE_PART)
            charge(inquiry, row, meaning.cause, meaning.role == ROLE_EVENT);
    }
}

static struct totals part_of(struct totals whole, double share) {
    return share >= 1
               ? whole
               : (struct totals){(uint64_t)(share * (double)whole.objects), (uint64_t)(share * (double)whole.bytes)};
}

// A superclass's constructor gathers its subclasses' backtraces too. What its own instances cannot explain goes to
// `inherited`, the scope that stands for the user's other exception classes.
static struct scope *backtrace_source(struct inquiry *inquiry, const struct row *row) {
    struct scope *class = find_scope(inquiry, row->key.type, strlen(row->key.type));
    if (class && class->has_constructor_backtraces)
        return class;
    bool may_inherit = !row->key.library && strncmp(row->key.type, "java", 4) != 0 && is_named_exception(row->key.type);
    return may_inherit ? &inquiry->inherited : NULL;
}

static void share_backtraces(struct inquiry *inquiry, const struct row *rows) {
    for (const struct row *row = rows; row; row = row->hh.next) {
        struct scope *source = backtrace_source(inquiry, row);
        if (source)
            source->instances += row->totals.objects;
    }
    for (struct scope *class = inquiry->scopes; class; class = class->hh.next) {
        double explained = (double)class->instances * MOST_BACKTRACE_PARTS / ((double)class->backtraces.objects + 1);
        struct totals own = part_of(class->backtraces, explained);
        totals_add(&inquiry->inherited.backtraces, totals_less(class->backtraces, own));
        class->backtraces = own;
    }
    for (const struct row *row = rows; row; row = row->hh.next) {
        const struct scope *source = backtrace_source(inquiry, row);
        if (!source || !source->instances)
            continue;
        double share = (double)row->totals.objects / (double)source->instances;
        struct row part = {.key = row->key, .totals = part_of(source->backtraces, share)};
        charge(inquiry, &part, CAUSE_EXCEPTION, false)->backtrace_parts += part.totals.objects;
        if (recognise_row(inquiry->recogniser, &row->key).cause != CAUSE_EXCEPTION)
            charge(inquiry, row, CAUSE_EXCEPTION, true);
    }
}

// The maps that a line fills are taken to be those made nearest to it: in its method, its class, or anywhere.
static uint64_t nearby_hash_maps(const struct inquiry *inquiry, const char *method) {
    const size_t lengths[] = {strlen(method), class_length(method), 0};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const struct scope *scope = find_scope(inquiry, method, lengths[i]);
        if (scope && scope->hash_maps)
            return scope->hash_maps;
    }
    return 0;
}

static bool is_guilty(const struct inquiry *inquiry, const struct suspect *suspect) {
    const char *type = suspect->main_event->key.type;
    switch (suspect->key.cause) {
    case CAUSE_REGROWN_ARRAY:
        return suspect->times >= LEAST_REGROWTHS &&
               (strcmp(type, "java.lang.Object[]") != 0 || suspect->at_stake.bytes / suspect->times > FIRST_LIST_BYTES);
    case CAUSE_REGROWN_TABLE:
        return suspect->times >= LEAST_REGROWTHS &&
               suspect->times / 2 >= nearby_hash_maps(inquiry, suspect->key.method);
    case CAUSE_EXCEPTION: // a class can be called ParseError and be no Throwable
        return suspect->times >= CAUSE_LEAST_TIMES &&
               (suspect->backtrace_parts >= suspect->times / 2 || is_named_exception(type));
    default:
        return suspect->times >= CAUSE_LEAST_TIMES;
    }
}

static struct suspect *find_suspect(const struct inquiry *inquiry, const struct row_key *row, enum cause cause) {
    struct suspect *suspect = NULL;
    if (cause != CAUSE_COUNT) {
        struct suspect_key key = key_of(inquiry, row, cause);
        HASH_FIND(hh, inquiry->suspects, &key, sizeof key, suspect);
    }
    return suspect;
}

// A row names only the call that the line makes. Stacks show who builds the object inside it, and all that goes with
// it.
static void look_inside(const struct call_path *path, void *context) {
    struct inquiry *inquiry = context;
    if (!path->key->via || path->row->verdict == JIT_REMOVED || library_work_is_loading(path))
        return;
    enum cause cause = CAUSE_COUNT;
    for (size_t i = library_work_start(path); i < path->depth && cause == CAUSE_COUNT; i++)
        cause = recognise_builder(inquiry->recogniser, path->frames[i].method);
    struct suspect *suspect = find_suspect(inquiry, path->key, cause);
    if (suspect)
        totals_add(&suspect->sampled, path->totals);
    struct recognition meaning = recognise_row(inquiry->recogniser, path->key);
    if (!suspect && meaning.role == ROLE_EVENT)
        suspect = find_suspect(inquiry, path->key, meaning.cause);
    if (suspect)
        line_work_add_part(&suspect->workers, library_work_frame(path), path->totals);
}

// A format of dates or messages holds one of numbers, which is no finding of its own.
static bool is_part_of_another(const struct inquiry *inquiry, const struct suspect *suspect) {
    if (suspect->key.cause != CAUSE_NUMBER_FORMAT || !suspect->key.via || !suspect->main_event)
        return false;
    const struct suspect *date = find_suspect(inquiry, &suspect->main_event->key, CAUSE_DATE_FORMAT);
    const struct suspect *message = find_suspect(inquiry, &suspect->main_event->key, CAUSE_MESSAGE_FORMAT);
    return (date && date->times >= suspect->times / 2) || (message && message->times >= suspect->times / 2);
}

static bool is_rough(const struct row *row) {
    return row->key.estimated && MEASURE_DEVIATIONS * sqrt(row->variance) > (double)row->totals.bytes;
}

static void name_suspect(struct findings *findings, const struct inquiry *inquiry, const struct suspect *suspect) {
    const struct row_key *event = suspect->main_event ? &suspect->main_event->key : NULL;
    struct finding cause = {
        .location = {suspect->key.method, suspect->key.line},
        .totals = suspect->at_stake,
        .via = (event ? event : &suspect->main_part->key)->via,
        .times = suspect->times,
        .times_estimated = event && event->estimated,
        .may_be_copies = event && suspect->key.cause == CAUSE_REGROWN_ARRAY && !suspect->key.via &&
                         strcmp(event->type, "java.lang.Object[]") == 0,
    };
    if (suspect->key.via && suspect->sampled.bytes > cause.totals.bytes) {
        cause.totals = suspect->sampled;
        cause.estimated = true;
    }
    if (!cause_matters(findings, &cause) ||
        !(event ? is_guilty(inquiry, suspect) : suspect->sampled.bytes >= CAUSE_LEAST_SAMPLED))
        return;
    // A few samples of a small object say little of how often it was built.
    if (event && suspect->sampled.bytes && is_rough(suspect->main_event))
        cause.times = 0;
    if (suspect->workers && !adviser_is_direct(inquiry->adviser, suspect->key.cause, cause.via))
        cause.inside = line_work_largest(suspect->workers)->name;
    adviser_advise(inquiry->adviser, findings, suspect->key.cause, event, &cause);
    cause_add(findings, cause);
}

void usual_causes_find(struct findings *findings) {
    struct inquiry inquiry = {.recogniser = recogniser_new(), .adviser = adviser_new()};
    examine_rows(&inquiry, findings->snapshot->rows);
    share_backtraces(&inquiry, findings->snapshot->rows);
    call_paths_walk(findings->snapshot, look_inside, &inquiry);
    for (struct suspect *suspect = inquiry.suspects; suspect; suspect = suspect->hh.next) {
        if ((suspect->main_event || suspect->main_part) && !is_part_of_another(&inquiry, suspect))
            name_suspect(findings, &inquiry, suspect);
        TABLE_FREE(suspect->workers);
    }
    TABLE_FREE(inquiry.suspects);
    TABLE_FREE(inquiry.scopes);
    adviser_free(inquiry.adviser);
    recogniser_free(inquiry.recogniser);
}
