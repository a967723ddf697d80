#include "runtime/options/histograms.h"

#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "runtime/options/lines.h"

#define ANY_TYPE "*"

struct bounds {
    int32_t lengths[OPTIONS_MAX_BOUNDS];
    size_t count;
};

struct histograms {
    struct bounds bounds;
    UT_hash_handle hh;
    char type[];
};

static bool insert_bound(struct bounds *bounds, const char *text, bool keep_repeats, struct problem *problem) {
    uint64_t length;
    if (!units_parse_count(text, &length) || length > INT32_MAX)
        return problem_set(problem, "expected array lengths such as 4,16,64, not '%.200s'", text);
    size_t place = 0;
    while (place < bounds->count && bounds->lengths[place] < (int32_t)length)
        place++;
    if (!keep_repeats && place < bounds->count && bounds->lengths[place] == (int32_t)length)
        return true;
    if (bounds->count == OPTIONS_MAX_BOUNDS)
        return problem_set(problem, "a histogram has at most %d bounds", OPTIONS_MAX_BOUNDS);
    memmove(bounds->lengths + place + 1, bounds->lengths + place, (bounds->count++ - place) * sizeof(int32_t));
    bounds->lengths[place] = (int32_t)length;
    return true;
}

// As in aprof, the option keeps a repeated bound and the file does not.
static bool read_option(const struct name_list *lengths, struct bounds *bounds, struct problem *problem) {
    for (size_t i = 0; i < lengths->count; i++) {
        if (!insert_bound(bounds, lengths->items[i], true, problem))
            return false;
    }
    return true;
}

static bool put(struct histograms **table, const char *type, const struct bounds *bounds, struct problem *problem) {
    struct histograms *entry;
    size_t length = strlen(type);
    HASH_FIND_STR(*table, type, entry);
    if (!entry && (entry = calloc(1, sizeof *entry + length + 1))) {
        memcpy(entry->type, type, length + 1);
        TABLE_ADD(*table, entry->type, length, entry);
    }
    if (!entry)
        return problem_set(problem, "out of memory");
    entry->bounds = *bounds;
    return true;
}

static bool read_line(void *table, char *line, bool indented, struct problem *problem) {
    (void)indented;
    const char *type = strchr(line, '=') ? name_list_trim(strsep(&line, "=")) : ANY_TYPE;
    size_t length = strlen(type);
    if (strcmp(type, ANY_TYPE) != 0 && (length < 3 || strcmp(type + length - 2, "[]") != 0))
        return problem_set(problem, "expected an array type such as char[], or *, not '%.200s'", type);
    struct bounds bounds = {0};
    while (line) {
        const char *number = name_list_trim(strsep(&line, ","));
        if (*number && !insert_bound(&bounds, number, false, problem))
            return false;
    }
    return put(table, type, &bounds, problem);
}

bool histograms_check(const struct name_list *lengths, struct problem *problem) {
    struct bounds bounds = {0};
    return read_option(lengths, &bounds, problem);
}

bool histograms_build(struct histograms **table, const struct options *options, struct problem *problem) {
    struct bounds bounds = {0};
    return read_option(&options->histogram, &bounds, problem) && put(table, ANY_TYPE, &bounds, problem) &&
           lines_read(options, options->histogram_file, read_line, table, problem);
}

void histograms_free(struct histograms *table) {
    TABLE_FREE(table);
}

size_t histograms_bounds(const struct histograms *table, const char *type, const int32_t **bounds) {
    const struct histograms *entry;
    HASH_FIND_STR(table, type, entry);
    if (!entry)
        HASH_FIND_STR(table, ANY_TYPE, entry);
    *bounds = entry ? entry->bounds.lengths : NULL;
    return entry ? entry->bounds.count : 0;
}
