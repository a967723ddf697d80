#include "agent/jvm/walk/peek.h"

#include "agent/jvm/walk/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORD sizeof(uint64_t)

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);

static struct sigaction earlier_segv, earlier_bus;
static bool asks_kernel = true;

static void on_fault(int signal, siginfo_t *info, void *context) {
    const struct sigaction *earlier = signal == SIGSEGV ? &earlier_segv : &earlier_bus;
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

static bool go_in_front(int signal, struct sigaction *earlier) {
    sigaction_function *install = real_sigaction();
    if (install(signal, NULL, earlier) != 0 || !(earlier->sa_flags & SA_SIGINFO) || earlier->sa_handler == SIG_DFL ||
        earlier->sa_handler == SIG_IGN)
        return false;
    struct sigaction ours = *earlier;
    ours.sa_sigaction = on_fault;
    return install(signal, &ours, NULL) == 0;
}

void peek_prepare(bool leave_handlers) {
    static bool tried;
    if (tried || leave_handlers)
        return;
    tried = true;
    asks_kernel = !go_in_front(SIGSEGV, &earlier_segv) || !go_in_front(SIGBUS, &earlier_bus);
}

// The kernel reads the set of signals before it looks at the request, and this request is never valid.
static bool kernel_can_read(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, WORD) < 0 && errno == EINVAL;
}

// An aligned word lies within one page.
static uint64_t aligned_word(uintptr_t address) {
    return address == 0 || (asks_kernel && !kernel_can_read(address)) ? 0 : machine_load(address);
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
