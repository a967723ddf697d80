#include "runtime/sampling/division.h"

#include "runtime/base/packages.h"
#include "runtime/base/tables.h"
#include "runtime/model/estimates.h"
#include "runtime/model/line_parts.h"
#include "runtime/model/metered.h"

#include <math.h>

// A chain of appends is metered on its first line, and may allocate this many lines further down.
#define LONGEST_CHAIN 32

// Hashed as bytes, so it has no padding. Its names are those of the snapshot that is being divided.
struct line_key {
    const char *method, *thread;
    uint64_t line;
};

struct metered_call {
    struct row *row; // no longer in the snapshot
    struct metered_call *next;
};

// What is known of one line, or of the work outside the application.
struct line_total {
    struct line_key key;
    struct metered_call *calls;
    struct apportioning shares;
    double variance; // of all its samples
    UT_hash_handle hh;
};

struct division {
    struct snapshot *into;
    struct line_total *lines;
    struct snapshot *counted; // a row for each type that probes count on a line
};

static bool is_outside(const struct row_key *key) {
    return !key->caller.method && strcmp(key->site.method, METERED_OUTSIDE) == 0;
}

static struct line_total *find_line(const struct division *division, struct place place, const char *thread) {
    struct row_key wanted = {.site = place, .thread = thread}, own;
    struct line_total *line = NULL;
    if (!row_key_find(&division->into->store, &wanted, &own))
        return NULL;
    struct line_key key = {own.site.method, own.thread, place.line};
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, division->lines, &key, sizeof key, line);
    return line;
}

static bool take_metered_row(struct division *division, struct row *row) {
    struct place place = snapshot_location(&row->key);
    struct line_total *line = find_line(division, place, row->key.thread);
    if (!line && (line = calloc(1, sizeof *line))) {
        line->key = (struct line_key){place.method, row->key.thread, place.line};
        TABLE_ADD(division->lines, &line->key, sizeof line->key, line);
    }
    struct metered_call *call = line ? malloc(sizeof *call) : NULL;
    if (!call)
        return false;
    HASH_DEL(division->into->rows, row); // NOLINT(clang-analyzer-unix.Malloc)
    *call = (struct metered_call){row, line->calls};
    line->calls = call;
    line->shares.whole = snapshot_sum(line->shares.whole, row->totals.bytes);
    return true;
}

static struct row_key counted_key(const struct row_key *key, bool at_call) {
    return (struct row_key){.type = key->type, .site = snapshot_location(key), .library = at_call};
}

static bool sort_rows(struct division *division) {
    bool whole = true;
    for (struct row *row = division->into->rows, *next; whole && row; row = next) {
        next = row->hh.next;
        struct row_key key = counted_key(&row->key, row->key.library);
        if (!row->key.estimated)
            whole = row_is_metered(&row->key) ? take_metered_row(division, row)
                                              : snapshot_add(division->counted, &key, row->totals, NULL, 0);
    }
    return whole;
}

// A box or a clone is counted at its call, and its sample may or may not show the library's frame.
static bool was_counted(const struct division *division, const struct row_key *sample) {
    struct row_key at_site = counted_key(sample, false), at_call = counted_key(sample, true);
    return snapshot_find(division->counted, &at_call) ||
           (!sample->library && snapshot_find(division->counted, &at_site));
}

static bool has_application_frame(const struct row_key *sample) {
    return !sample->library || (sample->caller.method && !packages_is_library_label(sample->caller.method));
}

// NULL for a sample that is part of no metered row.
static struct line_total *line_of_sample(const struct division *division, const struct row_key *sample) {
    static const char builder[] = "java.lang.StringBu";
    if (!has_application_frame(sample))
        return find_line(division, (struct place){METERED_OUTSIDE, 0}, sample->thread);
    if (was_counted(division, sample))
        return NULL;
    struct place place = snapshot_location(sample);
    struct line_total *line = find_line(division, place, sample->thread);
    bool in_chain = sample->via && strncmp(sample->via, builder, strlen(builder)) == 0;
    for (int above = 0; !line && in_chain && above < LONGEST_CHAIN && place.line > 1; above++) {
        place.line--;
        line = find_line(division, place, sample->thread);
    }
    return line;
}

static const char *simple_name(const char *method) {
    const char *dot = strrchr(method, '.');
    return dot ? dot + 1 : method;
}

// A sample shows the method that ran, such as ArrayList.add, where rows give the one that was called, List.add.
static const struct row_key *call_of_sample(const struct line_total *line, const struct row_key *sample) {
    for (const struct metered_call *call = line->calls; call && sample->via; call = call->next)
        if (strcmp(simple_name(call->row->key.site.method), simple_name(sample->via)) == 0)
            return &call->row->key;
    return line->calls->next ? NULL : &line->calls->row->key;
}

// Chance in the other samples moves the scale, and so this part too. `variance` is that of them all.
static struct row next_part(struct apportioning *shares, double variance, const struct row *sample) {
    double scale = (double)shares->whole / (double)shares->all_weight;
    struct row part = {.key = sample->key, .totals = line_parts_next(shares, sample->totals)};
    double share = (double)sample->totals.bytes / (double)shares->all_weight;
    double unscaled = sample->variance + share * share * fmax(0, variance - sample->variance);
    // No part can be wrong by more than the whole.
    part.variance = fmin(unscaled * scale * scale, measure_variance_of_margin(shares->whole));
    return part;
}

static bool add_part(struct division *division, struct line_total *line, const struct row *sample) {
    struct row part = next_part(&line->shares, line->variance, sample);
    if (!is_outside(&line->calls->row->key)) {
        const struct row_key *call = call_of_sample(line, &sample->key);
        struct place place = {line->key.method, (uint32_t)line->key.line};
        part.key.divided = true;
        if (part.key.caller.method) {
            part.key.caller = place;
            part.key.via = call ? call->via : part.key.via;
        }
    }
    return !part.totals.bytes || snapshot_add_row(division->into, &part);
}

// They are marked as parts already, because a later dump may divide them.
static bool put_back_unsampled(struct division *division, const struct line_total *line) {
    bool whole = true;
    for (const struct metered_call *call = line->calls; whole && call; call = call->next) {
        struct row row = *call->row;
        row.key.estimated = true;
        row.key.divided = !is_outside(&row.key);
        whole = snapshot_add_row(division->into, &row);
    }
    return whole;
}

static void free_division(struct division *division) {
    for (struct line_total *line = division->lines; line; line = line->hh.next) {
        for (struct metered_call *call = line->calls, *next; call; call = next) {
            next = call->next;
            free(call->row);
            free(call);
        }
    }
    TABLE_FREE(division->lines);
    snapshot_free(division->counted);
}

bool division_of_lines(const struct snapshot *sampled, struct snapshot *into) {
    struct division division = {.into = into, .counted = snapshot_new()};
    bool whole = division.counted && sort_rows(&division);
    for (const struct row *sample = sampled->rows; whole && sample; sample = sample->hh.next) {
        struct line_total *line = line_of_sample(&division, &sample->key);
        if (line) {
            line->shares.all_weight = snapshot_sum(line->shares.all_weight, sample->totals.bytes);
            line->variance += sample->variance;
        }
    }
    for (const struct row *sample = sampled->rows; whole && sample; sample = sample->hh.next) {
        struct line_total *line = line_of_sample(&division, &sample->key);
        whole = !line || !line->shares.all_weight || add_part(&division, line, sample);
    }
    for (const struct line_total *line = division.lines; whole && line; line = line->hh.next)
        whole = line->shares.all_weight || put_back_unsampled(&division, line);
    free_division(&division);
    return whole;
}

bool division_of_total(const struct snapshot *sampled, struct snapshot *into) {
    struct figure all = estimates_of(sampled).bytes;
    uint64_t weight = all.value;
    struct apportioning shares = {.whole = into->facts.jvm_bytes ? into->facts.jvm_bytes : weight,
                                  .all_weight = weight};
    struct row_key unsampled = {.type = METERED_TYPE, .site.method = METERED_UNSAMPLED, .estimated = true};
    if (!weight)
        return !shares.whole || snapshot_add(into, &unsampled, (struct totals){0, shares.whole}, NULL, 0);
    bool whole = true;
    for (const struct row *sample = sampled->rows; whole && sample; sample = sample->hh.next) {
        struct row part = next_part(&shares, all.variance, sample);
        whole = !part.totals.bytes || snapshot_add_row(into, &part);
    }
    return whole;
}
