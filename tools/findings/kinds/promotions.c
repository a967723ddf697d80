// The lines whose objects the garbage collector copies most.
#include "runtime/base/tables.h"
#include "tools/findings/base/survivors.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>

enum {
    LEAST_COPIED = 4 << 20,
    MOST_PROMOTIONS = 5,
};

// The places of a finding's figures, after its margin.
enum {
    SURVIVED_BYTES = 1,
    DIED_BYTES,
    COPIED_BYTES,
};

#define LEAST_SHARE 0.05

static void say_promotion(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    double survived = fmax(1, (double)finding->figures[SURVIVED_BYTES].value);
    survivors_say_size(out, finding);
    if (finding->figures[COPIED_BYTES].value)
        fprintf(out, " was copied in pauses, %.0f%% of all that was: %s of objects, %.1f times each.",
                100 * finding->share, words_bytes(survived).text, (double)finding->totals.bytes / survived);
    else
        fprintf(out, " outlived a collection, %.0f%% of all that did. This collector moves objects outside its pauses.",
                100 * finding->share);
    fprintf(out, " Of those objects, %.0f%% have since been found dead.",
            100 * (double)finding->figures[DIED_BYTES].value / survived);
}

static const struct finding_kind promotion_kind = {.name = "promotion", .title = "Promotion", .say = say_promotion};

static const char *fix_for(const struct figure *figures, uint64_t died) {
    if (died > figures[SURVIVAL_SURVIVED].value / 2)
        return "These objects live just long enough to be copied. Let go of them sooner, keep fewer, or update them in "
               "place. A larger young generation also lets more of them die before a collection.";
    return "These objects stay, so each is copied until it reaches the old generation. Keep them in fewer or smaller "
           "objects, or build them before the program takes load.";
}

void promotions_find(struct findings *findings) {
    enum survival_measure by = SURVIVAL_COPIED;
    struct survivors *ranked = survivors_rank(findings, by);
    if (survivors_total(ranked, by) == 0) {
        TABLE_FREE(ranked);
        by = SURVIVAL_SURVIVED;
        ranked = survivors_rank(findings, by);
    }
    double total = survivors_total(ranked, by);
    size_t count = 0;
    for (const struct survivors *at = ranked; at && count < MOST_PROMOTIONS; at = at->hh.next) {
        const struct figure *figures = at->figures;
        if ((double)figures[by].value < fmax(LEAST_COPIED, LEAST_SHARE * total))
            break;
        // A leak has a finding already, and the copying goes when it is mended.
        if (figures[SURVIVAL_LEAKING].value > figures[SURVIVAL_SURVIVED].value / 2 ||
            figures[SURVIVAL_BACKLOG].value > figures[SURVIVAL_LIVE].value / 2)
            continue;
        uint64_t died = snapshot_less(figures[SURVIVAL_SURVIVED].value, figures[SURVIVAL_UNCOLLECTED].value);
        struct finding promotion = survivors_finding(at, &promotion_kind, figures[by], total);
        promotion.figures[SURVIVED_BYTES] = (struct finding_figure){"survived_bytes", figures[SURVIVAL_SURVIVED].value};
        promotion.figures[DIED_BYTES] = (struct finding_figure){"died_bytes", died};
        promotion.figures[COPIED_BYTES] = (struct finding_figure){"copied_bytes", figures[SURVIVAL_COPIED].value};
        promotion.fix = fix_for(figures, died);
        finding_add(findings, promotion);
        count++;
    }
    TABLE_FREE(ranked);
}
