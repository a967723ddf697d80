#include "agent/clock/perf_event.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRIAL_NS (20 * UNITS_MILLISECOND)

const struct counter_event perf_event_cpu_time = {
    .name = "task-clock", .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};

enum counted_modes {
    IN_PROGRAM = 1,
    IN_KERNEL = 2,
};

static int open_stopped(const struct counter_event *event, unsigned modes, pid_t thread, uint64_t period) {
    struct perf_event_attr attributes = {
        .size = PERF_ATTR_SIZE_VER0,
        .type = (uint32_t)event->type,
        .config = event->config,
        .sample_period = period,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .exclude_user = !(modes & IN_PROGRAM),
        .exclude_kernel = !(modes & IN_KERNEL),
        .exclude_hv = !(modes & IN_KERNEL),
    };
    return (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static unsigned modes_of(enum perf_access access) {
    return access == PERF_WITH_KERNEL ? IN_PROGRAM | IN_KERNEL : IN_PROGRAM;
}

bool perf_event_is_filtered(void) {
    return prctl(PR_GET_SECCOMP) > 0;
}

enum perf_access perf_event_access(void) {
    for (enum perf_access access = PERF_WITH_KERNEL; access != PERF_FORBIDDEN; access--) {
        int descriptor = open_stopped(&perf_event_cpu_time, modes_of(access), 0, UNITS_SECOND);
        if (descriptor >= 0) {
            close(descriptor);
            return access;
        }
    }
    return PERF_FORBIDDEN;
}

// Some virtual machines offer hardware events that never count. A working processor cannot avoid these two.
static bool counts_when_tried(const struct counter_event *event, int descriptor) {
    bool must_count = event->type == PERF_TYPE_HARDWARE &&
                      (event->config == PERF_COUNT_HW_CPU_CYCLES || event->config == PERF_COUNT_HW_INSTRUCTIONS);
    perf_event_start(descriptor);
    for (uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_NS; clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
        struct perf_reading reading = perf_event_read(descriptor);
        if (reading.running_ns && (reading.count || !must_count))
            return true;
    }
    return false;
}

bool perf_event_check(const struct counter_event *event, struct problem *problem) {
    enum perf_access access = perf_event_access();
    if (access == PERF_FORBIDDEN)
        return problem_set(problem,
                           "counters: cannot count %s, because this process may not use perf events (%s). See "
                           "kernel.perf_event_paranoid and, in a container, its seccomp profile",
                           event->name, strerror(errno));
    if (access == PERF_USER_ONLY && event->only_in_kernel)
        return problem_set(problem,
                           "counters: %s would always read zero, because it happens in the kernel and this user may "
                           "not count there. It needs kernel.perf_event_paranoid=1 or CAP_PERFMON",
                           event->name);
    int descriptor = open_stopped(event, modes_of(access), 0, event->per_10ms);
    if (descriptor < 0)
        return problem_set(problem, "counters: cannot count %s: %s", event->name,
                           errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV
                               ? "this machine's processor does not offer it, as is usual in a virtual machine"
                               : strerror(errno));
    bool counts = counts_when_tried(event, descriptor);
    close(descriptor);
    return counts ||
           problem_set(problem, "counters: %s would always read zero: this machine offers it, but it never ran",
                       event->name);
}

// Native code that uses select() breaks if its own descriptors are pushed past FD_SETSIZE.
static int move_past_select(int descriptor) {
    int moved = descriptor >= 0 && descriptor < FD_SETSIZE ? fcntl(descriptor, F_DUPFD_CLOEXEC, FD_SETSIZE) : -1;
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

int perf_event_open_in_kernel(const struct counter_event *event, pid_t thread) {
    return move_past_select(open_stopped(event, IN_KERNEL, thread, 0));
}

// A forked child keeps the event alive, and it would go on signalling our thread.
void perf_event_close(int descriptor) {
    ioctl(descriptor, PERF_EVENT_IOC_DISABLE, 0);
    close(descriptor);
}

int perf_event_open(const struct counter_event *event, pid_t thread, uint64_t period, int signal) {
    int descriptor = move_past_select(open_stopped(event, IN_PROGRAM, thread, period));
    if (descriptor < 0 || period == 0)
        return descriptor;
    struct f_owner_ex owner = {F_OWNER_TID, thread};
    if (fcntl(descriptor, F_SETSIG, signal) == 0 && fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
        fcntl(descriptor, F_SETFL, O_ASYNC) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

void perf_event_start(int descriptor) {
    ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_event_set_period(int descriptor, uint64_t period) {
    ioctl(descriptor, PERF_EVENT_IOC_PERIOD, &period);
}

struct perf_reading perf_event_read(int descriptor) {
    struct perf_reading reading;
    return read(descriptor, &reading, sizeof reading) == sizeof reading ? reading : (struct perf_reading){0};
}

uint64_t perf_reading_scaled(struct perf_reading reading) {
    if (reading.running_ns == 0)
        return 0;
    if (reading.running_ns >= reading.enabled_ns)
        return reading.count;
    unsigned __int128 scaled = (unsigned __int128)reading.count * reading.enabled_ns / reading.running_ns;
    return scaled < INT64_MAX ? (uint64_t)scaled : INT64_MAX;
}
