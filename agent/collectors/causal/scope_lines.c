#include "agent/collectors/causal/scope_lines.h"

#include "agent/collectors/causal/pauser.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/frames/method_numbers.h"
#include "agent/jvm/walk/stack_walk.h"
#include "agent/origin/source_lines.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/policy.h"
#include "runtime/base/interned.h"
#include "runtime/base/packages.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SLOTS = 1 << 15,
    MOST_PROBES = 64,
    MOST_DEPTH = 1024,
    MOST_PACKAGES_SHOWN = 6,
};

enum method_role {
    ROLE_NOT_SEEN,
    ROLE_ASKED,
    ROLE_IN_SCOPE,
    ROLE_OUTSIDE,
};

// A line of one method, as its class file numbers it. Lambdas and inlined Kotlin give one source line several.
struct line_slot {
    _Atomic uint32_t key;  // the method's number, then the line; 0 while the slot is free
    _Atomic uint32_t line; // the number of its scope_line, plus one; 0 until it is named
    _Atomic uint64_t time_ns, samples;
};

static struct line_table {
    const struct options *options;
    struct packages scope; // empty to take the application's code
    struct method_numbers *methods;
    _Atomic uint8_t roles[METHOD_NUMBERS_MOST];
    struct line_slot slots[SLOTS];
    struct scope_line lines[SCOPE_LINES_MOST];
    size_t line_count;
    struct interned *names;
    char other_packages[400];
    size_t other_package_count;
} * table;

static _Atomic uint32_t selection; // the line's number plus one, times 256, plus the percentage

struct scope_search {
    size_t depth;
    bool is_unsure; // a nearer method may be in scope too
    uint32_t key;
};

static bool look_at_frame(void *state, const struct vm_method *method, size_t bytecode_index) {
    struct scope_search *search = state;
    struct vm_method_name name;
    vm_method_name(method, &name);
    uint16_t number = method_numbers_find(table->methods, &name);
    uint8_t role = ROLE_NOT_SEEN;
    if (number != METHOD_NUMBERS_NONE)
        atomic_compare_exchange_strong(&table->roles[number], &role, ROLE_ASKED);
    search->is_unsure |= role == ROLE_NOT_SEEN || role == ROLE_ASKED;
    if (role == ROLE_IN_SCOPE && !search->is_unsure)
        search->key = (uint32_t)number << 16 | vm_method_line(method, bytecode_index);
    return role != ROLE_IN_SCOPE && ++search->depth < MOST_DEPTH;
}

static struct line_slot *slot_of(uint32_t key) {
    for (uint32_t i = 0; i < MOST_PROBES; i++) {
        struct line_slot *slot = &table->slots[((key * 0x9E3779B1U >> 16) + i) % SLOTS];
        uint32_t found = 0;
        if (atomic_compare_exchange_strong(&slot->key, &found, key) || found == key)
            return slot;
    }
    return NULL;
}

static void take_sample(const struct thread_identity *identity, struct alarm_sample sample, const void *context) {
    struct delayed_thread *thread = delayed_threads_find(identity->id);
    if (!thread || !stack_walk_has_room(identity->vm_thread, context))
        return;
    struct scope_search search = {0};
    stack_walk(identity->vm_thread, context, look_at_frame, &search);
    struct line_slot *slot = search.key ? slot_of(search.key) : NULL;
    if (slot) {
        uint32_t selected = selection;
        slot->time_ns += (uint64_t)sample.amount;
        slot->samples++;
        if (selected % 256 && slot->line == selected / 256)
            delays_speed_up(&thread->account, sample.amount * (selected % 256) / 100);
    }
    pauser_check(thread);
}

static void ignore_unsampled(const struct thread_identity *thread, enum unsampled_reason reason, size_t quantity,
                             int64_t amount) {
    (void)thread;
    (void)reason;
    (void)quantity;
    (void)amount;
}

const struct thread_listener scope_lines_listener = {take_sample, ignore_unsampled};

bool scope_lines_open(const struct options *options) {
    if (!(table = calloc(1, sizeof *table)))
        return false;
    struct problem checked_already;
    table->options = options;
    bool whole = (table->methods = method_numbers_new()) != NULL;
    for (size_t i = 0; whole && i < options->scope.count; i++)
        whole = packages_add(&table->scope, options->scope.items[i], &checked_already);
    return whole;
}

void scope_lines_close(void) {
    if (!table)
        return;
    selection = 0;
    method_numbers_free(table->methods);
    packages_free(&table->scope);
    interned_free(&table->names);
    free(table);
    table = NULL;
}

static void note_other_package(struct class_name name) {
    char label[PACKAGES_LABEL_SIZE];
    struct class_name owner = packages_owner(name);
    (void)snprintf(label, sizeof label, "%.*s", (int)(owner.length ? owner.length : name.length), name.text);
    for (char *at = label; (at = strchr(at, '/'));)
        *at = '.';
    if (table->other_package_count == MOST_PACKAGES_SHOWN || interned_find(table->names, label) ||
        !interned_add(&table->names, label))
        return;
    size_t used = strlen(table->other_packages);
    (void)snprintf(table->other_packages + used, sizeof table->other_packages - used, "%s%s",
                   table->other_package_count++ ? ", " : "", label);
}

static bool is_in_scope(const struct vm_method_name *method) {
    struct bytes owner = bytes_of(method->text);
    struct class_name name = {method->text, owner.length};
    if (java_names_is_lambda(owner) || bytes_start_with(owner, REWRITE_PROBE_CLASS))
        return false;
    bool inside = table->scope.count ? packages_hold_class(&table->scope, name)
                                     : !current_stack_is_library_by_name(table->options, owner, method->of_jdk_loader);
    if (!inside && !jdk_owns(owner, method->of_jdk_loader))
        note_other_package(name);
    return inside;
}

// NULL when memory runs out.
static const char *name_of(uint32_t key) {
    const char *owner = method_numbers_name(table->methods, (uint16_t)(key >> 16))->text;
    const char *slash = strrchr(owner, '/');
    const char *simple = slash ? slash + 1 : owner;
    size_t length = *simple ? (size_t)(strchrnul(simple + 1, '$') - owner) : 0;
    struct arena arena = {0};
    const char *top_level = java_names_class(&arena, (struct bytes){(const uint8_t *)owner, length});
    char name[VM_METHOD_NAME_BYTES + 8];
    (void)snprintf(name, sizeof name, "%s:%u", top_level ? top_level : "?",
                   source_lines_translate_by_name(bytes_of(owner), (uint16_t)key));
    arena_release(&arena);
    return interned_add(&table->names, name);
}

static void name_slot(struct line_slot *slot) {
    const char *name = name_of(slot->key);
    size_t number = 0;
    while (number < table->line_count && table->lines[number].name != name)
        number++;
    if (!name || number == SCOPE_LINES_MOST)
        return;
    table->lines[number].name = name;
    table->line_count += number == table->line_count;
    slot->line = (uint32_t)number + 1;
}

void scope_lines_update(void) {
    for (size_t number = 0; number < METHOD_NUMBERS_MOST; number++)
        if (table->roles[number] == ROLE_ASKED)
            table->roles[number] =
                is_in_scope(method_numbers_name(table->methods, (uint16_t)number)) ? ROLE_IN_SCOPE : ROLE_OUTSIDE;
    for (struct line_slot *slot = table->slots; slot < table->slots + SLOTS; slot++) {
        if (slot->key && !slot->line && table->line_count < SCOPE_LINES_MOST)
            name_slot(slot);
        if (slot->line) {
            table->lines[slot->line - 1].time_ns += atomic_exchange(&slot->time_ns, 0);
            table->lines[slot->line - 1].samples += atomic_exchange(&slot->samples, 0);
        }
    }
}

size_t scope_lines_count(void) {
    return table->line_count;
}

const struct scope_line *scope_lines_at(size_t number) {
    return &table->lines[number];
}

void scope_lines_select(size_t number, unsigned percent) {
    selection = number == SCOPE_LINES_NONE ? 0 : (uint32_t)(number + 1) * 256 + percent;
}

const char *scope_lines_other_packages(void) {
    return table->other_packages;
}
