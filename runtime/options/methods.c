#include "runtime/options/methods.h"

#include "runtime/base/tables.h"
#include "runtime/options/lines.h"

struct methods {
    struct name_list names;
    UT_hash_handle hh;
    char class_name[];
};

struct track_reader {
    struct methods **set;
    struct methods *current;
};

static struct methods *find_or_add(struct methods **set, const char *class_name, size_t length) {
    struct methods *entry;
    HASH_FIND(hh, *set, class_name, length, entry);
    if (entry || !(entry = calloc(1, sizeof *entry + length + 1)))
        return entry;
    memcpy(entry->class_name, class_name, length);
    TABLE_ADD(*set, entry->class_name, length, entry);
    return entry;
}

bool methods_check(const struct name_list *items, struct problem *problem) {
    for (size_t i = 0; i < items->count; i++) {
        const char *dot = strrchr(items->items[i], '.');
        if (!dot || dot == items->items[i] || !dot[1])
            return problem_set(problem, "expected Class.method or Class.*, not '%.200s'", items->items[i]);
    }
    return true;
}

bool methods_check_operations(const struct name_list *items, struct problem *problem) {
    if (items->count > METHODS_MOST_OPERATIONS)
        return problem_set(problem, "at most %d operations can be counted", METHODS_MOST_OPERATIONS);
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i], *dot = strrchr(item, '.');
        if (!dot || dot == item || !dot[1] || strpbrk(item, "*()/#"))
            return problem_set(problem, "expected a method as in com.acme.Shop.doGet, not '%.200s'", item);
        if (dot[1] == '<')
            return problem_set(problem, "a constructor or initialiser cannot be an operation: '%.200s'", item);
    }
    return true;
}

bool methods_add_list(struct methods **set, const struct name_list *items, struct problem *problem) {
    for (size_t i = 0; i < items->count; i++) {
        const char *dot = strrchr(items->items[i], '.');
        struct methods *entry = find_or_add(set, items->items[i], (size_t)(dot - items->items[i]));
        if (!entry || !name_list_add(&entry->names, dot + 1))
            return problem_set(problem, "out of memory");
    }
    return true;
}

static bool read_track_line(void *context, char *line, bool indented, struct problem *problem) {
    struct track_reader *reader = context;
    // No method has a dot in its name, so spaces before such a line are stray.
    if (!indented || strchr(line, '.'))
        return (reader->current = find_or_add(reader->set, line, strlen(line))) ||
               problem_set(problem, "out of memory");
    if (!reader->current)
        return problem_set(problem, "method '%.200s' comes before any class; a class's name starts in column 1", line);
    return name_list_add(&reader->current->names, line) || problem_set(problem, "out of memory");
}

bool methods_add_track_file(struct methods **set, const struct options *options, struct problem *problem) {
    struct track_reader reader = {.set = set};
    return lines_read(options, options->track_file, read_track_line, &reader, problem);
}

void methods_free(struct methods *set) {
    for (struct methods *entry = set; entry; entry = entry->hh.next)
        name_list_clear(&entry->names);
    TABLE_FREE(set);
}

bool methods_hold(const struct methods *set, const char *class_name, const char *method) {
    const struct methods *entry;
    HASH_FIND_STR(set, class_name, entry);
    return entry && (name_list_holds(&entry->names, method) || name_list_holds(&entry->names, "*"));
}

uint64_t methods_checksum(const struct methods *set) {
    uint64_t sum = 0;
    for (const struct methods *entry = set; entry; entry = entry->hh.next) {
        for (size_t i = 0; i < entry->names.count; i++) {
            unsigned method_hash = 0;
            HASH_VALUE(entry->names.items[i], strlen(entry->names.items[i]), method_hash);
            sum += (uint64_t)(entry->hh.hashv | 1) * (method_hash | 1);
        }
    }
    return sum;
}
