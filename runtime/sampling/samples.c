#include "runtime/sampling/samples.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "runtime/sampling/leaves.h"

#include <math.h>
#include <stdatomic.h>

struct stored_place {
    struct place place;
    UT_hash_handle hh;
};

// Only the two sums ever change, so a reader that follows `older` needs no lock.
struct sampled_stack {
    const struct sampled_stack *older;
    _Atomic uint64_t samples, weight;
    size_t depth, caller;
    UT_hash_handle hh;
    // Hashed as bytes from here on.
    const char *type, *thread;
    const struct place *frames[];
};

struct samples {
    uint64_t interval;
    size_t room, reserve;
    struct interned *names;
    struct stored_place *places;
    struct sampled_stack *stacks, *wanted;
    _Atomic(const struct sampled_stack *) newest;
    _Atomic bool crowded;
};

static const struct place deeper = {SAMPLES_DEEPER, 0};

static size_t frames_size(size_t depth) {
    return depth * sizeof(const struct place *);
}

struct samples *samples_new(uint64_t interval, size_t room) {
    struct samples *samples = calloc(1, sizeof *samples);
    struct sampled_stack *wanted = calloc(1, sizeof *wanted + frames_size(SAMPLES_MOST_DEPTH + 1));
    if (!samples || !wanted) {
        free(samples);
        free(wanted);
        return NULL;
    }
    *samples = (struct samples){.interval = interval, .room = room, .reserve = room / 3, .wanted = wanted};
    return samples;
}

void samples_free(struct samples *samples) {
    if (!samples)
        return;
    TABLE_FREE(samples->stacks);
    TABLE_FREE(samples->places);
    interned_free(&samples->names);
    free(samples->wanted);
    free(samples);
}

static bool take_room(struct samples *samples, size_t frames, size_t to_leave) {
    if (samples->room < frames + SAMPLES_OVERHEAD + to_leave) {
        samples->crowded = true;
        return false;
    }
    samples->room -= frames + SAMPLES_OVERHEAD;
    return true;
}

const char *samples_name(struct samples *samples, const char *name) {
    const char *known = interned_find(samples->names, name);
    if (known || !take_room(samples, strlen(name) / frames_size(1), 0))
        return known;
    return interned_add(&samples->names, name);
}

const struct place *samples_place(struct samples *samples, struct place place) {
    place.method = samples_name(samples, place.method);
    struct stored_place *stored = NULL;
    HASH_FIND(hh, samples->places, &place, SNAPSHOT_PLACE_BYTES, stored);
    if (!stored && place.method && take_room(samples, 0, 0) && (stored = malloc(sizeof *stored))) {
        stored->place = place;
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes pointers for garbage
        TABLE_ADD(samples->places, &stored->place, SNAPSHOT_PLACE_BYTES, stored);
    }
    return stored ? &stored->place : NULL;
}

static struct sampled_stack *stack_for(struct samples *samples, const struct sample *sample, size_t depth, bool cut,
                                       size_t room_to_leave) {
    struct sampled_stack *wanted = samples->wanted;
    wanted->type = sample->type;
    wanted->thread = sample->thread;
    wanted->caller = sample->caller;
    memcpy((void *)wanted->frames, (const void *)sample->frames, frames_size(depth));
    if (cut)
        wanted->frames[depth++] = &deeper;
    wanted->depth = depth;
    size_t size = sizeof *wanted + frames_size(depth);
    size_t key_at = offsetof(struct sampled_stack, type);
    struct sampled_stack *stack = NULL;
    HASH_FIND(hh, samples->stacks, (char *)wanted + key_at, size - key_at, stack);
    if (stack || !take_room(samples, depth, room_to_leave) || !(stack = malloc(size)))
        return stack;
    memcpy(stack, wanted, size);
    stack->older = samples->newest;
    TABLE_ADD(samples->stacks, (char *)stack + key_at, size - key_at, stack);
    if (stack)
        samples->newest = stack;
    return stack;
}

// The JVM draws sample points from a Poisson process over the allocated bytes, and samples an object that holds any.
double samples_weight(double size, uint64_t interval) {
    return size > 0 ? size / -expm1(-size / (double)interval) : (double)interval;
}

const struct sampled_stack *samples_add(struct samples *samples, const struct sample *sample) {
    struct sampled_stack *stack = stack_for(samples, sample, sample->depth, sample->cut, samples->reserve);
    if (!stack) {
        size_t kept = sample->caller < sample->depth ? sample->caller + 1 : sample->depth;
        stack = stack_for(samples, sample, kept, sample->cut || kept < sample->depth, 0);
    }
    if (stack) {
        stack->weight += (uint64_t)samples_weight((double)sample->size, samples->interval);
        stack->samples++;
    }
    return stack;
}

size_t samples_frames(const struct sampled_stack *stack, struct place *frames) {
    for (size_t i = 0; i < stack->depth; i++)
        frames[i] = *stack->frames[i];
    return stack->depth;
}

bool samples_copy(const struct samples *samples, struct snapshot *into) {
    into->facts.stack_interval = samples->interval;
    struct leaves *leaves = leaves_new(into);
    struct place *frames = calloc(SAMPLES_MOST_DEPTH + 2, sizeof *frames);
    bool whole = leaves && frames;
    for (const struct sampled_stack *stack = samples->newest; whole && stack; stack = stack->older) {
        uint64_t count = stack->samples;
        samples_frames(stack, frames + 1);
        size_t first = leaves_fit(leaves, stack->type, frames, stack->depth, stack->caller + 1);
        struct stack_key key = {stack->type, stack->thread, NULL, frames + first, stack->depth + 1 - first};
        whole = !count || snapshot_add_stack(into, &key, count, stack->weight);
    }
    free(frames);
    leaves_free(leaves);
    return whole && (!samples->crowded ||
                     snapshot_add_note(into, "There were too many different stacks to keep, so later ones end at "
                                             "their caller, under " SAMPLES_DEEPER ", or are left out."));
}
