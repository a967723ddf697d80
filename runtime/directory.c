#include "runtime/directory.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic intptr_t *entries;

const void *directory_open(void) {
    size_t size = DIRECTORY_ENTRIES * sizeof *entries;
    void *memory = entries
                       ? (void *)entries
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    entries = memory;
    return memory;
}

static size_t index_of(int64_t thread_id) {
    return (size_t)thread_id % DIRECTORY_ENTRIES;
}

static intptr_t entry_for(const struct counter_table *table) {
    return (intptr_t)table - (intptr_t)counters_empty_table();
}

struct counter_table *directory_find(int64_t thread_id) {
    struct counter_table *table =
        (struct counter_table *)((intptr_t)counters_empty_table() + entries[index_of(thread_id)]);
    return table != counters_empty_table() && table->thread_id == thread_id ? table : NULL;
}

void directory_enter(struct counter_table *table) {
    // Every thread's id is 0 until its constructor has run.
    if (table->thread_id == 0 || directory_find(table->thread_id) == table)
        return;
    pthread_mutex_lock(&lock);
    if (!entries[index_of(table->thread_id)] || directory_find(table->thread_id))
        entries[index_of(table->thread_id)] = entry_for(table);
    pthread_mutex_unlock(&lock);
}

void directory_leave(const struct counter_table *table) {
    size_t page_size = (size_t)getpagesize();
    size_t per_page = page_size / sizeof *entries;
    size_t index = index_of(table->thread_id);
    _Atomic intptr_t *page = entries + index - index % per_page;
    pthread_mutex_lock(&lock);
    if (entries[index] == entry_for(table))
        entries[index] = 0;
    size_t empty = 0;
    while (empty < per_page && !atomic_load_explicit(&page[empty], memory_order_relaxed))
        empty++;
    if (empty == per_page)
        (void)madvise((void *)page, page_size, MADV_DONTNEED);
    pthread_mutex_unlock(&lock);
}
