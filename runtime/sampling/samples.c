#include "runtime/sampling/samples.h"

#include "runtime/sampling/leaves.h"

#include <math.h>
#include <stdlib.h>

// One sample can stand for 1.4 objects, so the store holds them in these fractions.
#define OBJECT_FRACTIONS 256

// The JVM draws sample points from a Poisson process over the allocated bytes, and samples an object that holds any.
double samples_weight(double size, uint64_t interval) {
    return size > 0 ? size / -expm1(-size / (double)interval) : (double)interval;
}

void samples_add(struct stored_stack *stack, uint64_t size, uint64_t interval) {
    stored_stack_charge(stack, SAMPLES_BYTES, (struct figure){(uint64_t)samples_weight((double)size, interval), 0});
    stored_stack_charge(stack, SAMPLES_COUNT, (struct figure){1, 0});
}

struct row samples_row(uint64_t size, uint64_t interval) {
    double weight = samples_weight((double)size, interval);
    // An object far larger than the interval is sure to be sampled, and adds no variance.
    return (struct row){.key.estimated = true,
                        .totals = {(uint64_t)llround(weight / fmax(1, (double)size)), (uint64_t)weight},
                        .variance = weight * fmax(1, weight - (double)size)};
}

void samples_add_part(struct stored_stack *stack, uint64_t size, uint64_t interval) {
    struct row row = samples_row(size, interval);
    stored_stack_charge(stack, SAMPLES_PART_BYTES, (struct figure){row.totals.bytes, row.variance});
    stored_stack_charge(stack, SAMPLES_PART_OBJECTS,
                        (struct figure){totals_share(row.totals.bytes, OBJECT_FRACTIONS, size), 0});
}

struct row_key samples_key(struct stack_trace trace, const struct options *options, char label[PACKAGES_LABEL_SIZE]) {
    struct row_key key = frames_row_key(trace.frames, options->callers ? trace.depth : 1,
                                        options->callers && options->app.count ? label : NULL);
    key.type = trace.type;
    key.thread = trace.thread;
    key.estimated = true;
    return key;
}

struct snapshot *samples_parts(const struct stack_store *store, const struct options *options) {
    struct snapshot *parts = snapshot_new();
    for (const struct stored_stack *stack = NULL; parts && (stack = stack_store_next(store, stack));) {
        char label[PACKAGES_LABEL_SIZE];
        struct figure bytes = stored_stack_figure(stack, SAMPLES_PART_BYTES);
        struct row row = {.key = samples_key(stored_stack_trace(stack), options, label),
                          .totals = {stored_stack_figure(stack, SAMPLES_PART_OBJECTS).value, bytes.value},
                          .variance = bytes.variance};
        if (bytes.value && !snapshot_add_row(parts, &row)) {
            snapshot_free(parts);
            return NULL;
        }
    }
    for (struct row *row = parts ? parts->rows : NULL; row; row = row->hh.next)
        row->totals.objects = (row->totals.objects + OBJECT_FRACTIONS / 2) / OBJECT_FRACTIONS;
    return parts;
}

bool samples_copy(const struct stack_store *store, struct snapshot *into) {
    struct leaves *leaves = leaves_new(into);
    struct place *frames = calloc(STACK_STORE_MOST_DEPTH + 1, sizeof *frames);
    bool whole = leaves && frames;
    for (const struct stored_stack *stack = NULL; whole && (stack = stack_store_next(store, stack));) {
        struct stack_trace trace = stored_stack_trace(stack);
        uint64_t count = stored_stack_figure(stack, SAMPLES_COUNT).value;
        if (!count || !trace.type)
            continue;
        stored_stack_places(stack, frames + 1);
        size_t first =
            leaves_fit(leaves, trace.type, frames, trace.depth, frames_charged(trace.frames, trace.depth) + 1);
        struct stack_key key = {trace.type, trace.thread, NULL, frames + first, trace.depth + 1 - first};
        whole = snapshot_add_stack(into, &key, count, stored_stack_figure(stack, SAMPLES_BYTES).value);
    }
    free(frames);
    leaves_free(leaves);
    return whole && (!stack_store_is_crowded(store) ||
                     snapshot_add_note(into, "There were too many different stacks to keep, so later ones end at "
                                             "their caller, under " STACK_STORE_DEEPER ", or are left out."));
}
