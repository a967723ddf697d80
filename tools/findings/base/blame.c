#include "tools/findings/base/blame.h"

#include "runtime/base/interned.h"
#include "runtime/base/packages.h"
#include "runtime/model/timeline.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/entries.h"

#include <math.h>
#include <string.h>

struct tally {
    double objects, bytes, discount;
};

struct blamed_frame {
    struct place place;
    bool excluded;
    double bytes;             // of an excluded location, in the whole run
    struct blame_link *heirs; // of an excluded location
    double counted, removed;  // bytes in the whole run, if the JIT removed any
    struct tally estimated;   // in the whole run
    struct blamed_frame *next_estimated;
    struct tally tally;
    bool tallied;
    struct blamed_frame *next_tallied;
    bool stack_wanted;
    struct place *stack;
    size_t depth;
    double stack_bytes;
    UT_hash_handle hh;
};

// The bytes that go from a frame to an heir, or through one of its stacks.
struct blame_link {
    struct link_key {
        const struct blamed_frame *from;
        uint64_t to; // the heir's address, or a hash of the stack
    } key;
    struct blamed_frame *heir;
    double bytes;
    struct blame_link *next;
    UT_hash_handle hh;
};

struct blame {
    const struct snapshot *snapshot;
    const struct pattern *exclude;
    struct blamed_frame *frames;
    struct blame_link *inheritances, *stacks;
    struct blamed_frame *tallied, *estimated;
    uint64_t unclaimed;
    struct blamed_frame *by_name_number[TIMELINE_MAX_NAMES];
};

static struct blamed_frame *find_frame(const struct blame *blame, struct place place) {
    struct blamed_frame *frame;
    HASH_FIND(hh, blame->frames, &place, SNAPSHOT_PLACE_BYTES, frame);
    return frame;
}

static struct blamed_frame *frame_of(struct blame *blame, struct place place) {
    struct blamed_frame *frame = find_frame(blame, place);
    if (!frame) {
        frame = calloc(1, sizeof *frame);
        cli_need_memory(frame);
        frame->place = place;
        frame->excluded = blame->exclude && pattern_search(blame->exclude, place.method);
        TABLE_ADD(blame->frames, &frame->place, SNAPSHOT_PLACE_BYTES, frame);
        cli_need_memory(frame);
    }
    return frame;
}

static struct blame_link *add_to_link(struct blame_link **table, struct link_key key, uint64_t bytes) {
    struct blame_link *link = ENTRY_FOR(*table, key, key, sizeof key);
    link->bytes += (double)bytes;
    return link;
}

// The first frame of a path, from its location up, that is not excluded.
static struct blamed_frame *heir_in(struct blame *blame, const struct call_path *path) {
    const char *method = snapshot_location(&path->row->key).method;
    size_t left = path->depth;
    while (left > 0 && path->frames[left - 1].method != method)
        left--;
    while (left > 0) {
        struct blamed_frame *frame = frame_of(blame, path->frames[--left]);
        if (!frame->excluded)
            return frame;
    }
    return NULL;
}

static void pass_up(const struct call_path *path, void *context) {
    struct blame *blame = context;
    struct blamed_frame *location = frame_of(blame, snapshot_location(&path->row->key));
    if (!location->excluded || path->totals.bytes == 0)
        return;
    location->bytes += (double)path->totals.bytes;
    struct blamed_frame *heir = heir_in(blame, path);
    if (!heir) {
        blame->unclaimed += path->totals.bytes;
        return;
    }
    struct blame_link *link =
        add_to_link(&blame->inheritances, (struct link_key){location, (uintptr_t)heir}, path->totals.bytes);
    if (!link->heir) {
        link->heir = heir;
        link->next = location->heirs;
        location->heirs = link;
    }
}

static void weigh_removed(struct blame *blame) {
    for (const struct row *row = blame->snapshot->rows; row; row = row->hh.next)
        if (row->verdict == JIT_REMOVED)
            frame_of(blame, snapshot_location(&row->key))->removed += (double)row->totals.bytes;
    for (const struct row *row = blame->snapshot->rows; blame->frames && row; row = row->hh.next) {
        struct blamed_frame *frame = find_frame(blame, snapshot_location(&row->key));
        if (frame)
            frame->counted += (double)row->totals.bytes;
    }
}

static void weigh_estimates(struct blame *blame) {
    for (const struct row *row = blame->snapshot->rows; row; row = row->hh.next) {
        if (!row->key.estimated || !row->totals.bytes)
            continue;
        struct blamed_frame *frame = frame_of(blame, snapshot_location(&row->key));
        if (frame->estimated.bytes == 0) {
            frame->next_estimated = blame->estimated;
            blame->estimated = frame;
        }
        frame->estimated.objects += (double)row->totals.objects;
        frame->estimated.bytes += (double)row->totals.bytes;
    }
}

// The timeline knows only locations, so each is taken to lose the same share to the JIT all through the run.
static double kept_share(const struct blamed_frame *frame) {
    return frame && frame->removed > 0 ? 1 - frame->removed / frame->counted : 1;
}

double blame_kept_share(const struct blame *blame, struct place location) {
    return kept_share(find_frame(blame, location));
}

struct blame *blame_new(const struct snapshot *snapshot, const struct pattern *exclude) {
    struct blame *blame = calloc(1, sizeof *blame);
    cli_need_memory(blame);
    blame->snapshot = snapshot;
    blame->exclude = exclude;
    weigh_removed(blame);
    weigh_estimates(blame);
    if (exclude)
        call_paths_walk(snapshot, pass_up, blame);
    return blame;
}

void blame_free(struct blame *blame) {
    for (struct blamed_frame *frame = blame->frames; frame; frame = frame->hh.next)
        free(frame->stack);
    TABLE_FREE(blame->frames);
    TABLE_FREE(blame->inheritances);
    TABLE_FREE(blame->stacks);
    free(blame);
}

struct place blame_main_heir(const struct blame *blame, struct place location) {
    const struct blamed_frame *frame = find_frame(blame, location);
    if (!frame || !frame->excluded)
        return location;
    const struct blame_link *best = frame->heirs;
    for (const struct blame_link *link = best; link; link = link->next)
        best = link->bytes > best->bytes ? link : best;
    return best ? best->heir->place : (struct place){0};
}

uint64_t blame_unclaimed(const struct blame *blame) {
    return blame->unclaimed;
}

static void add_to_tally(struct blame *blame, struct blamed_frame *frame, struct tally more, double share) {
    frame->tally.objects += more.objects * share;
    frame->tally.bytes += more.bytes * share;
    frame->tally.discount += more.discount * share;
    if (!frame->tallied) {
        frame->tallied = true;
        frame->next_tallied = blame->tallied;
        blame->tallied = frame;
    }
}

void blame_tally_rows(struct blame *blame) {
    for (const struct row *row = blame->snapshot->rows; row; row = row->hh.next) {
        struct tally more = {(double)row->totals.objects, (double)row->totals.bytes, 0};
        add_to_tally(blame, frame_of(blame, snapshot_location(&row->key)), more, row->verdict != JIT_REMOVED);
    }
}

static struct blamed_frame *frame_of_cell(struct blame *blame, const struct timeline_cell *cell) {
    struct blamed_frame **frame = &blame->by_name_number[timeline_name_number(cell->location)];
    if (!*frame) {
        const char *interned = interned_find(blame->snapshot->store.names, cell->location->method);
        *frame = frame_of(blame, (struct place){interned ? interned : cell->location->method, cell->location->line});
    }
    return *frame;
}

static void walk_stretch(struct blame *blame, uint64_t start, uint64_t end, double weight, double discount) {
    const struct timeline *timeline = blame->snapshot->timeline;
    for (size_t i = timeline_find(timeline, start); i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        if (slice->start >= end)
            break;
        uint64_t within = (slice->end < end ? slice->end : end) - (slice->start > start ? slice->start : start);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            double bytes = (double)cell->totals.bytes;
            struct tally more = {(double)cell->totals.objects * weight, bytes * weight, bytes * discount};
            struct blamed_frame *frame = frame_of_cell(blame, cell);
            add_to_tally(blame, frame, more, kept_share(frame) * (double)within / (double)(slice->end - slice->start));
        }
    }
}

void blame_tally_stretch(struct blame *blame, uint64_t start, uint64_t end) {
    walk_stretch(blame, start, end, 1, 0);
}

void blame_tally_estimates(struct blame *blame, double share) {
    for (struct blamed_frame *frame = blame->estimated; frame; frame = frame->next_estimated)
        add_to_tally(blame, frame, frame->estimated, share);
}

void blame_discount_stretch(struct blame *blame, uint64_t start, uint64_t end, double weight) {
    walk_stretch(blame, start, end, 0, weight);
}

// A folded name is many locations, so it leads only if nothing else does.
static double claim_of(const struct blamed_frame *frame, bool own_lines_first) {
    double claim = frame->excluded ? 0 : frame->tally.bytes - frame->tally.discount;
    bool folded =
        strcmp(frame->place.method, TIMELINE_OTHER_LOCATIONS) == 0 || strcmp(frame->place.method, SNAPSHOT_FOLDED) == 0;
    return folded || (own_lines_first && packages_is_library_label(frame->place.method)) ? fmin(claim, 0.5) : claim;
}

static uint64_t whole_number(double value) {
    return value < 0x1p64 ? (uint64_t)(value + 0.5) : UINT64_MAX;
}

static void pass_to_heirs(struct blame *blame) {
    for (const struct blamed_frame *frame = blame->tallied; frame; frame = frame->next_tallied)
        for (const struct blame_link *link = frame->heirs; link; link = link->next)
            add_to_tally(blame, link->heir, frame->tally, link->bytes / frame->bytes);
}

static void empty_tally(struct blame *blame) {
    for (struct blamed_frame *frame = blame->tallied; frame; frame = frame->next_tallied) {
        frame->tally = (struct tally){0};
        frame->tallied = false;
    }
    blame->tallied = NULL;
}

double blame_take_leader(struct blame *blame, bool own_lines_first, struct finding *leader) {
    double total = 0, best_claim = 0;
    for (const struct blamed_frame *frame = blame->tallied; frame; frame = frame->next_tallied)
        total += frame->tally.bytes;
    pass_to_heirs(blame);
    for (const struct blamed_frame *frame = blame->tallied; frame; frame = frame->next_tallied) {
        if (claim_of(frame, own_lines_first) > best_claim) {
            best_claim = claim_of(frame, own_lines_first);
            leader->location = frame->place;
            leader->totals = (struct totals){whole_number(frame->tally.objects), whole_number(frame->tally.bytes)};
            leader->share = frame->tally.bytes / total;
        }
    }
    empty_tally(blame);
    return total;
}

uint64_t blame_take_bytes(struct blame *blame, struct place place) {
    pass_to_heirs(blame);
    uint64_t bytes = whole_number(frame_of(blame, place)->tally.bytes);
    empty_tally(blame);
    return bytes;
}

static void weigh_stack(const struct call_path *path, void *context) {
    struct blame *blame = context;
    struct blamed_frame *frame = find_frame(blame, snapshot_location(&path->row->key));
    if (frame && frame->excluded)
        frame = heir_in(blame, path);
    if (!frame || !frame->stack_wanted || path->row->verdict == JIT_REMOVED)
        return;

    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 0;
    for (size_t i = 0; i < path->depth; i++)
        hash = ((hash + (uintptr_t)path->frames[i].method) * odd + path->frames[i].line) * odd;
    double bytes = add_to_link(&blame->stacks, (struct link_key){frame, hash}, path->totals.bytes)->bytes;
    if (bytes <= frame->stack_bytes)
        return;
    frame->stack_bytes = bytes;
    frame->depth = path->depth;
    frame->stack = reallocarray(frame->stack, path->depth, sizeof *frame->stack);
    cli_need_memory(frame->stack);
    for (size_t i = 0; i < path->depth; i++)
        frame->stack[i] = path->frames[path->depth - 1 - i];
}

void blame_find_stacks(struct blame *blame, struct finding *findings, size_t count) {
    for (size_t i = 0; i < count; i++)
        frame_of(blame, findings[i].location)->stack_wanted |= findings[i].kind->timed;
    call_paths_walk(blame->snapshot, weigh_stack, blame);
    for (size_t i = 0; i < count; i++) {
        const struct blamed_frame *frame = frame_of(blame, findings[i].location);
        if (findings[i].kind->timed) {
            findings[i].stack = frame->stack;
            findings[i].depth = frame->depth;
        }
    }
}
