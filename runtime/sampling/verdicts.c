// The samples of a row that is really allocated are a Poisson count, with a mean that follows from its exact bytes. A
// verdict needs a count so far from that mean that chance is ruled out. Every uncertainty counts against "removed",
// since a wrong one would hide real garbage.
#include "runtime/sampling/verdicts.h"

#include "runtime/base/tables.h"
#include "runtime/model/stack_match.h"
#include "runtime/sampling/leaves.h"
#include "runtime/sampling/samples.h"

#include <math.h>

#define LEAST_CONFIDENCE 0.99
// Code allocates for real until C2 has compiled it, so even a removed site has some share of real bytes.
#define REMOVED_BELOW 0.25
#define KEPT_ABOVE 0.5
// Before about this many, C2 has had no chance. It never removes an array of more than 64 elements.
#define WARM_UP_OBJECTS 100000
#define LARGEST_REMOVABLE 1024
// The buffer that a thread is filling as sampling starts holds no sample point.
#define FEWEST_REMOVED_BYTES (16 << 20)
// The share of the JVM's own figure that a working sampler is sure to account for, chance aside.
#define SURE_COVERAGE 0.8
#define CHANCE_DEVIATIONS 3

// Rows that samples cannot tell apart, or that share their compiled code, as the rows of different threads do.
struct sample_pool {
    // Hashed as bytes, so it has no padding. With no site, the pool holds the samples that start at the caller; with
    // no caller either, those of the type that fit no row.
    struct pool_key {
        const char *type, *site, *caller;
        uint32_t site_line, caller_line;
    } key;
    struct totals counted;
    uint64_t sampled;
    UT_hash_handle hh;
};

struct judge {
    struct snapshot *snapshot;
    struct sample_pool *pools;
    double unsampled; // real bytes that may belong to any row
};

static const struct place nowhere = {0};

static struct pool_key key_of(const struct row_key *row) {
    struct place site = leaves_is_counted_at_call(row) ? (struct place){SNAPSHOT_UNKNOWN, 0} : row->site;
    return (struct pool_key){row->type, site.method, row->caller.method, site.line, row->caller.line};
}

static struct sample_pool *find(const struct judge *judge, struct pool_key key) {
    struct sample_pool *pool = NULL;
    HASH_FIND(hh, judge->pools, &key, sizeof key, pool);
    return pool;
}

static struct sample_pool *pool_for(struct judge *judge, struct pool_key key) {
    struct sample_pool *pool = find(judge, key);
    if (!pool && (pool = calloc(1, sizeof *pool))) {
        pool->key = key;
        TABLE_ADD(judge->pools, &pool->key, sizeof key, pool);
    }
    return pool;
}

static struct pool_key caller_key(const char *type, struct place caller) {
    return (struct pool_key){.type = type, .caller = caller.method, .caller_line = caller.line};
}

static bool pool_rows(struct judge *judge) {
    for (const struct row *row = judge->snapshot->rows; row; row = row->hh.next) {
        struct sample_pool *pool = pool_for(judge, key_of(&row->key));
        if (!pool || !pool_for(judge, caller_key(row->key.type, row->key.caller)) ||
            !pool_for(judge, caller_key(row->key.type, nowhere)))
            return false;
        totals_add(&pool->counted, row->totals);
    }
    return true;
}

// Compiled code can make a library's object in the caller's own frame, as it does for a chain of appends.
static struct sample_pool *pool_of_caller(const struct judge *judge, const struct stack *stack) {
    return stack->key.depth ? find(judge, caller_key(stack->key.type, stack->key.frames[0])) : NULL;
}

// A sample is a stray until a row takes it.
static void pool_stacks(struct judge *judge, struct stack_match *match) {
    for (const struct stack *stack = judge->snapshot->stacks; stack; stack = stack->hh.next) {
        struct sample_pool *pool = pool_of_caller(judge, stack);
        if (pool || (pool = find(judge, caller_key(stack->key.type, nowhere))))
            pool->sampled += stack->weight;
    }
    for (const struct row *row = judge->snapshot->rows; row; row = row->hh.next) {
        struct sample_pool *own = find(judge, key_of(&row->key));
        struct sample_pool *strays = find(judge, caller_key(row->key.type, nowhere));
        for (const struct matched_stack *each = stack_match_take(match, row); each; each = each->next) {
            if (each->has_site && each->first_frame == 0) {
                own->sampled += each->stack->weight;
                strays->sampled -= pool_of_caller(judge, each->stack) ? 0 : each->stack->weight;
            }
        }
    }
}

// What the JVM allocated and the sampler clearly missed.
static double shortfall(const struct snapshot *snapshot) {
    double sampled = 0;
    for (const struct stack *stack = snapshot->stacks; stack; stack = stack->hh.next)
        sampled += (double)stack->weight;
    double real = (double)snapshot->facts.jvm_bytes;
    double chance = CHANCE_DEVIATIONS * sqrt(real * (double)snapshot->facts.stack_interval);
    return fmax(0, SURE_COVERAGE * real - chance - sampled);
}

static double sampled_in(const struct judge *judge, struct pool_key key) {
    const struct sample_pool *pool = find(judge, key);
    return pool ? (double)pool->sampled : 0;
}

// One less Chernoff's bound on the chance that a Poisson count falls this far from its mean, on that side.
static double confidence_in_gap(double count, double mean) {
    return -expm1(-(mean - count + (count > 0 ? count * log(count / mean) : 0)));
}

static void judge_row(const struct judge *judge, struct row *row) {
    const struct row_key *key = &row->key;
    const struct sample_pool *pool = find(judge, key_of(key));
    double bytes = (double)pool->counted.bytes;
    double size = bytes / fmax(1, (double)pool->counted.objects);
    double weight = samples_weight(size, judge->snapshot->facts.stack_interval);
    double at_least = (double)pool->sampled;
    double at_most = at_least + judge->unsampled + sampled_in(judge, caller_key(key->type, nowhere));
    if (row_key_calling_frame(key).method)
        at_most += sampled_in(judge, caller_key(key->type, key->caller));
    bool warm = pool->counted.objects >= WARM_UP_OBJECTS;

    enum jit_verdict verdict = JIT_NO_VERDICT;
    double confidence = 0;
    if (at_most < REMOVED_BELOW * bytes && warm && bytes >= FEWEST_REMOVED_BYTES) {
        verdict = JIT_REMOVED;
        confidence = confidence_in_gap(at_most / weight, REMOVED_BELOW * bytes / weight);
    } else if (bytes > 0 && at_least > KEPT_ABOVE * bytes && (warm || size > LARGEST_REMOVABLE)) {
        verdict = JIT_KEPT;
        confidence = confidence_in_gap(at_least / weight, KEPT_ABOVE * bytes / weight);
    }
    row->verdict = confidence >= LEAST_CONFIDENCE ? verdict : JIT_NO_VERDICT;
    row->confidence = confidence >= LEAST_CONFIDENCE ? confidence : 0;
}

bool verdicts_judge(struct snapshot *snapshot, uint64_t unsampled_bytes) {
    struct judge judge = {.snapshot = snapshot, .unsampled = shortfall(snapshot) + (double)unsampled_bytes};
    struct stack_match *match = stack_match_new(snapshot);
    bool whole = match && pool_rows(&judge);
    if (whole)
        pool_stacks(&judge, match);
    for (struct row *row = snapshot->rows; whole && row; row = row->hh.next)
        if (!row->key.estimated)
            judge_row(&judge, row);
    stack_match_free(match);
    TABLE_FREE(judge.pools);
    return whole;
}
