#include "runtime/causal/causal_results.h"

#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/base/tables.h"

struct causal_curve *causal_results_add(struct causal_results *results, struct causal_subject subject,
                                        struct causal_trial trial) {
    subject.line = interned_add(&results->names, subject.line);
    subject.point = interned_add(&results->names, subject.point);
    if (!subject.line || !subject.point)
        return NULL;
    struct causal_curve *curve;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, results->curves, &subject, sizeof subject, curve);
    if (!curve && (curve = calloc(1, sizeof *curve))) {
        curve->subject = subject;
        TABLE_ADD(results->curves, &curve->subject, sizeof subject, curve);
    }
    return curve && ARRAY_APPEND(curve->trials, curve->count, trial) ? curve : NULL;
}

bool causal_results_add_samples(struct causal_results *results, const char *line, double count) {
    if (!(line = interned_add(&results->names, line)))
        return false;
    struct causal_samples *samples;
    HASH_FIND_PTR(results->samples, &line, samples);
    if (!samples && (samples = calloc(1, sizeof *samples))) {
        samples->line = line;
        TABLE_ADD(results->samples, &samples->line, sizeof line, samples);
    }
    if (!samples)
        return false;
    samples->count += count;
    results->sample_count += count;
    return true;
}

double causal_results_share(const struct causal_results *results, const char *line) {
    const struct causal_samples *samples;
    HASH_FIND_PTR(results->samples, &line, samples);
    return samples && samples->count > 0 ? samples->count / results->sample_count : -1;
}

void causal_results_free(struct causal_results *results) {
    for (struct causal_curve *curve = results->curves; curve; curve = curve->hh.next)
        free(curve->trials);
    TABLE_FREE(results->curves);
    TABLE_FREE(results->samples);
    interned_free(&results->names);
    *results = (struct causal_results){0};
}
