// The store of samples, the fitting of stacks to sites, and the verdicts.
#include "runtime/sampling/samples.h"
#include "runtime/sampling/verdicts.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MB (1ULL << 20)
#define INTERVAL (512ULL << 10)
#define SIZE 32

static const struct row_key own_site = {.type = "T", .site = {"app.make", 7}};
static const struct place elsewhere = {"app.other", 9};

static void count(struct snapshot *snapshot, struct row_key key, uint64_t bytes) {
    assert_true(snapshot_add(snapshot, &key, (struct totals){bytes / SIZE, bytes}, NULL, 0));
}

static struct snapshot *counted(uint64_t bytes) {
    struct snapshot *snapshot = snapshot_new();
    snapshot->facts.stack_interval = INTERVAL;
    count(snapshot, own_site, bytes);
    return snapshot;
}

static struct snapshot *sampled(struct snapshot *snapshot, const char *type, struct place leaf, uint64_t samples) {
    struct stack_key key = {.type = type, .frames = &leaf, .depth = 1};
    assert_true(!samples || snapshot_add_stack(snapshot, &key, samples, samples * INTERVAL));
    return snapshot;
}

// Of the first row. Frees the snapshot.
static enum jit_verdict verdict_of(struct snapshot *snapshot) {
    assert_true(verdicts_judge(snapshot, 0));
    enum jit_verdict verdict = snapshot->rows->verdict;
    assert_int_equal(verdict != JIT_NO_VERDICT, snapshot->rows->confidence >= 0.99);
    snapshot_free(snapshot);
    return verdict;
}

static void verdicts_need_a_clear_gap(void **state) {
    (void)state;
    assert_int_equal(verdict_of(counted(100 * MB)), JIT_REMOVED);
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "T", own_site.site, 20)), JIT_REMOVED);
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "T", own_site.site, 45)), JIT_NO_VERDICT);
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "T", own_site.site, 110)), JIT_NO_VERDICT);
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "T", own_site.site, 190)), JIT_KEPT);
    assert_int_equal(verdict_of(counted(8 * MB)), JIT_NO_VERDICT);
    assert_int_equal(verdict_of(sampled(counted(4 * MB), "T", own_site.site, 8)), JIT_NO_VERDICT);
}

static void uncertainty_counts_against_removed(void **state) {
    (void)state;
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "T", elsewhere, 200)), JIT_NO_VERDICT);
    assert_int_equal(verdict_of(sampled(counted(100 * MB), "U", elsewhere, 200)), JIT_REMOVED);

    struct snapshot *explained = sampled(counted(100 * MB), "T", elsewhere, 200);
    count(explained, (struct row_key){.type = "T", .site = elsewhere}, 100 * MB);
    assert_int_equal(verdict_of(explained), JIT_REMOVED);

    struct snapshot *fused = snapshot_new();
    fused->facts.stack_interval = INTERVAL;
    count(fused, (struct row_key){.type = "T", .site = {"lib.make", 1}, .caller = elsewhere, .library = true},
          100 * MB);
    count(fused, own_site, 100 * MB);
    assert_true(verdicts_judge(sampled(fused, "T", elsewhere, 200), 0));
    assert_int_equal(snapshot_find(fused, &own_site)->verdict, JIT_REMOVED);
    assert_int_equal(verdict_of(fused), JIT_NO_VERDICT);

    struct snapshot *silent_sampler = counted(100 * MB);
    silent_sampler->facts.jvm_bytes = 100 * MB;
    assert_int_equal(verdict_of(silent_sampler), JIT_NO_VERDICT);
}

static void chance_never_marks_a_real_row(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    size_t kept = 0;
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t bytes = (16 + round % 64) * MB;
        uint64_t samples = 0;
        for (uint64_t at = 0; (at += (uint64_t)(-log1p(-erand48(seed)) * INTERVAL)) < bytes;)
            samples++;
        enum jit_verdict verdict = verdict_of(sampled(counted(bytes), "T", own_site.site, samples));
        assert_int_not_equal(verdict, JIT_REMOVED);
        kept += verdict == JIT_KEPT;
    }
    assert_in_range(kept, 1700, 2000);
}

static void a_huge_object_stands_for_itself(void **state) {
    (void)state;
    assert_in_range(samples_weight(SIZE, INTERVAL), INTERVAL, INTERVAL + SIZE);
    assert_int_equal(samples_weight(100 * MB, INTERVAL), 100 * MB);
}

// A leaf in a library, its caller, and then `outer` up to `depth`.
static void add_sample(struct stack_store *samples, struct place leaf, struct place outer, size_t depth) {
    const struct frame *frames[STACK_STORE_MOST_DEPTH] = {stack_store_frame(samples, leaf, FRAME_LIBRARY),
                                                          stack_store_frame(samples, own_site.site, FRAME_PROGRAM)};
    for (size_t i = 2; i < depth; i++)
        frames[i] = stack_store_frame(samples, outer, FRAME_PROGRAM);
    samples_add(stack_store_find(samples, (struct stack_trace){"T", NULL, frames, depth}), SIZE, INTERVAL);
}

static size_t charged_among(const char *roles) {
    struct frame frames[8];
    const struct frame *stack[8];
    for (size_t i = 0; roles[i]; i++) {
        frames[i].role = roles[i] == 'P' ? FRAME_PROGRAM : roles[i] == 'T' ? FRAME_TRACKED : FRAME_LIBRARY;
        stack[i] = &frames[i];
    }
    return frames_charged(stack, strlen(roles));
}

static void the_caller_of_the_outermost_tracked_frame_is_charged(void **state) {
    (void)state;
    assert_int_equal(charged_among("LLPLP"), 2);
    assert_int_equal(charged_among("LL"), 2);
    assert_int_equal(charged_among("PTPTLPP"), 5);
    assert_int_equal(charged_among("LTL"), 1);
    assert_int_equal(charged_among("PTL"), 0);
}

static void a_full_store_cuts_stacks_at_their_caller(void **state) {
    (void)state;
    enum {
        ROOM = 12000,
        STACKS = 500
    };
    struct stack_store *samples = stack_store_new(SAMPLES_MEASURES, ROOM, false);
    for (size_t i = 0; i < STACKS; i++)
        add_sample(samples, (struct place){"lib.make", 1}, elsewhere, 3 + i);
    struct snapshot *snapshot = snapshot_new();
    assert_true(samples_copy(samples, snapshot));
    size_t frames = 0;
    uint64_t taken = 0;
    for (const struct stack *stack = snapshot->stacks; stack; stack = stack->hh.next) {
        frames += stack->key.depth;
        taken += stack->samples;
        assert_string_equal(stack->key.frames[2].method, stack->samples > 1 ? STACK_STORE_DEEPER : elsewhere.method);
    }
    assert_in_range(frames, ROOM / 3, ROOM);
    assert_int_equal(taken, STACKS);
    assert_non_null(snapshot->notes);
    snapshot_free(snapshot);
    stack_store_free(samples);
}

static void expect_start(struct place leaf, const char *method, size_t depth) {
    struct stack_store *samples = stack_store_new(SAMPLES_MEASURES, STACK_STORE_ROOM, false);
    struct snapshot *snapshot = counted(MB);
    count(snapshot, (struct row_key){.type = "T", .site = {"lib.copy", 0}, .caller = own_site.site, .library = true},
          MB);
    add_sample(samples, leaf, elsewhere, 3);
    assert_true(samples_copy(samples, snapshot));
    assert_string_equal(snapshot->stacks->key.frames[0].method, method);
    assert_int_equal(snapshot->stacks->key.depth, depth);
    snapshot_free(snapshot);
    stack_store_free(samples);
}

static void stacks_start_at_the_site_that_counted_them(void **state) {
    (void)state;
    expect_start((struct place){"lib.native", 0}, "app.make", 2);
    expect_start((struct place){"lib.copy", 33}, "lib.copy", 3);
    expect_start((struct place){"lib.callsIntrinsic", 5}, "lib.copy", 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_need_a_clear_gap),
        cmocka_unit_test(uncertainty_counts_against_removed),
        cmocka_unit_test(chance_never_marks_a_real_row),
        cmocka_unit_test(the_caller_of_the_outermost_tracked_frame_is_charged),
        cmocka_unit_test(a_huge_object_stands_for_itself),
        cmocka_unit_test(a_full_store_cuts_stacks_at_their_caller),
        cmocka_unit_test(stacks_start_at_the_site_that_counted_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
