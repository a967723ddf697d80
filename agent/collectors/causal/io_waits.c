#include "agent/collectors/causal/io_waits.h"

#include "agent/collectors/causal/delayed_threads.h"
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
};

// For each connection, and for any, the delay that the last thread to write had paid.
static _Atomic int64_t paid_on[CONNECTION_SLOTS], paid_on_any;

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

static void before_output(int descriptor) {
    struct delayed_thread *thread = thread_in_native();
    if (!thread)
        return;
    delayed_threads_pay(thread);
    paid_on[connection_of(descriptor)] = paid_on_any = delays_paid(&thread->account);
}

struct input_wait {
    struct delayed_thread *thread; // or NULL
    uint64_t since;
};

static struct input_wait before_input(void) {
    struct delayed_thread *thread = thread_in_native();
    if (thread)
        thread->waiting = true;
    return (struct input_wait){thread, thread ? clock_ns(CLOCK_MONOTONIC) : 0};
}

// The lookup is made even with no speed-up, so that its cost is in the baseline too.
static void after_input(struct input_wait wait, int descriptor, bool has_arrived) {
    if (!wait.thread)
        return;
    int error = errno;
    if (has_arrived) {
        int64_t writer_paid = descriptor == ANY_CONNECTION ? paid_on_any : paid_on[connection_of(descriptor)];
        if (writer_paid > delays_paid(&wait.thread->account))
            delays_woken(&wait.thread->account, writer_paid,
                         (struct delay_wait){.blocked = (int64_t)(clock_ns(CLOCK_MONOTONIC) - wait.since)});
    }
    delayed_threads_pay(wait.thread);
    wait.thread->waiting = false;
    errno = error;
}

static ssize_t accounted_read(int descriptor, void *buffer, size_t size) {
    struct input_wait wait = before_input();
    ssize_t result = read(descriptor, buffer, size);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static ssize_t accounted_readv(int descriptor, const struct iovec *parts, int count) {
    struct input_wait wait = before_input();
    ssize_t result = readv(descriptor, parts, count);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static ssize_t accounted_recv(int descriptor, void *buffer, size_t size, int flags) {
    struct input_wait wait = before_input();
    ssize_t result = recv(descriptor, buffer, size, flags);
    after_input(wait, descriptor, result >= 0);
    return result;
}

static int accounted_poll(struct pollfd *watched, nfds_t count, int timeout) {
    struct input_wait wait = before_input();
    int result = poll(watched, count, timeout);
    after_input(wait, count == 1 ? watched->fd : ANY_CONNECTION, result > 0);
    return result;
}

static int accounted_epoll_wait(int descriptor, struct epoll_event *events, int most, int timeout) {
    struct input_wait wait = before_input();
    int result = epoll_wait(descriptor, events, most, timeout);
    after_input(wait, ANY_CONNECTION, result > 0);
    return result;
}

static int accounted_accept(int descriptor, struct sockaddr *address, socklen_t *size) {
    struct input_wait wait = before_input();
    int result = accept(descriptor, address, size);
    after_input(wait, ANY_CONNECTION, result >= 0);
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
