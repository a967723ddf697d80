#include "runtime/memory/mappings.h"

#include "runtime/base/kernel_files.h"
#include "runtime/memory/own_memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    ARENA_ALIGNMENT = 64 << 20, // of glibc's heaps
    MOST_GUARD_PAGES = 8,
    SHALLOW_STACK = 128 << 10,
    MOST_STATIC_DATA = 1 << 20,
    LARGEST_FOR_SMAPS_KB = 1 << 20,
    WINDOW_PAGES = 256,
    MOST_WINDOWS = 256,
    HEAP_VIEWS = 3,
};

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_MAPPED_ONCE (UINT64_C(1) << 56)

enum backing {
    BY_NOTHING,
    BY_BREAK, // malloc's first arena
    BY_HEAP_FILE,
    BY_RUNTIME_FILE,
    BY_OTHER_FILE,
    BY_FIRST_STACK,
};

struct mapping {
    uint64_t start, end, inode, resident, proportional;
    enum backing backing;
    bool readable, writable, executable, shared;
    bool has_flags, unreserved, no_huge_pages;
};

struct mapping_walk {
    const struct landmarks *landmarks;
    int pagemap, memory;
    uint64_t page_size;
    struct mapping previous;
    // The run of mappings of one library, which becomes jtally's once jtally's code turns up in it.
    uint64_t library_inode, library_resident;
    enum memory_part library_part;
    struct mapping_totals totals;
};

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static enum backing backing_of(const char *path) {
    if (strcmp(path, "[heap]") == 0)
        return BY_BREAK;
    if (strncmp(path, "[stack", strlen("[stack")) == 0)
        return BY_FIRST_STACK;
    if (*path != '/' || strstr(path, "/anon_hugepage"))
        return BY_NOTHING;
    if (strstr(path, "java_heap"))
        return BY_HEAP_FILE;
    bool of_runtime = ends_with(path, "/lib/modules") || ends_with(path, ".jar") || ends_with(path, ".jsa") ||
                      ends_with(path, ".aot") || ends_with(path, "gconv-modules.cache") || strstr(path, "/hsperfdata_");
    return of_runtime ? BY_RUNTIME_FILE : BY_OTHER_FILE;
}

static char *after_word(char *text) {
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

// The line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
static bool parse_heading(char *line, struct mapping *mapping) {
    char *at;
    uint64_t start = strtoull(line, &at, 16);
    if (at == line || *at != '-')
        return false;
    uint64_t end = strtoull(at + 1, &at, 16);
    if (end <= start || strlen(at) < strlen(" rwxp"))
        return false;
    *mapping = (struct mapping){.start = start,
                                .end = end,
                                .readable = at[1] == 'r',
                                .writable = at[2] == 'w',
                                .executable = at[3] == 'x',
                                .shared = at[4] == 's'};
    at = after_word(after_word(after_word(at + 1)));
    mapping->inode = strtoull(at, NULL, 10);
    mapping->backing = backing_of(after_word(at));
    return true;
}

static uint64_t bytes_after(const char *line, const char *label) {
    return strncmp(line, label, strlen(label)) == 0 ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

static void parse_detail(const char *line, struct mapping *mapping) {
    uint64_t huge = bytes_after(line, "Private_Hugetlb:") + bytes_after(line, "Shared_Hugetlb:");
    mapping->resident += bytes_after(line, "Rss:") + huge;
    mapping->proportional += bytes_after(line, "Pss:") + huge;
    if (strncmp(line, "VmFlags:", strlen("VmFlags:")) != 0)
        return;
    mapping->has_flags = true;
    mapping->unreserved = strstr(line, " nr") != NULL;
    mapping->no_huge_pages = strstr(line, " nh") != NULL;
}

static void look_up_pages(const struct mapping_walk *walk, struct mapping *mapping) {
    uint64_t first = mapping->start / walk->page_size, pages = (mapping->end - mapping->start) / walk->page_size;
    uint64_t stride = MAX(WINDOW_PAGES, pages / MOST_WINDOWS), seen = 0, present = 0, once = 0;
    for (uint64_t at = 0, entries[WINDOW_PAGES]; at < pages; at += stride) {
        size_t count = MIN(WINDOW_PAGES, pages - at);
        if (!own_memory_read(walk->pagemap, (first + at) * sizeof *entries, entries, count * sizeof *entries))
            break;
        seen += count;
        for (size_t i = 0; i < count; i++) {
            present += (entries[i] & PAGE_PRESENT) != 0;
            once += (entries[i] & PAGE_PRESENT) && (entries[i] & PAGE_MAPPED_ONCE);
        }
    }
    double scale = seen ? (double)(mapping->end - mapping->start) / (double)seen : 0;
    mapping->resident = (uint64_t)((double)present * scale);
    mapping->proportional = (uint64_t)(((double)once + (double)(present - once) / HEAP_VIEWS) * scale);
}

// glibc keeps a thread's descriptor at the top of its stack, and one of its fields points to itself.
static bool ends_in_thread_descriptor(const struct mapping_walk *walk, const struct mapping *mapping) {
    uint64_t words[512], address = mapping->end - sizeof words;
    if (!own_memory_read(walk->memory, address, words, sizeof words))
        return true;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (words[i] == address + i * sizeof *words)
            return true;
    return false;
}

static bool follows_guard(const struct mapping_walk *walk, const struct mapping *mapping) {
    const struct mapping *guard = &walk->previous;
    return guard->end == mapping->start && guard->backing == BY_NOTHING && !guard->readable &&
           guard->end - guard->start <= MOST_GUARD_PAGES * walk->page_size;
}

// Linux joins neighbours that are alike, so what comes beyond `most` is something else.
static void add_up_to(struct mapping_walk *walk, const struct mapping *mapping, enum memory_part part, uint64_t most) {
    uint64_t own = MIN(mapping->resident, most);
    walk->totals.resident[part] += own;
    walk->totals.resident[PART_UNEXPLAINED] += mapping->resident - own;
    walk->totals.unexplained_size += mapping->resident > own || !most ? mapping->end - mapping->start : 0;
}

static void add_anonymous(struct mapping_walk *walk, const struct mapping *mapping) {
    const struct mapping *previous = &walk->previous;
    uint64_t *resident = walk->totals.resident;
    bool aligned = mapping->start % ARENA_ALIGNMENT == 0 && mapping->writable;
    if (mapping->executable) {
        resident[PART_CODE] += mapping->resident;
    } else if (mapping->backing == BY_BREAK || (aligned && (mapping->unreserved || !mapping->has_flags))) {
        resident[PART_MALLOC_USED] += mapping->resident;
        walk->totals.arena_size += mapping->end - mapping->start;
    } else if (mapping->unreserved && mapping->no_huge_pages) { // as runtime/base/pages.h maps them
        resident[PART_JTALLY] += mapping->resident;
    } else if (follows_guard(walk, mapping)) {
        bool alone = mapping->resident <= SHALLOW_STACK || ends_in_thread_descriptor(walk, mapping);
        add_up_to(walk, mapping, PART_STACKS, alone ? UINT64_MAX : SHALLOW_STACK);
    } else if (previous->end == mapping->start && previous->writable && previous->inode &&
               previous->inode == walk->library_inode) {
        add_up_to(walk, mapping, walk->library_part, MOST_STATIC_DATA);
    } else if (mapping->readable) {
        add_up_to(walk, mapping, PART_UNEXPLAINED, 0);
    }
}

// A library starts with a private mapping that cannot be written, which Java cannot make.
static void add_file(struct mapping_walk *walk, const struct mapping *mapping) {
    uint64_t *resident = walk->totals.resident;
    if (mapping->shared || (mapping->writable && mapping->inode != walk->library_inode)) {
        resident[PART_MAPPED] += mapping->resident;
        return;
    }
    if (mapping->inode != walk->library_inode) {
        walk->library_inode = mapping->inode;
        walk->library_resident = 0;
        walk->library_part = PART_LIBRARIES;
    }
    if (walk->landmarks->own_code >= mapping->start && walk->landmarks->own_code < mapping->end) {
        resident[walk->library_part] -= walk->library_resident;
        resident[walk->library_part = PART_JTALLY] += walk->library_resident;
    }
    walk->library_resident += mapping->resident;
    resident[walk->library_part] += mapping->resident;
}

static void add_mapping(struct mapping_walk *walk, struct mapping *mapping) {
    struct mapping_totals *totals = &walk->totals;
    if (walk->pagemap >= 0 && mapping->readable)
        look_up_pages(walk, mapping);
    uint64_t low = MAX(mapping->start, walk->landmarks->heap_start),
             high = MIN(mapping->end, walk->landmarks->heap_end);
    if (mapping->backing == BY_HEAP_FILE) {
        totals->resident[PART_HEAP] += mapping->proportional;
        totals->heap_committed += mapping->proportional;
        totals->heap_has_views |= mapping->resident > mapping->proportional + mapping->proportional / 100;
    } else if (low < high) {
        double share = (double)(high - low) / (double)(mapping->end - mapping->start);
        add_up_to(walk, mapping, PART_HEAP, (uint64_t)(share * (double)mapping->resident) + 1);
        totals->heap_committed += mapping->writable ? high - low : 0;
    } else if (mapping->backing == BY_FIRST_STACK) {
        totals->resident[PART_STACKS] += mapping->resident;
    } else if (mapping->backing == BY_RUNTIME_FILE) {
        totals->resident[PART_LIBRARIES] += mapping->resident;
    } else if (mapping->backing == BY_OTHER_FILE) {
        add_file(walk, mapping);
    } else {
        add_anonymous(walk, mapping);
    }
    totals->count++;
    walk->previous = *mapping;
}

struct mapping_totals mappings_add_up(FILE *list, int pagemap, const struct landmarks *landmarks) {
    struct mapping_walk walk = {.landmarks = landmarks,
                                .pagemap = pagemap,
                                .memory = own_memory_open(),
                                .page_size = (uint64_t)sysconf(_SC_PAGESIZE),
                                .library_part = PART_LIBRARIES};
    struct mapping open = {0}, next;
    for (char line[PATH_MAX + 128]; fgets(line, sizeof line, list);) {
        line[strcspn(line, "\n")] = '\0';
        if (!parse_heading(line, &next)) {
            parse_detail(line, &open);
            continue;
        }
        // A mapping that grows while the file is read is listed again.
        if (open.end && next.start >= open.end)
            add_mapping(&walk, &open);
        open = next;
    }
    if (open.end)
        add_mapping(&walk, &open);
    if (walk.memory >= 0)
        close(walk.memory);
    return walk.totals;
}

bool mappings_survey(const struct landmarks *landmarks, struct mapping_totals *totals) {
    bool large = kernel_files_figure("/proc/self", "status", "VmRSS:") > LARGEST_FOR_SMAPS_KB;
    int pagemap = large ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    FILE *list = kernel_files_open("/proc/self", pagemap >= 0 ? "maps" : "smaps");
    if (list) {
        *totals = mappings_add_up(list, pagemap, landmarks);
        fclose(list);
    }
    if (pagemap >= 0)
        close(pagemap);
    return list != NULL;
}
