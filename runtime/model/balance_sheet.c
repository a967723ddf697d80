#include "runtime/model/balance_sheet.h"

#include "runtime/model/totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct memory_name balance_parts[MEMORY_PARTS] = {
    [PART_HEAP] = {"heap", "heap"},
    [PART_GC_TABLES] = {"gc_tables", "garbage collector's tables"},
    [PART_METASPACE] = {"metaspace", "metaspace"},
    [PART_CODE] = {"code", "compiled code"},
    [PART_STACKS] = {"stacks", "thread stacks"},
    [PART_DIRECT] = {"direct", "direct buffers"},
    [PART_MAPPED] = {"mapped", "mapped files"},
    [PART_MALLOC_USED] = {"malloc_used", "malloc, in use"},
    [PART_MALLOC_FREE] = {"malloc_free", "malloc, free"},
    [PART_LIBRARIES] = {"libraries", "libraries and class archives"},
    [PART_JTALLY] = {"jtally", "jtally"},
    [PART_UNEXPLAINED] = {"unexplained", "unexplained"},
};

const struct memory_name balance_limits[MEMORY_LIMITS] = {
    [LIMIT_HEAP] = {"heap", "heap"},
    [LIMIT_METASPACE] = {"metaspace", "metaspace"},
    [LIMIT_CLASS_SPACE] = {"class_space", "class space"},
    [LIMIT_CODE_CACHE] = {"code_cache", "code cache"},
    [LIMIT_DIRECT] = {"direct", "direct memory"},
    [LIMIT_ADDRESS_SPACE] = {"address_space", "address space"},
    [LIMIT_THREADS] = {"threads", "threads"},
    [LIMIT_MAPPINGS] = {"mappings", "mappings"},
    [LIMIT_CONTAINER] = {"container", "container's memory"},
    [LIMIT_MACHINE] = {"machine", "machine's memory"},
};

uint64_t balance_total(const struct memory_reading *reading) {
    uint64_t total = 0;
    for (size_t part = 0; part < MEMORY_PARTS; part++)
        total = snapshot_sum(total, reading->resident[part]);
    return total;
}

static size_t size_with(size_t count) {
    return sizeof(struct balance_sheet) + count * sizeof(struct memory_reading);
}

struct balance_sheet *balance_append(struct balance_sheet **list, size_t count) {
    while (*list)
        list = &(*list)->next;
    if ((*list = calloc(1, size_with(count))))
        (*list)->count = count;
    return *list;
}

bool balance_copy(struct balance_sheet **list, const struct balance_sheet *from, const char *process) {
    for (; from; from = from->next) {
        struct balance_sheet *copy = balance_append(list, from->count);
        if (!copy)
            return false;
        memcpy(copy, from, size_with(from->count));
        copy->next = NULL;
        if (process && !*copy->process)
            (void)snprintf(copy->process, sizeof copy->process, "%s", process);
        list = &copy->next;
    }
    return true;
}

void balance_keep_since(struct balance_sheet *sheet, const struct balance_sheet *earlier) {
    if (!sheet || !earlier)
        return;
    const struct memory_reading *start = balance_last(earlier);
    size_t older = 0;
    while (older < sheet->count && sheet->readings[older].time_us <= start->time_us)
        older++;
    if (!older)
        return;
    sheet->readings[0] = *start;
    memmove(sheet->readings + 1, sheet->readings + older, (sheet->count - older) * sizeof *start);
    sheet->count -= older - 1;
}

void balance_free(struct balance_sheet **list) {
    while (*list) {
        struct balance_sheet *next = (*list)->next;
        free(*list);
        *list = next;
    }
}
