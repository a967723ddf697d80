// The lock, and who may take it when. The work under it is in the other ledger_ files.
#include "runtime/counting/ledger.h"

#include "runtime/counting/ledger_drain.h"
#include "runtime/counting/ledger_rows.h"
#include "runtime/counting/ledger_sweep.h"
#include "runtime/counting/renames.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool listened_to;

void ledger_lock(void) {
    pthread_mutex_lock(&lock);
}

void ledger_unlock(void) {
    pthread_mutex_unlock(&lock);
}

bool ledger_open(ledger_namer *namer, bool by_thread) {
    ledger_lock();
    sweep_all();
    bool opened = rows_open(namer, by_thread);
    ledger_unlock();
    return opened;
}

void ledger_close(void) {
    ledger_lock();
    sweep_all();
    rows_close();
    ledger_unlock();
}

void ledger_listen(const struct ledger_listener *listener) {
    ledger_lock();
    rows_listen(listener ? *listener : (struct ledger_listener){0});
    atomic_store(&listened_to, listener != NULL);
    ledger_unlock();
}

static bool try_to_drain(void) {
    return !atomic_load(&listened_to) && pthread_mutex_trylock(&lock) == 0;
}

void ledger_thread_ended(struct counter_table *table) {
    drain_later(table);
    if (try_to_drain()) {
        drain_leftovers();
        ledger_unlock();
    }
}

void ledger_rename_self(struct counter_table *table, const char *name) {
    if (!try_to_drain()) {
        if (renames_add(table, name))
            return;
        ledger_lock();
    }
    drain_own_and_rename(table, name);
    ledger_unlock();
}

void ledger_rename_other(struct counter_table *table, int64_t thread_id, const char *name) {
    ledger_lock();
    if (atomic_load(&table->thread_id) == thread_id && atomic_load(&table->in_use))
        drain_and_rename(table, name);
    ledger_unlock();
}

bool ledger_confirm(struct counter_table *table, struct counter *counter, uint32_t caller) {
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    drain_unconfirmed(table, counter, caller);
    ledger_unlock();
    return true;
}

bool ledger_give_up_confirming(struct counter_table *table) {
    return ledger_confirm(table, NULL, CALLER_NONE);
}

void ledger_sweep(const struct loader_calls *loaders, hot_publisher *publish) {
    static pthread_mutex_t sweeper = PTHREAD_MUTEX_INITIALIZER;
    if (pthread_mutex_trylock(&sweeper) != 0)
        return;
    if (sweep_find_unloaded(loaders, publish) && pthread_mutex_trylock(&lock) == 0) {
        sweep_unloaded();
        ledger_unlock();
    }
    pthread_mutex_unlock(&sweeper);
}
