#include "tools/jars/linking.h"

#include "tools/base/cli.h"
#include "tools/jars/jvm.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECONDS_PER_CLASS = 60
};

// Links the classes whose verdict is `pending`.
struct pass {
    enum spool_side side;
    bool alone;
    enum link_verdict pending, if_linked, if_not;
};

// Nearly every class passes the first. The others judge the rest on equal terms, since what a shared loader has seen
// can decide whether a class links.
static const struct pass passes[] = {
    {SPOOL_AFTER, false, LINK_PASSED, LINK_PASSED, LINK_FAILED_AFTER},
    {SPOOL_BEFORE, true, LINK_FAILED_AFTER, LINK_FAILED_AFTER, LINK_FAILED_BEFORE},
    {SPOOL_AFTER, true, LINK_FAILED_AFTER, LINK_PASSED, LINK_FAILED_AFTER},
};

struct link_job {
    struct spool *spool;
    const char *library;
    const struct pass *pass;
    struct link_result *results;
    size_t next;
    int pipe[2];
};

static bool find_pending(struct link_job *job) {
    while (job->next < job->spool->count && job->results[job->next].verdict != job->pass->pending)
        job->next++;
    return job->next < job->spool->count;
}

// The child answers for its start and then for each class: a string that is empty on success.
static void answer(const struct link_job *job, bool succeeded, const struct problem *problem) {
    if (dprintf(job->pipe[1], "%s%c", succeeded ? "" : problem->text, '\0') < 0)
        _exit(1);
    alarm(SECONDS_PER_CLASS);
}

static void *link_pending(void *argument) {
    struct link_job *job = argument;
    struct problem problem;
    bool started = jvm_start(job->library, job->spool, job->pass->side, &problem);
    answer(job, started, &problem);
    for (; started && find_pending(job); job->next++)
        answer(job, jvm_link(&job->spool->classes[job->next], job->pass->alone, &problem), &problem);
    _exit(0);
}

static _Noreturn void run_child(struct link_job *job) {
    close(job->pipe[0]);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    unsetenv("JAVA_TOOL_OPTIONS"); // it may name agents
    unsetenv("_JAVA_OPTIONS");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alarm(SECONDS_PER_CLASS);
    pthread_t thread;
    if (pthread_create(&thread, NULL, link_pending, job) == 0)
        pthread_join(thread, NULL);
    _exit(1);
}

static void record(struct link_job *job, const char *error) {
    struct link_result *result = &job->results[job->next++];
    result->verdict = *error ? job->pass->if_not : job->pass->if_linked;
    if (*error) {
        char *copy = arena_alloc(&job->spool->names, strlen(error) + 1);
        cli_need_memory(copy);
        result->error = memcpy(copy, error, strlen(error) + 1);
    }
}

// Goes as far as one child gets. If it dies, the class that it was linking has failed.
static bool run_jvm(struct link_job *job, struct problem *problem) {
    fflush(NULL);
    pid_t child = pipe(job->pipe) == 0 ? fork() : -1;
    if (child < 0)
        cli_fail("cannot start a process: %s", strerror(errno));
    if (child == 0)
        run_child(job);
    close(job->pipe[1]);
    FILE *answers = fdopen(job->pipe[0], "r");
    cli_need_memory(answers);
    char *error = NULL;
    size_t size = 0;
    bool answered = getdelim(&error, &size, '\0', answers) > 0;
    bool started = answered && !*error;
    if (!answered)
        problem_set(problem, "the JVM in %s did not start", job->library);
    else if (!started)
        problem_set(problem, "%s", error);
    while (started && find_pending(job) && getdelim(&error, &size, '\0', answers) > 0)
        record(job, error);
    free(error);
    fclose(answers);
    int status = 0;
    waitpid(child, &status, 0);
    if (started && find_pending(job))
        record(job, WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "the JVM hung" : "the JVM crashed");
    return started;
}

struct link_result *linking_check(struct spool *spool, const char *library, struct problem *problem) {
    struct link_result *results = calloc(spool->count + 1, sizeof *results);
    cli_need_memory(results);
    for (size_t i = 0; i < spool->count; i++) {
        struct bytes name = bytes_of(spool->classes[i].name);
        if (bytes_start_with(name, "java/") || bytes_equal(name, "module-info"))
            results[i].verdict = LINK_RESERVED;
    }
    for (const struct pass *pass = passes; pass < passes + sizeof passes / sizeof *passes; pass++) {
        for (struct link_job job = {spool, library, pass, results, 0, {0}}; find_pending(&job);) {
            if (!run_jvm(&job, problem)) {
                free(results);
                return NULL;
            }
        }
    }
    return results;
}
