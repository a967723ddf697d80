#include "tools/findings/base/leak_parts.h"

#include "runtime/base/packages.h"
#include "tools/base/entries.h"
#include "tools/findings/base/blame.h"

// The bytes of one line that another's objects hold.
struct holding {
    struct holding_key {
        struct survivors *part, *owner;
    } key;
    double bytes;
    UT_hash_handle hh;
};

static double growing_bytes(const struct survivors *survivors) {
    const struct figure *figures = survivors->figures;
    return (double)figures[SURVIVAL_LEAKING].value + (double)figures[SURVIVAL_UNSETTLED].value +
           (double)figures[SURVIVAL_SOFT].value;
}

static struct survivors *find(const struct findings *findings, struct survivors *all, struct place location) {
    struct survivors *found = NULL;
    location = blame_main_heir(findings->blame, location);
    HASH_FIND(hh, all, &location, SNAPSHOT_PLACE_BYTES, found);
    return found;
}

static struct holding *sum_holdings(const struct findings *findings, struct survivors *all) {
    const struct measure_table *table = snapshot_table(findings->snapshot, SURVIVAL_OWNERS_TABLE);
    struct holding *holdings = NULL;
    for (const struct table_row *row = table && table->measure_count ? table->rows : NULL; row; row = row->hh.next) {
        struct holding_key key = {find(findings, all, snapshot_location(&row->key.row)),
                                  row->key.depth ? find(findings, all, row->key.frames[row->key.depth - 1]) : NULL};
        if (key.part && key.owner)
            ENTRY_FOR(holdings, key, key, sizeof key)->bytes += (double)row->figures[0].value;
    }
    return holdings;
}

static struct survivors *head_of(struct survivors *survivors) {
    while (survivors->joined_to)
        survivors = survivors->joined_to;
    return survivors;
}

// A constructor's line does not say which of its objects leak, and a library's label is no line at all.
static int fitness(const struct survivors *survivors) {
    const char *method = survivors->location.method;
    return method[0] == '<' ? 0 : strstr(method, ".<init>") ? 1 : 2;
}

static void join(struct survivors *a, struct survivors *b) {
    bool a_leads = fitness(a) != fitness(b) ? fitness(a) > fitness(b) : growing_bytes(a) >= growing_bytes(b);
    if (a != b)
        (a_leads ? b : a)->joined_to = a_leads ? a : b;
}

// A line joins those that hold most of what it does not hold itself. So a line that serves two leaks joins only one.
static void join_all(struct holding *holdings) {
    for (const struct holding *holding = holdings; holding; holding = holding->hh.next) {
        struct holding_key own_key = {holding->key.part, holding->key.part};
        struct holding *own = NULL;
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
        HASH_FIND(hh, holdings, &own_key, sizeof own_key, own);
        if (holding->bytes > (growing_bytes(holding->key.part) - (own ? own->bytes : 0)) / 2)
            join(head_of(holding->key.part), head_of(holding->key.owner));
    }
}

static void absorb(struct survivors *head, const struct survivors *part) {
    for (size_t i = 0; i < SURVIVAL_MEASURES; i++)
        measure_add(&head->figures[i], part->figures[i]);
    if (part->largest_value > head->largest_value) {
        head->chief_type = part->chief_type;
        head->largest_value = part->largest_value;
    }
    size_t count = 0;
    while (count < FINDING_MOST_OTHER_LINES && head->other_lines[count].method)
        count++;
    if (count < FINDING_MOST_OTHER_LINES)
        head->other_lines[count] = part->location;
}

struct survivors *leak_parts_rank(const struct findings *findings, enum survival_measure by) {
    struct survivors *all = survivors_rank(findings, by);
    struct holding *holdings = sum_holdings(findings, all);
    join_all(holdings);
    TABLE_FREE(holdings);
    for (struct survivors *at = all; at; at = at->hh.next)
        if (at->joined_to)
            absorb(head_of(at), at);
    for (struct survivors *at = all; at; at = at->hh.next)
        if (at->joined_to)
            memset(at->figures, 0, sizeof at->figures);
    return survivors_sort(all, by);
}
