#include "agent/collectors/offheap/offheap_books.h"

#include "agent/base/context.h"
#include "agent/collectors/offheap/cleaners.h"
#include "agent/collectors/offheap/takers.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    KNOWN_TAKERS = 1024,
    WORK_READING_MS = 50,
    // What zlib allocates for a stream with the JDK's settings: its state, its window and its tables.
    DEFLATE_BYTES = 5952 + (256 << 10),
    INFLATE_BYTES = 7160 + (32 << 10),
    MOVES_SHIFT = 48, // no address has more bits
};

// No JNI or JVMTI call is made under it, and no other lock is taken.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct offheap_ledger *ledger;
static struct known_taker {
    struct taker taker;
    const struct java_thread *thread; // only with +threads
    pid_t thread_id;
    uint16_t account; // 0 in an empty slot
} known_takers[KNOWN_TAKERS];

static _Atomic bool is_open;
static uint64_t origin_ns, origin_us;
static _Atomic uint64_t work, work_read_ms;

static uint64_t ms_of(uint64_t time_ns) {
    return time_ns > origin_ns ? (time_ns - origin_ns) / UNITS_MILLISECOND : 0;
}

static struct offheap_moment moment_now(void) {
    uint64_t ms = ms_of(clock_ns(CLOCK_MONOTONIC));
    if (ms >= work_read_ms + WORK_READING_MS) {
        work_read_ms = ms;
        work = jvm_bytes_total();
    }
    return (struct offheap_moment){ms, work};
}

// The child of a library that forks has none of the threads that may have held the lock.
static void close_in_child(void) {
    is_open = false;
}

bool offheap_books_open(void) {
    static bool knows_forks;
    knows_forks = knows_forks || pthread_atfork(NULL, NULL, close_in_child) == 0;
    takers_reset();
    pthread_mutex_lock(&lock);
    origin_ns = clock_ns(CLOCK_MONOTONIC);
    origin_us = clock_ns(CLOCK_REALTIME) / 1000;
    work = work_read_ms = 0;
    memset(known_takers, 0, sizeof known_takers);
    ledger = knows_forks ? offheap_ledger_new() : NULL;
    is_open = ledger != NULL;
    pthread_mutex_unlock(&lock);
    return is_open;
}

void offheap_books_close(void) {
    is_open = false;
    pthread_mutex_lock(&lock);
    offheap_ledger_free(ledger);
    ledger = NULL;
    pthread_mutex_unlock(&lock);
}

bool offheap_books_are_open(void) {
    return is_open;
}

// On success, the lock is held.
static bool enter(void) {
    if (!is_open)
        return false;
    pthread_mutex_lock(&lock);
    if (ledger)
        return true;
    pthread_mutex_unlock(&lock);
    return false;
}

bool offheap_books_copy(struct offheap_setting setting, struct snapshot *into) {
    struct cleaned_collections cleaned = cleaners_done();
    setting.origin_us = origin_us;
    setting.now.work = jvm_bytes_total();
    setting.collections = (struct offheap_collections){ms_of(cleaned.any_ns), ms_of(cleaned.whole_ns)};
    if (!enter())
        return true;
    setting.now.ms = ms_of(clock_ns(CLOCK_MONOTONIC));
    bool whole = offheap_tables_fill(ledger, &setting, into);
    pthread_mutex_unlock(&lock);
    return whole;
}

static struct known_taker *slot_of(const struct known_taker *wanted) {
    const struct taker *taker = &wanted->taker;
    uint64_t mixed = (uintptr_t)taker->site * 31 + (uintptr_t)taker->caller + (uintptr_t)wanted->thread +
                     ((uint64_t)(uint32_t)taker->caller_at << 32) + taker->kind;
    return &known_takers[(mixed * 0x9E3779B97F4A7C15U >> 40) % KNOWN_TAKERS];
}

static bool take_as_known(const struct known_taker *wanted, uint64_t key, uint64_t bytes, struct offheap_moment now) {
    if (!enter())
        return true;
    const struct known_taker *known = slot_of(wanted);
    bool is_known = known->account && known->thread_id == wanted->thread_id &&
                    memcmp(&known->taker, &wanted->taker, sizeof known->taker) == 0;
    if (is_known)
        offheap_ledger_take(ledger, known->account, key, bytes, now);
    pthread_mutex_unlock(&lock);
    return is_known;
}

static void take_as_new(JNIEnv *jni, const struct options *options, struct known_taker *wanted, uint64_t key,
                        uint64_t bytes, struct offheap_moment now) {
    struct arena arena = {0};
    char label[PACKAGES_LABEL_SIZE], thread_name[COUNTERS_NAME_SIZE];
    struct row_key row = takers_name(jni, options, &wanted->taker, &arena, label);
    jobject thread = jni && wanted->thread ? java_threads_reference(jni, wanted->thread) : NULL;
    if (thread) {
        java_threads_name(jni, thread, thread_name);
        (*jni)->DeleteLocalRef(jni, thread);
        row.thread = thread_name;
    }
    if (enter()) {
        wanted->account = offheap_ledger_account(ledger, wanted->taker.kind, row);
        *slot_of(wanted) = *wanted;
        offheap_ledger_take(ledger, wanted->account, key, bytes, now);
        pthread_mutex_unlock(&lock);
    }
    arena_release(&arena);
}

void offheap_books_take(JNIEnv *jni, enum offheap_kind kind, uint64_t key, uint64_t bytes) {
    const struct options *options = is_open && key && bytes ? context_enter() : NULL;
    if (!options)
        return;
    int error = errno;
    struct known_taker wanted = {.thread = jni && options->threads ? java_threads_current() : NULL};
    wanted.thread_id = wanted.thread ? wanted.thread->id : 0;
    if (takers_find(jni, options, kind, &wanted.taker)) {
        struct offheap_moment now = moment_now();
        bytes += wanted.taker.kind == OFFHEAP_DEFLATER ? DEFLATE_BYTES : 0;
        bytes += wanted.taker.kind == OFFHEAP_INFLATER ? INFLATE_BYTES : 0;
        if (!take_as_known(&wanted, key, bytes, now))
            take_as_new(jni, options, &wanted, key, bytes, now);
    }
    context_leave();
    errno = error;
}

bool offheap_books_extend(uint64_t key, uint64_t bytes) {
    struct offheap_moment now = moment_now();
    if (!enter())
        return false;
    bool is_held = offheap_ledger_extend(ledger, key, bytes, now);
    pthread_mutex_unlock(&lock);
    return is_held;
}

static bool release(uint64_t key, bool by_collector) {
    if (!key || !enter())
        return false;
    bool is_held = held_blocks_find(&ledger->blocks, key) != NULL;
    if (is_held)
        offheap_ledger_release(ledger, key, by_collector, ms_of(clock_ns(CLOCK_MONOTONIC)));
    pthread_mutex_unlock(&lock);
    return is_held;
}

bool offheap_books_release(uint64_t key) {
    return release(key, is_open && cleaners_include_current_thread());
}

void offheap_books_collect(uint64_t key) {
    release(key, true);
}

// The count of moves keeps two apart that start from the same address.
uint64_t offheap_books_begin_move(uint64_t key) {
    static uint8_t moves;
    if (!key || !enter())
        return 0;
    uint64_t moving = OFFHEAP_KEY_MOVING | (uint64_t)moves++ << MOVES_SHIFT | key;
    bool is_held = offheap_ledger_move(ledger, key, moving);
    pthread_mutex_unlock(&lock);
    return is_held ? moving : 0;
}

// The new block is counted first, or each move would look like a release of all that the line holds.
void offheap_books_end_move(JNIEnv *jni, enum offheap_kind kind, uint64_t moving, uint64_t new_key, uint64_t bytes) {
    if (new_key || !bytes) {
        offheap_books_take(jni, kind, new_key, bytes);
        release(moving, false);
    } else if (moving && enter()) {
        offheap_ledger_move(ledger, moving, moving & ((1ULL << MOVES_SHIFT) - 1));
        pthread_mutex_unlock(&lock);
    }
}
