// The run's ledger of memory outside the heap, for any thread. Between runs every function does nothing.
// None of them changes errno.
#ifndef JTALLY_AGENT_COLLECTORS_OFFHEAP_OFFHEAP_BOOKS_H
#define JTALLY_AGENT_COLLECTORS_OFFHEAP_OFFHEAP_BOOKS_H

#include "runtime/offheap/offheap_tables.h"

#include <jni.h>

// A block's key is its address. What has none takes a number from one of these ranges.
#define OFFHEAP_KEY_OF_THREAD (1ULL << 60)
#define OFFHEAP_KEY_OF_LOADER (2ULL << 60)
#define OFFHEAP_KEY_OF_POOLED (3ULL << 60)
#define OFFHEAP_KEY_MOVING (8ULL << 60)

// False when memory runs out.
bool offheap_books_open(void);
void offheap_books_close(void);
bool offheap_books_are_open(void);
// It fills in the times of the setting.
bool offheap_books_copy(struct offheap_setting setting, struct snapshot *into);

// After the memory has been taken. With `jni`, the thread must be in native code, and its stack names the line.
void offheap_books_take(JNIEnv *jni, enum offheap_kind kind, uint64_t key, uint64_t bytes);
// False if the block is not held.
bool offheap_books_extend(uint64_t key, uint64_t bytes);

// Before the memory is released, while no other thread can be given the same address.
bool offheap_books_release(uint64_t key); // false if the block is not held
void offheap_books_collect(uint64_t key); // the garbage collector has released it

// Around a reallocation. The first returns what the second takes. `new_key` is 0 if the block is as it was.
uint64_t offheap_books_begin_move(uint64_t key);
void offheap_books_end_move(JNIEnv *jni, enum offheap_kind kind, uint64_t moving, uint64_t new_key, uint64_t bytes);

#endif
