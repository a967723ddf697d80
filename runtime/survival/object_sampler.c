#include "runtime/survival/object_sampler.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    HIGHEST_LEVEL = 40,
    // Between two adjustments, a slot halves its own odds each time that it has taken this many, or its allowance.
    LEAST_STEP = 64,
    CROWDED_STEP = 4,
    MOST_PER_SLOT = 4000,       // a second
    FAVOUR = 16,                // times the allowance of any other slot
    PRESSED_PER_SECOND = 32000, // shared by the pressed slots, on top of their allowance
    PRESSED_ADJUSTMENTS = 50,
    FAVOURED_ADJUSTMENTS = 255,
    // Between two adjustments.
    STACKS_PER_FAVOURED = 32,
    STACK_EVERY = 32,  // for any other slot
    MOST_STACKS = 150, // for all the favoured slots, and again for all the others
    MOST_FIRST_STACKS = 5000,
    SHARING_ROUNDS = 4, // in each, what quiet slots leave unused goes to the others
};

// This part of the budget goes to slots in proportion to their rates, since only many samples can show that a busy site
// leaks now and then, or that it never does.
#define BY_RATE 0.25
#define SMOOTHING 0.3

struct slot {
    _Atomic uint16_t taken, step;
    _Atomic uint8_t favour_left;
    int8_t pressure_left;
    bool listed;
    float rate;    // objects a second
    float objects; // since the last adjustment
};

_Atomic uint8_t object_sampler_levels[OBJECT_SAMPLER_SLOTS];
static struct slot slots[OBJECT_SAMPLER_SLOTS];
static uint32_t active[OBJECT_SAMPLER_SLOTS];
static size_t active_count;
static _Atomic int stacks_left[2]; // by whether the slot is favoured

// Program threads hold the lock only to copy one offer.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending_sample *filling, *fetched;
static size_t offer_count;
static _Atomic uint64_t refused;
static bool is_open;

static void set_all_levels(uint8_t level) {
    for (size_t i = 0; i < OBJECT_SAMPLER_SLOTS; i++)
        atomic_store_explicit(&object_sampler_levels[i], level, memory_order_relaxed);
}

bool object_sampler_open(void) {
    filling = malloc(OBJECT_SAMPLER_ROOM * sizeof *filling);
    fetched = malloc(OBJECT_SAMPLER_ROOM * sizeof *fetched);
    if (!filling || !fetched) {
        object_sampler_release();
        return false;
    }
    while (active_count)
        memset(&slots[active[--active_count]], 0, sizeof *slots);
    pthread_mutex_lock(&lock);
    refused = offer_count = 0;
    is_open = true;
    pthread_mutex_unlock(&lock);
    stacks_left[false] = MOST_FIRST_STACKS;
    set_all_levels(0);
    return true;
}

void object_sampler_close(void) {
    pthread_mutex_lock(&lock);
    is_open = false;
    pthread_mutex_unlock(&lock);
    set_all_levels(OBJECT_SAMPLER_CLOSED_LEVEL);
}

void object_sampler_release(void) {
    free(filling);
    free(fetched);
    filling = fetched = NULL;
}

static void slow_down_if_busy(const struct pending_sample *offer) {
    struct slot *slot = &slots[offer->slot];
    unsigned step = offer_count > OBJECT_SAMPLER_ROOM / 2 ? CROWDED_STEP
                    : slot->step > LEAST_STEP             ? slot->step
                                                          : LEAST_STEP;
    if (++slot->taken >= step && offer->level < HIGHEST_LEVEL) {
        slot->taken = 0;
        object_sampler_levels[offer->slot] = offer->level + 1;
    }
}

bool object_sampler_offer(const struct pending_sample *offer) {
    pthread_mutex_lock(&lock);
    bool accepted = is_open && offer_count < OBJECT_SAMPLER_ROOM;
    if (accepted)
        filling[offer_count++] = *offer;
    if (is_open)
        slow_down_if_busy(offer);
    refused += is_open && !accepted;
    pthread_mutex_unlock(&lock);
    return accepted;
}

bool object_sampler_wants_stack(uint32_t slot) {
    bool favoured = slots[slot].favour_left > 0;
    bool due = favoured ? slots[slot].taken < STACKS_PER_FAVOURED : slots[slot].taken % STACK_EVERY == 0;
    return due && stacks_left[favoured] > 0 && stacks_left[favoured]-- > 0;
}

static struct slot *listed_slot(uint32_t number) {
    struct slot *slot = &slots[number];
    if (!slot->listed)
        active[active_count++] = number;
    slot->listed = true;
    return slot;
}

size_t object_sampler_fetch(const struct pending_sample **offers) {
    pthread_mutex_lock(&lock);
    struct pending_sample *full = filling;
    size_t count = offer_count;
    filling = fetched;
    offer_count = 0;
    pthread_mutex_unlock(&lock);
    *offers = fetched = full;
    for (size_t i = 0; i < count; i++)
        listed_slot(full[i].slot)->objects += ldexpf(1, full[i].level);
    return count;
}

uint64_t object_sampler_refused(void) {
    return refused;
}

void object_sampler_favour(uint32_t slot) {
    listed_slot(slot)->favour_left = FAVOURED_ADJUSTMENTS;
}

void object_sampler_press(uint32_t slot) {
    object_sampler_favour(slot);
    slots[slot].pressure_left = PRESSED_ADJUSTMENTS;
}

static double claim_of(const struct slot *slot) {
    return slot->favour_left ? FAVOUR : 1;
}

// The samples a second for each claim.
static double fair_allowance(double budget) {
    double allowance = 0;
    for (int round = 0; round < SHARING_ROUNDS; round++) {
        double left = budget, claims = 0;
        for (size_t i = 0; i < active_count; i++) {
            const struct slot *slot = &slots[active[i]];
            if (slot->rate <= allowance * claim_of(slot))
                left -= slot->rate;
            else
                claims += claim_of(slot);
        }
        if (claims == 0)
            break;
        allowance = fmax(allowance, left / claims);
    }
    return allowance;
}

// Returns the rate of all slots. One that has fallen silent leaves the list, with its odds back at one.
static double update_rates(double seconds) {
    double total = 0;
    for (size_t i = 0; i < active_count;) {
        struct slot *slot = &slots[active[i]];
        double latest = slot->objects / seconds;
        slot->rate = (float)(slot->rate == 0 ? latest : slot->rate + SMOOTHING * (latest - slot->rate));
        slot->objects = 0;
        slot->taken = 0;
        slot->favour_left -= slot->favour_left > 0;
        if (slot->pressure_left)
            slot->pressure_left--;
        if (slot->rate < 1 && !slot->favour_left) {
            object_sampler_levels[active[i]] = 0;
            memset(slot, 0, sizeof *slot);
            active[i] = active[--active_count];
        } else {
            total += slot->rate;
            i++;
        }
    }
    return total;
}

void object_sampler_adjust(double seconds) {
    for (size_t favoured = 0; favoured < 2; favoured++)
        if (stacks_left[favoured] < MOST_STACKS)
            stacks_left[favoured] = MOST_STACKS;
    double total = update_rates(seconds);
    double allowance = fair_allowance((1 - BY_RATE) * OBJECT_SAMPLER_PER_SECOND);
    double pressed = 0;
    for (size_t i = 0; i < active_count; i++)
        pressed += slots[active[i]].pressure_left > 0;
    for (size_t i = 0; i < active_count; i++) {
        struct slot *slot = &slots[active[i]];
        double by_rate = total > 0 ? BY_RATE * OBJECT_SAMPLER_PER_SECOND * slot->rate / total : 0;
        double allowed = fmin(MOST_PER_SLOT, allowance * claim_of(slot) + by_rate);
        allowed += slot->pressure_left ? PRESSED_PER_SECOND / pressed : 0;
        double level = slot->rate > allowed ? round(log2(slot->rate / allowed)) : 0;
        object_sampler_levels[active[i]] = (uint8_t)fmin(level, HIGHEST_LEVEL);
        slot->step = (uint16_t)fmin(UINT16_MAX, 2 * allowed * fmin(seconds, 1));
    }
}
