#include "runtime/counting/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

// Numbers are handed out in blocks of a power of two, so that a freed block fits another class.
enum {
    SMALLEST_BLOCK_BITS = 3,
    PAGE_BITS = 16,
    PAGE_SLOTS = 1 << (PAGE_BITS - SMALLEST_BLOCK_BITS),
    BUCKETS = 1 << 14,
    FEWEST_TO_SWEEP = 256,
    // Bounds the search, so that a class which a thousand loaders define does not take quadratic time.
    MOST_TWINS_SEARCHED = 64,
};

typedef _Atomic(struct class_record *) record_slot;

struct free_block {
    struct free_block *next;
    uint32_t first_site;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t removal_lock = PTHREAD_MUTEX_INITIALIZER; // lets a visit run without holding up class loading
static _Atomic(record_slot *) pages[REGISTRY_MOST_SITES >> PAGE_BITS];
static struct class_record *buckets[BUCKETS];
static struct free_block *free_blocks[32];
static record_slot records;
static uint32_t next_site = 1 << SMALLEST_BLOCK_BITS; // the first few numbers are special callers
static _Atomic size_t mortal_records;
static size_t dying_records, next_sweep = FEWEST_TO_SWEEP; // the sweeper's

struct class_record *registry_new_record(size_t site_count, size_t strings_size) {
    if (site_count > REGISTRY_MOST_SITES || strings_size > UINT32_MAX)
        return NULL;
    struct class_record *record = calloc(1, sizeof *record + site_count * sizeof record->sites[0] + strings_size);
    if (record) {
        record->site_count = (uint32_t)site_count;
        record->strings_size = (uint32_t)strings_size;
    }
    return record;
}

static unsigned block_bits(const struct class_record *record) {
    unsigned bits = SMALLEST_BLOCK_BITS;
    while (1U << bits < record->site_count)
        bits++;
    return bits;
}

static record_slot *slot_of(uint32_t site) {
    record_slot *page = site < REGISTRY_MOST_SITES ? atomic_load(&pages[site >> PAGE_BITS]) : NULL;
    return page ? &page[(site >> SMALLEST_BLOCK_BITS) % PAGE_SLOTS] : NULL;
}

static void point_slots(const struct class_record *record, struct class_record *value) {
    for (uint32_t i = 0; i < record->site_count; i += 1 << SMALLEST_BLOCK_BITS) {
        record_slot *slot = slot_of(record->first_site + i);
        if (slot)
            atomic_store(slot, value);
    }
}

static uint32_t take_block(unsigned bits) {
    struct free_block *block = free_blocks[bits];
    if (block) {
        uint32_t first = block->first_site;
        free_blocks[bits] = block->next;
        free(block);
        return first;
    }
    uint32_t end = next_site + (1U << bits);
    if (end > REGISTRY_MOST_SITES)
        return 0;
    for (uint32_t page = next_site >> PAGE_BITS; page <= (end - 1) >> PAGE_BITS; page++) {
        if (!atomic_load(&pages[page]))
            atomic_store(&pages[page], calloc(PAGE_SLOTS, sizeof(record_slot)));
        if (!atomic_load(&pages[page]))
            return 0;
    }
    next_site = end;
    return end - (1U << bits);
}

static bool are_twins(const struct class_record *left, const struct class_record *right) {
    if (left->hash != right->hash || left->site_count != right->site_count ||
        left->strings_size != right->strings_size || left->library != right->library)
        return false;
    for (uint32_t i = 0; i < left->site_count; i++)
        if (memcmp(&left->sites[i], &right->sites[i], offsetof(struct site_record, shape)) != 0)
            return false;
    return memcmp(registry_string(left, 0), registry_string(right, 0), left->strings_size) == 0;
}

static size_t borrow_twins(const struct class_record *record, struct class_record *twins[MOST_TWINS_SEARCHED]) {
    size_t count = 0;
    pthread_mutex_lock(&lock);
    struct class_record *old = buckets[record->hash % BUCKETS];
    for (; old && count < MOST_TWINS_SEARCHED; old = old->next_in_bucket) {
        if (!old->dying && are_twins(old, record)) {
            old->borrowers++;
            twins[count++] = old;
        }
    }
    pthread_mutex_unlock(&lock);
    return count;
}

static struct class_record *find_twin(const struct class_record *record, const struct loader_calls *loaders) {
    struct class_record *twins[MOST_TWINS_SEARCHED];
    struct class_record *found = NULL;
    size_t count = borrow_twins(record, twins);
    for (size_t i = 0; i < count; i++) {
        if (!found && loaders->is_same(loaders->context, twins[i]->loader, record->loader))
            found = twins[i];
        twins[i]->borrowers--;
    }
    return found;
}

// Two threads that add equal records at once each get numbers of their own, under the same names.
struct class_record *registry_add(struct class_record *record, const struct loader_calls *loaders) {
    HASH_VALUE(record->sites, record->site_count * sizeof record->sites[0] + record->strings_size, record->hash);
    struct class_record *twin = find_twin(record, loaders);
    if (twin)
        return twin;
    pthread_mutex_lock(&lock);
    record->first_site = take_block(block_bits(record));
    if (record->first_site) {
        record->next_in_bucket = buckets[record->hash % BUCKETS];
        buckets[record->hash % BUCKETS] = record;
        record->next = atomic_load(&records);
        atomic_store(&records, record);
        point_slots(record, record);
        mortal_records += record->loader != NULL;
    }
    pthread_mutex_unlock(&lock);
    return record->first_site ? record : NULL;
}

struct site_record *registry_find(uint32_t site, const struct class_record **record) {
    record_slot *slot = slot_of(site);
    struct class_record *found = slot ? atomic_load(slot) : NULL;
    if (!found || site - found->first_site >= found->site_count)
        return NULL;
    *record = found;
    return &found->sites[site - found->first_site];
}

void registry_visit(void (*visit)(const struct class_record *, void *), void *context) {
    pthread_mutex_lock(&removal_lock);
    for (const struct class_record *record = atomic_load(&records); record; record = record->next)
        visit(record, context);
    pthread_mutex_unlock(&removal_lock);
}

static void mark_dying(struct class_record *record, const struct loader_calls *loaders) {
    pthread_mutex_lock(&lock);
    record->dying = !record->borrowers;
    pthread_mutex_unlock(&lock);
    if (record->dying) {
        void *loader = record->loader;
        record->loader = NULL;
        loaders->release(loaders->context, loader);
        mortal_records--;
        dying_records++;
    }
}

bool registry_mark_dying(const struct loader_calls *loaders) {
    if (mortal_records >= next_sweep) {
        for (struct class_record *record = atomic_load(&records); record; record = record->next)
            if (record->loader && loaders->is_dead(loaders->context, record->loader))
                mark_dying(record, loaders);
        next_sweep = mortal_records + mortal_records / 2 + FEWEST_TO_SWEEP;
    }
    return dying_records > 0;
}

bool registry_begin_removal(void) {
    return pthread_mutex_trylock(&removal_lock) == 0;
}

static void discard(struct class_record *record) {
    point_slots(record, NULL);
    struct free_block *block = malloc(sizeof *block);
    if (block) {
        *block = (struct free_block){free_blocks[block_bits(record)], record->first_site};
        free_blocks[block_bits(record)] = block;
    }
    free(record);
}

static void remove_dying(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct class_record **link = &buckets[i]; *link;) {
            if ((*link)->dying)
                *link = (*link)->next_in_bucket;
            else
                link = &(*link)->next_in_bucket;
        }
    }
    struct class_record *first = atomic_load(&records);
    for (struct class_record **link = &first; *link;) {
        struct class_record *record = *link;
        if (record->dying) {
            *link = record->next;
            discard(record);
        } else {
            link = &record->next;
        }
    }
    atomic_store(&records, first);
    pthread_mutex_unlock(&lock);
    dying_records = 0;
}

void registry_end_removal(bool may_go) {
    if (may_go)
        remove_dying();
    pthread_mutex_unlock(&removal_lock);
}
