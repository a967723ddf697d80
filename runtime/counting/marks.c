#include "runtime/counting/marks.h"

static union marks {
    _Alignas(64) _Atomic uint8_t bytes[MARKS_PER_TABLE];
    _Atomic uint64_t words[MARKS_PER_TABLE / sizeof(uint64_t)];
} marks[COUNTERS_MOST_TABLES];
static _Atomic(struct counter_table *) tables[COUNTERS_MOST_TABLES];
static _Atomic size_t table_count;

// A list of slots for each mark. A link is one more than the slot, or 0 at the end.
static _Atomic uint16_t first_slot[MARKS_PER_TABLE], next_slot[COUNTERS_CELLS];

_Atomic uint8_t *marks_add_table(struct counter_table *table) {
    size_t number = table_count++;
    if (number >= COUNTERS_MOST_TABLES)
        return NULL;
    table->number = (uint32_t)number;
    tables[number] = table;
    return marks[number].bytes;
}

void marks_add_slot(uint32_t slot, uint32_t site) {
    next_slot[slot] = first_slot[site % MARKS_PER_TABLE];
    first_slot[site % MARKS_PER_TABLE] = (uint16_t)(slot + 1);
}

void marks_remove_slot(uint32_t slot, uint32_t site) {
    _Atomic uint16_t *link = &first_slot[site % MARKS_PER_TABLE];
    while (*link != slot + 1)
        link = &next_slot[*link - 1];
    *link = next_slot[slot];
}

// All in one go, because the thread must fetch the cache line back after each write from here.
static bool take_marks(union marks *shared, union marks *taken) {
    bool any = false;
    for (size_t word = 0; word < MARKS_PER_TABLE / sizeof(uint64_t); word++) {
        bool set = atomic_load_explicit(&shared->words[word], memory_order_relaxed);
        atomic_init(&taken->words[word], set ? atomic_exchange(&shared->words[word], 0) : 0);
        any |= set;
    }
    return any;
}

static size_t list_slots(union marks *taken, uint16_t *slots) {
    uint64_t marked[COUNTERS_CELLS / 64] = {0};
    for (size_t mark = 0; mark < MARKS_PER_TABLE; mark++)
        for (uint32_t link = taken->bytes[mark] ? first_slot[mark] : 0; link; link = next_slot[link - 1])
            marked[(link - 1) / 64] |= 1ULL << (link - 1) % 64;
    size_t count = 0;
    for (size_t word = 0; word < COUNTERS_CELLS / 64; word++)
        for (uint64_t bits = marked[word]; bits; bits &= bits - 1)
            slots[count++] = (uint16_t)(word * 64 + (size_t)__builtin_ctzll(bits));
    return count;
}

void marks_visit(void (*visit)(struct counter_table *table, const uint16_t *slots, size_t count)) {
    static uint16_t slots[COUNTERS_CELLS];
    union marks taken;
    size_t count = table_count;
    for (size_t number = 0; number < count && number < COUNTERS_MOST_TABLES; number++)
        if (take_marks(&marks[number], &taken))
            visit(tables[number], slots, list_slots(&taken, slots));
}
