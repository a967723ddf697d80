#include "tools/session/child.h"

#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/session/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNAL_STATUS 128

// Not posix_spawn, which leaves the C library's own signals ignored in the program.
bool child_start(struct child *child, char **command, struct problem *problem) {
    int failure[2];
    // What a launch script leaves in the background then stays among our children.
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(failure, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        return problem_set(problem, "cannot run %s: %s", command[0], strerror(errno));
    if (child->pid == 0) {
        sigprocmask(SIG_SETMASK, interrupts_original_mask(), NULL);
        if (!child->output || dup2(fileno(child->output), STDOUT_FILENO) >= 0)
            execvp(command[0], command);
        (void)!write(failure[1], &(int){errno}, sizeof(int));
        _exit(CLI_BAD_INPUT);
    }
    close(failure[1]);
    int error;
    bool failed = read(failure[0], &error, sizeof error) == sizeof error;
    close(failure[0]);
    return !failed || problem_set(problem, "cannot run %s: %s", command[0], strerror(error));
}

bool child_has_ended(struct child *child) {
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == child->pid) {
            child->pid = 0;
            child->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    child->has_descendants = ended == 0;
    return !child->pid;
}

static bool has_ended(void *child) {
    return child_has_ended(child);
}

void child_await(struct child *child, uint64_t limit, bool *interrupted) {
    for (bool pass_on = *interrupted; !child_has_ended(child); *interrupted = pass_on = true) {
        if (pass_on && interrupts_signal_to_pass_on())
            kill(child->pid, interrupts_signal_to_pass_on());
        if (waiting_for(&(struct waiting){NULL, limit, has_ended, child}) != WAITING_INTERRUPTED)
            break;
    }
}
