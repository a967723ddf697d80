// A byte for each method that a stack walk met lately, read and written without a lock. HotSpot never gives an id to a
// second method, so no entry can go stale within a run.
#ifndef JTALLY_AGENT_FRAMES_METHOD_CACHE_H
#define JTALLY_AGENT_FRAMES_METHOD_CACHE_H

#include <jni.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    METHOD_CACHE_BITS = 13
};

struct method_cache {
    _Atomic uint64_t entries[1 << METHOD_CACHE_BITS]; // a method's id above its byte
};

static inline _Atomic uint64_t *method_cache_entry(struct method_cache *cache, jmethodID method) {
    return &cache->entries[(uintptr_t)method * 0x9E3779B97F4A7C15U >> (64 - METHOD_CACHE_BITS)];
}

static inline bool method_cache_find(struct method_cache *cache, jmethodID method, uint8_t *value) {
    uint64_t entry = atomic_load_explicit(method_cache_entry(cache, method), memory_order_relaxed);
    *value = (uint8_t)entry;
    return entry >> 8 == (uintptr_t)method;
}

static inline void method_cache_put(struct method_cache *cache, jmethodID method, uint8_t value) {
    atomic_store_explicit(method_cache_entry(cache, method), (uint64_t)(uintptr_t)method << 8 | value,
                          memory_order_relaxed);
}

static inline void method_cache_clear(struct method_cache *cache) {
    for (unsigned i = 0; i < 1 << METHOD_CACHE_BITS; i++)
        atomic_store_explicit(&cache->entries[i], 0, memory_order_relaxed);
}

#endif
