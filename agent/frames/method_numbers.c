#include "agent/frames/method_numbers.h"

#include "runtime/base/pages.h"

#include <stdatomic.h>
#include <string.h>

#define WORD sizeof(uint64_t)

enum {
    TEXT_WORDS = 1 << 20,
    MOST_NAMES = METHOD_NUMBERS_MOST / 8 * 7,
};

// A name's number is the slot of the hash table that it has taken.
struct method_numbers {
    _Atomic uint32_t slots[METHOD_NUMBERS_MOST]; // where the name starts in `text`, plus one
    _Atomic uint8_t roles[METHOD_NUMBERS_MOST];
    _Atomic uint32_t names, used_words;
    uint64_t text[TEXT_WORDS + sizeof(struct vm_method_name) / WORD];
};

struct method_numbers *method_numbers_new(void) {
    return pages_reserve(sizeof(struct method_numbers), PAGES_ANYWHERE);
}

void method_numbers_free(struct method_numbers *numbers) {
    if (numbers)
        munmap(numbers, sizeof *numbers);
}

const struct vm_method_name *method_numbers_name(const struct method_numbers *numbers, uint16_t number) {
    return (const struct vm_method_name *)&numbers->text[numbers->slots[number] - 1];
}

static uint16_t first_slot(const struct vm_method_name *name) {
    uint64_t hash = 0;
    for (size_t at = 0; at < name->length; at += WORD) {
        uint64_t word = 0;
        if (name->length - at >= WORD)
            memcpy(&word, name->text + at, WORD);
        else
            memcpy(&word, name->text + at, name->length - at);
        hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15U;
    }
    return (uint16_t)(hash >> 48);
}

static bool are_equal(const struct vm_method_name *a, const struct vm_method_name *b) {
    return a->length == b->length && a->of_jdk_loader == b->of_jdk_loader && memcmp(a->text, b->text, a->length) == 0;
}

// Returns what a slot holds for the copy, or 0 if there is no room.
static uint32_t keep_copy(struct method_numbers *numbers, const struct vm_method_name *name) {
    size_t size = offsetof(struct vm_method_name, text) + name->length;
    if (numbers->names >= MOST_NAMES || numbers->used_words >= TEXT_WORDS)
        return 0;
    uint32_t start = atomic_fetch_add(&numbers->used_words, (uint32_t)((size + WORD - 1) / WORD));
    if (start >= TEXT_WORDS || numbers->names++ >= MOST_NAMES)
        return 0;
    memcpy(&numbers->text[start], name, size);
    return start + 1;
}

// Some slots always stay empty, so the search ends.
uint16_t method_numbers_find(struct method_numbers *numbers, const struct vm_method_name *name) {
    uint32_t copy = 0;
    for (uint16_t number = first_slot(name);; number++) {
        if (number == METHOD_NUMBERS_NONE)
            continue;
        uint32_t held = numbers->slots[number];
        if (!held && !copy && !(copy = keep_copy(numbers, name)))
            return METHOD_NUMBERS_NONE;
        if ((!held && atomic_compare_exchange_strong(&numbers->slots[number], &held, copy)) ||
            are_equal(method_numbers_name(numbers, number), name))
            return number;
    }
}

enum frame_role method_numbers_role(const struct method_numbers *numbers, uint16_t number) {
    return numbers->roles[number];
}

void method_numbers_set_role(struct method_numbers *numbers, uint16_t number, enum frame_role role) {
    numbers->roles[number] = (uint8_t)role;
}

struct member method_numbers_member(const struct vm_method_name *name) {
    struct member method = {.owner = bytes_of(name->text)};
    method.name = bytes_of(name->text + method.owner.length + 1);
    method.descriptor = bytes_of((const char *)method.name.data + method.name.length + 1);
    return method;
}
