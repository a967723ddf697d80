#include "agent/collectors/causal/scope_lines.h"

#include "agent/collectors/causal/pauser.h"
#include "agent/frames/frame_roles.h"
#include "agent/frames/java_names.h"
#include "agent/frames/method_numbers.h"
#include "agent/jvm/walk/stack_walk.h"
#include "agent/origin/source_lines.h"
#include "classfile/instrument/jdk.h"
#include "runtime/base/clock.h"
#include "runtime/base/interned.h"
#include "runtime/options/rules.h"
#include "runtime/stacks/stack_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SLOTS = 1 << 15,
    MOST_PROBES = 64,
    MOST_PACKAGES_SHOWN = 6,
};

// A line of one method, as its class file numbers it. Lambdas and inlined Kotlin give one source line several.
struct line_slot {
    _Atomic uint32_t key;  // the method's number, then the line; 0 while the slot is free
    _Atomic uint32_t line; // the number of its scope_line, plus one; 0 until it is named
    _Atomic uint64_t time_ns;
};

static struct line_table {
    const struct options *options;
    struct packages scope; // empty to take the application's code
    struct method_numbers *methods;
    // The handler cannot work out a role, so it asks for one. Code outside the scope counts as a library.
    _Atomic bool asked[METHOD_NUMBERS_MOST];
    _Atomic uint8_t roles[METHOD_NUMBERS_MOST];
    struct line_slot slots[SLOTS];
    struct scope_line lines[SCOPE_LINES_MOST];
    size_t line_count;
    struct interned *names;
    char other_packages[400];
    size_t other_package_count;
} * table;

static _Atomic bool is_open;
static _Atomic unsigned noting_waits;
static _Atomic uint64_t selected_at, waited_ns;
static _Atomic uint32_t selection; // the line's number plus one, times 256, plus the percentage

struct scope_search {
    size_t depth;
    bool has_unknown_role; // so the frame to charge is not known either
    struct charge charge;
    uint32_t key;
};

static bool look_at_frame(void *state, const struct vm_method *method, size_t bytecode_index) {
    struct scope_search *search = state;
    struct vm_method_name name;
    vm_method_name(method, &name);
    uint16_t number = method_numbers_find(table->methods, &name);
    enum frame_role role = table->roles[number];
    if (role == FRAME_UNKNOWN) {
        table->asked[number] = number != METHOD_NUMBERS_NONE;
        search->has_unknown_role = true;
    }
    if (charge_offer(&search->charge, role))
        search->key = (uint32_t)number << 16 | vm_method_line(method, bytecode_index);
    return (!search->charge.is_settled || rules_tracks_any(table->options)) &&
           ++search->depth < STACK_STORE_JAVA_FRAMES;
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

// `removable` is the part of the time that falls in the running experiment. False if the stack has no line in scope.
static bool charge_line(struct delayed_thread *thread, const struct scope_search *search, int64_t time,
                        int64_t removable) {
    struct line_slot *slot = search->key && !search->has_unknown_role ? slot_of(search->key) : NULL;
    if (!slot)
        return false;
    uint32_t selected = selection;
    slot->time_ns += (uint64_t)time;
    if (selected % 256 && slot->line == selected / 256)
        delays_speed_up(&thread->account, removable * (selected % 256) / 100);
    return true;
}

static void take_sample(const struct thread_identity *identity, struct alarm_sample sample, const void *context) {
    struct delayed_thread *thread = delayed_threads_of(java_threads_find(identity->id));
    if (!thread || sample.quantity != QUANTITY_TIME || !stack_walk_has_room(identity->vm_thread, context))
        return;
    struct scope_search search = {0};
    stack_walk(identity->vm_thread, context, look_at_frame, &search);
    charge_line(thread, &search, sample.amount, sample.amount);
    pauser_check(thread);
}

void scope_lines_add_wait(struct delayed_thread *thread, int64_t waited) {
    if (waited < SCOPE_LINES_PERIOD_NS)
        return;
    int64_t selected_for = (int64_t)(clock_ns(CLOCK_MONOTONIC) - selected_at);
    noting_waits++;
    struct scope_search search = {0};
    if (is_open)
        stack_walk_blocked(thread->thread->address, look_at_frame, &search);
    if (charge_line(thread, &search, waited, waited < selected_for ? waited : selected_for))
        waited_ns += (uint64_t)waited;
    noting_waits--;
}

uint64_t scope_lines_take_waits(void) {
    return atomic_exchange(&waited_ns, 0);
}

const struct sampler_subscriber scope_lines_subscriber = {.sample = take_sample};

bool scope_lines_open(const struct options *options) {
    if (!(table = calloc(1, sizeof *table)))
        return false;
    struct problem checked_already;
    table->options = options;
    bool whole = (table->methods = method_numbers_new()) != NULL;
    for (size_t i = 0; whole && i < options->scope.count; i++)
        whole = packages_add(&table->scope, options->scope.items[i], &checked_already);
    is_open = whole;
    return whole;
}

void scope_lines_close(void) {
    if (!table)
        return;
    selection = 0;
    is_open = false;
    while (noting_waits)
        usleep(100);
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

static enum frame_role role_in_scope(const struct vm_method_name *raw) {
    struct member method = method_numbers_member(raw);
    struct class_name name = {raw->text, method.owner.length};
    enum frame_role role =
        frame_roles_of(table->options, &method, (struct class_source){.is_foreign_loader = !raw->of_jdk_loader});
    if (role == FRAME_AGENT || role == FRAME_LAMBDA || role == FRAME_LIBRARY_LAMBDA)
        return FRAME_LIBRARY;
    if (table->scope.count ? packages_hold_class(&table->scope, name) : frame_is_users(role))
        return role == FRAME_TRACKED ? role : FRAME_PROGRAM;
    if (!jdk_owns(method.owner, raw->of_jdk_loader))
        note_other_package(name);
    return FRAME_LIBRARY;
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
        if (table->asked[number] && table->roles[number] == FRAME_UNKNOWN)
            table->roles[number] = (uint8_t)role_in_scope(method_numbers_name(table->methods, (uint16_t)number));
    for (struct line_slot *slot = table->slots; slot < table->slots + SLOTS; slot++) {
        if (slot->key && !slot->line && table->line_count < SCOPE_LINES_MOST)
            name_slot(slot);
        if (slot->line) {
            struct scope_line *line = &table->lines[slot->line - 1];
            line->time_ns += atomic_exchange(&slot->time_ns, 0);
            line->samples = line->time_ns / SCOPE_LINES_PERIOD_NS;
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
    selected_at = clock_ns(CLOCK_MONOTONIC);
    selection = number == SCOPE_LINES_NONE ? 0 : (uint32_t)(number + 1) * 256 + percent;
}

const char *scope_lines_other_packages(void) {
    return table->other_packages;
}
