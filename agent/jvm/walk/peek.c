#include "agent/jvm/walk/peek.h"

#include "agent/base/undo.h"
#include "agent/jvm/walk/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORD sizeof(uint64_t)

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);

static bool remove_handler(void *subject);

static struct fault_handler {
    int signal;
    bool is_installed;
    struct sigaction earlier;
    struct undo_entry change;
} segv = {SIGSEGV, .change = {.name = "the handler of SIGSEGV", .undo = remove_handler, .subject = &segv}},
  bus = {SIGBUS, .change = {.name = "the handler of SIGBUS", .undo = remove_handler, .subject = &bus}};

static _Atomic bool recovers;
static _Atomic unsigned avoiding_faults;

static void on_fault(int signal, siginfo_t *info, void *context) {
    const struct sigaction *earlier = signal == SIGSEGV ? &segv.earlier : &bus.earlier;
    if (!machine_recover_load(context))
        earlier->sa_sigaction(signal, info, context);
}

// With libjsig loaded, the plain name would put our handler behind the JVM's, in the place of the program's own.
static sigaction_function *real_sigaction(void) {
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *address = libc ? dlsym(libc, "sigaction") : NULL;
    sigaction_function *function = sigaction;
    if (address)
        memcpy((void *)&function, (void *)&address, sizeof function);
    return function;
}

// A tool that has since gone in front of ours passes faults on to it, so ours must then stay.
static bool remove_handler(void *subject) {
    struct fault_handler *handler = subject;
    struct sigaction front;
    sigaction_function *install = real_sigaction();
    recovers = false;
    if (install(handler->signal, NULL, &front) == 0 && front.sa_sigaction == on_fault)
        handler->is_installed = install(handler->signal, &handler->earlier, NULL) != 0;
    return !handler->is_installed;
}

static bool is_the_jvms(const struct sigaction *action) {
    void *address;
    Dl_info library;
    memcpy((void *)&address, (const void *)&action->sa_sigaction, sizeof address);
    return dladdr(address, &library) && library.dli_fname && strstr(library.dli_fname, "/libjvm.so");
}

static bool go_in_front(struct fault_handler *handler) {
    struct sigaction front;
    sigaction_function *install = real_sigaction();
    if (install(handler->signal, NULL, &front) != 0 || !(front.sa_flags & SA_SIGINFO) || front.sa_handler == SIG_DFL ||
        front.sa_handler == SIG_IGN)
        return false;
    // To go in front of a tool that passes faults on to ours would make a circle.
    if (front.sa_sigaction == on_fault || (handler->is_installed && !is_the_jvms(&front)))
        return true;
    handler->earlier = front;
    front.sa_sigaction = on_fault;
    if (!(handler->is_installed = install(handler->signal, &front, NULL) == 0))
        return false;
    undo_add(&handler->change);
    return true;
}

void peek_prepare(bool leave_handlers) {
    recovers = !leave_handlers && go_in_front(&segv) && go_in_front(&bus);
}

void peek_avoid_faults(bool on) {
    avoiding_faults += on ? 1U : -1U;
}

// The kernel reads the set of signals before it looks at the request, and this request is never valid.
static bool kernel_can_read(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, WORD) < 0 && errno == EINVAL;
}

// An aligned word lies within one page.
static uint64_t aligned_word(uintptr_t address) {
    return address == 0 || ((!recovers || avoiding_faults) && !kernel_can_read(address)) ? 0 : machine_load(address);
}

uint64_t peek(uintptr_t address, size_t size) {
    size_t skipped = address % WORD;
    uint64_t value = aligned_word(address - skipped) >> (8 * skipped);
    if (skipped + size > WORD)
        value |= aligned_word(address - skipped + WORD) << (8 * (WORD - skipped));
    return size < WORD ? value & ((1ULL << (8 * size)) - 1) : value;
}

void peek_bytes(void *into, uintptr_t address, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t skipped = (address + done) % WORD;
        size_t taken = size - done < WORD - skipped ? size - done : WORD - skipped;
        uint64_t word = aligned_word(address + done - skipped);
        memcpy((char *)into + done, (const char *)&word + skipped, taken);
        done += taken;
    }
}
