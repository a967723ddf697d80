#include "agent/collectors/gaps/accounts.h"

#include "agent/base/context.h"
#include "agent/collectors/gaps/running_methods.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/tables.h"
#include "runtime/counting/ledger.h"
#include "runtime/model/blind_spots.h"
#include "runtime/options/rules.h"

#include <pthread.h>
#include <stdatomic.h>

struct account {
    int64_t thread_id;                // as Java and the table of counters know it
    const struct java_thread *thread; // NULL once it has ended
    uint64_t last_bytes;              // the JVM's figure when it did
    struct thread_gap gap;
    UT_hash_handle hh;
};

// No JNI or JVMTI call is made under this lock, since a debugger can suspend a thread in any of them.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct account *accounts, *living[JAVA_THREADS_MOST];
static struct snapshot *ended; // the sum of the threads that have; NULL between runs
static struct snapshot *names; // of old methods
static struct gap_setting setting;
static uint64_t classes_at_start;
static bool by_thread;
static struct counter_table *(*find_own_table)(void);
static _Atomic bool after_attach, found_old_code, metered;

static struct account *account_of(int64_t thread_id) {
    struct account *account = NULL;
    HASH_FIND(hh, accounts, &thread_id, sizeof thread_id, account);
    return account;
}

static void mark_ended(struct account *account) {
    if (account && account->thread) {
        living[account->thread->number] = NULL;
        account->thread = NULL;
    }
}

static void close_account(struct account *account) {
    mark_ended(account);
    HASH_DEL(accounts, account); // NOLINT(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference)
    snapshot_free(account->gap.uncounted);
    free((void *)account->gap.old.methods);
    free(account);
}

static struct account *new_account(int64_t thread_id, const struct java_thread *thread) {
    struct account *account = calloc(1, sizeof *account);
    if (!account)
        return NULL;
    account->thread_id = thread_id;
    TABLE_ADD(accounts, &account->thread_id, sizeof thread_id, account);
    if (!account)
        return NULL;
    // One that was listed as it ended may still have this number.
    mark_ended(living[thread->number]);
    living[thread->number] = account;
    account->thread = thread;
    return account;
}

static void withhold_outside(int64_t thread_id) {
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (table->thread_id == thread_id)
            table->meter.has_old_code = true;
}

static void open_account(JNIEnv *jni, jobject object, const struct java_thread *thread, struct old_code old) {
    int64_t thread_id = java_threads_java_id(jni, object);
    pthread_mutex_lock(&lock);
    struct account *account = account_of(thread_id);
    if (!account && ended)
        account = new_account(thread_id, thread);
    if (account && !account->gap.old.methods) {
        account->gap.old = old;
        found_old_code |= old.count > 0;
        if (old.count)
            withhold_outside(thread_id);
    } else {
        free((void *)old.methods);
    }
    pthread_mutex_unlock(&lock);
}

static bool settle(const struct account *account, const struct counter_table *table, struct snapshot *sum) {
    struct thread_gap gap = account->gap;
    // What was withheld is in the gap, however much of the counts the JIT has removed.
    uint64_t most_counted = snapshot_less(gap.jvm_bytes, table->meter.withheld_bytes);
    gap.counted_bytes = setting.meters && table->drained_bytes > most_counted ? most_counted : table->drained_bytes;
    gap.thread = by_thread ? table->name : NULL;
    setting.classes_loaded = hook_classes_seen() - classes_at_start;
    setting.has_listed_code = uncounted_may_allocate();
    setting.has_unlikely_code = uncounted_has_unlikely();
    return thread_gap_settle(&gap, &setting, sum);
}

// The ledger has collected the last of this table.
static void table_ended(const struct counter_table *table) {
    pthread_mutex_lock(&lock);
    struct account *account = account_of(table->thread_id);
    if (account && !account->thread) {
        account->gap.jvm_bytes = account->last_bytes;
        settle(account, table, ended);
        close_account(account);
    }
    pthread_mutex_unlock(&lock);
}

static void on_added(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    open_account(jni, object, thread,
                 is_new && after_attach ? running_methods_of_new_thread(jni, object) : (struct old_code){0});
}

static void on_ending(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)jni;
    (void)object;
    pthread_mutex_lock(&lock);
    if (living[thread->number])
        living[thread->number]->last_bytes = jvm_bytes_of(thread);
    mark_ended(living[thread->number]);
    pthread_mutex_unlock(&lock);
}

static const struct thread_listener listener = {on_added, on_ending};

bool accounts_start(JNIEnv *jni, const struct options *options) {
    if (!(names = snapshot_new()))
        return false;
    struct snapshot *sum = snapshot_new();
    bool overstated = jvm_bytes_are_overstated();
    pthread_mutex_lock(&lock);
    ended = sum;
    bool meters = options->count == COUNT_LINES;
    setting = (struct gap_setting){.leaves_out_code = !meters && (!rules_rewrites_all(options) || !options->reflect),
                                   .meters = meters,
                                   .overstated = overstated};
    classes_at_start = hook_classes_seen();
    by_thread = options->threads;
    pthread_mutex_unlock(&lock);
    after_attach = jvm.attached;
    found_old_code = false;
    metered = meters;
    ledger_watch_endings(table_ended);
    java_threads_listen(jni, &listener);
    if (after_attach)
        running_methods_visit(jni, options, names, open_account);
    return sum != NULL;
}

void accounts_stop(void) {
    java_threads_unlisten(&listener);
    pthread_mutex_lock(&lock);
    while (accounts)
        close_account(accounts);
    snapshot_free(ended);
    snapshot_free(names);
    ended = names = NULL;
    pthread_mutex_unlock(&lock);
}

bool accounts_expect_gaps(void) {
    return found_old_code || (after_attach && uncounted_may_allocate());
}

void accounts_expect_samples(uint64_t interval) {
    pthread_mutex_lock(&lock);
    setting.interval = interval;
    pthread_mutex_unlock(&lock);
}

void accounts_add_sample(const struct row_key *key, uint64_t size, uint64_t interval) {
    const struct java_thread *thread = java_threads_current();
    pthread_mutex_lock(&lock);
    struct account *account = thread ? living[thread->number] : NULL;
    if (account && setting.interval)
        thread_gap_add_sample(&account->gap, key, size, interval);
    pthread_mutex_unlock(&lock);
}

void accounts_find_tables_with(struct counter_table *(*own_table)(void)) {
    find_own_table = own_table;
}

bool accounts_are_metered(void) {
    return metered;
}

bool accounts_line_is_open(void) {
    const struct counter_table *table = find_own_table();
    return table && line_meter_is_charging(&table->meter);
}

void accounts_read_jvm(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < java_threads_count(); i++)
        if (living[i])
            living[i]->gap.jvm_bytes = jvm_bytes_of(living[i]->thread);
    pthread_mutex_unlock(&lock);
}

static bool add_open_accounts(struct snapshot *sum) {
    bool whole = true;
    for (const struct counter_table *table = counters_tables(); whole && table; table = table->next) {
        const struct account *account = table->in_use ? account_of(table->thread_id) : NULL;
        whole = !account || settle(account, table, sum);
    }
    return whole;
}

bool accounts_add_gaps(struct snapshot *into) {
    struct snapshot *sum = snapshot_new();
    pthread_mutex_lock(&lock);
    bool whole = sum && (!ended || (snapshot_merge(sum, ended, NULL, false) && add_open_accounts(sum) &&
                                    thread_gap_finish(sum, &setting, into)));
    pthread_mutex_unlock(&lock);
    snapshot_free(sum);
    // Even an empty spot tells a reader that they are all there.
    return whole && (!(after_attach || uncounted_exist()) ||
                     blind_spots_add(into, &(struct blind_spot){.place = BLIND_ALL_CODE}));
}
