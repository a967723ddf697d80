#include "agent/collectors/causal/io_waits.h"

#include "agent/collectors/causal/delayed_threads.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/jvm/imports.h"
#include "runtime/base/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    CONNECTION_SLOTS = 4096,
    ANY_CONNECTION = -1,
    NO_CONNECTION = -2, // the wait is for the disk, or for another machine
};

// For each connection, and for any, the delay that the last thread to write had paid.
static _Atomic int64_t paid_on[CONNECTION_SLOTS], paid_on_any;
static _Atomic pid_t writer_on[CONNECTION_SLOTS];

// The same number for both ends, where both are in this process.
static size_t connection_of(int descriptor) {
    // A port stands at the same place in both kinds of internet address.
    struct sockaddr_in6 near = {0};
    struct sockaddr_in6 far = {0};
    struct stat status = {0};
    if (getsockname(descriptor, (struct sockaddr *)&near, &(socklen_t){sizeof near}) != 0 ||
        (near.sin6_family != AF_INET && near.sin6_family != AF_INET6)) {
        fstat(descriptor, &status);
        return status.st_ino % CONNECTION_SLOTS;
    }
    getpeername(descriptor, (struct sockaddr *)&far, &(socklen_t){sizeof far});
    return ((size_t)ntohs(near.sin6_port) + ntohs(far.sin6_port)) % CONNECTION_SLOTS;
}

static struct delayed_thread *thread_in_native(void) {
    struct delayed_thread *thread = delayed_threads_current();
    return thread && delayed_threads_is_in(thread, STATE_IN_NATIVE) ? thread : NULL;
}

struct io_wait {
    struct delayed_thread *thread; // or NULL
    uint64_t since, cpu_since;
};

static struct io_wait before_input(void) {
    struct delayed_thread *thread = thread_in_native();
    if (!thread)
        return (struct io_wait){0};
    thread->waiting = true;
    return (struct io_wait){thread, clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_THREAD_CPUTIME_ID)};
}

static void before_output(int descriptor) {
    struct delayed_thread *thread = thread_in_native();
    if (!thread)
        return;
    delayed_threads_pay(thread);
    size_t connection = connection_of(descriptor);
    paid_on[connection] = paid_on_any = delays_paid(&thread->account);
    writer_on[connection] = thread->id;
}

// The lookup is made even with no speed-up, so that its cost is in the baseline too.
static void after_input(struct io_wait wait, int descriptor, bool has_arrived) {
    if (!wait.thread)
        return;
    int error = errno;
    int64_t blocked = (int64_t)(clock_ns(CLOCK_MONOTONIC) - wait.since);
    size_t connection = descriptor >= 0 ? connection_of(descriptor) : 0;
    pid_t writer = descriptor >= 0 ? writer_on[connection] : 0;
    int64_t writer_paid = descriptor == ANY_CONNECTION ? paid_on_any : paid_on[connection];
    // The sampler has the time that the call spent running.
    if (descriptor != ANY_CONNECTION && (!writer || writer == wait.thread->id) && blocked >= SCOPE_LINES_PERIOD_NS)
        scope_lines_add_wait(wait.thread, blocked - (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - wait.cpu_since));
    if (has_arrived && writer_paid > delays_paid(&wait.thread->account))
        delays_woken(&wait.thread->account, writer_paid, (struct delay_wait){.blocked = blocked});
    delayed_threads_pay(wait.thread);
    wait.thread->waiting = false;
    errno = error;
}

static ssize_t accounted_read(int descriptor, void *buffer, size_t size) {
    struct io_wait wait = before_input();
    ssize_t result = read(descriptor, buffer, size);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static ssize_t accounted_readv(int descriptor, const struct iovec *parts, int count) {
    struct io_wait wait = before_input();
    ssize_t result = readv(descriptor, parts, count);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static ssize_t accounted_recv(int descriptor, void *buffer, size_t size, int flags) {
    struct io_wait wait = before_input();
    ssize_t result = recv(descriptor, buffer, size, flags);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static int accounted_poll(struct pollfd *watched, nfds_t count, int timeout) {
    struct io_wait wait = before_input();
    int result = poll(watched, count, timeout);
    after_input(wait, count == 1 ? watched->fd : ANY_CONNECTION, result > 0);
    return result;
}

static int accounted_epoll_wait(int descriptor, struct epoll_event *events, int most, int timeout) {
    struct io_wait wait = before_input();
    int result = epoll_wait(descriptor, events, most, timeout);
    after_input(wait, ANY_CONNECTION, result > 0);
    return result;
}

static int accounted_accept(int descriptor, struct sockaddr *address, socklen_t *size) {
    struct io_wait wait = before_input();
    int result = accept(descriptor, address, size);
    after_input(wait, ANY_CONNECTION, result >= 0);
    return result;
}

static ssize_t accounted_pread(int descriptor, void *buffer, size_t size, off64_t offset) {
    struct io_wait wait = before_input();
    ssize_t result = pread64(descriptor, buffer, size, offset);
    after_input(wait, NO_CONNECTION, false);
    return result;
}

static int flush_with(int (*flush)(int), int descriptor) {
    struct io_wait wait = before_input();
    int result = flush(descriptor);
    after_input(wait, NO_CONNECTION, false);
    return result;
}

static int accounted_fsync(int descriptor) {
    return flush_with(fsync, descriptor);
}

static int accounted_fdatasync(int descriptor) {
    return flush_with(fdatasync, descriptor);
}

static int accounted_connect(int descriptor, const struct sockaddr *address, socklen_t size) {
    struct io_wait wait = before_input();
    int result = connect(descriptor, address, size);
    after_input(wait, NO_CONNECTION, false);
    return result;
}

static ssize_t accounted_write(int descriptor, const void *buffer, size_t size) {
    before_output(descriptor);
    return write(descriptor, buffer, size);
}

static ssize_t accounted_writev(int descriptor, const struct iovec *parts, int count) {
    before_output(descriptor);
    return writev(descriptor, parts, count);
}

static ssize_t accounted_send(int descriptor, const void *buffer, size_t size, int flags) {
    before_output(descriptor);
    return send(descriptor, buffer, size, flags);
}

static const struct import_wrapper wrappers[] = {
    IMPORT_WRAPPER(read, accounted_read),
    IMPORT_WRAPPER(readv, accounted_readv),
    IMPORT_WRAPPER(recv, accounted_recv),
    IMPORT_WRAPPER(poll, accounted_poll),
    IMPORT_WRAPPER(epoll_wait, accounted_epoll_wait),
    IMPORT_WRAPPER(accept, accounted_accept),
    IMPORT_WRAPPER(pread64, accounted_pread),
    IMPORT_WRAPPER(fsync, accounted_fsync),
    IMPORT_WRAPPER(fdatasync, accounted_fdatasync),
    IMPORT_WRAPPER(connect, accounted_connect),
    IMPORT_WRAPPER(write, accounted_write),
    IMPORT_WRAPPER(writev, accounted_writev),
    IMPORT_WRAPPER(send, accounted_send),
    {0},
};

static struct io_library {
    const char *name;
    bool is_wrapped;
} libraries[] = {{"libjava.so", false}, {"libnio.so", false}, {"libnet.so", false}, {NULL, false}};

void io_waits_start(void) {
    for (struct io_library *library = libraries; library->name; library++)
        library->is_wrapped = library->is_wrapped || imports_wrap(library->name, wrappers, true) > 0;
}

void io_waits_stop(void) {
    for (struct io_library *library = libraries; library->name; library++) {
        if (library->is_wrapped)
            imports_wrap(library->name, wrappers, false);
        library->is_wrapped = false;
    }
}
