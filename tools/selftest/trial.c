#include "tools/selftest/trial.h"

#include "runtime/base/embed.h"
#include "tools/base/cli.h"
#include "tools/base/library.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define JAR "selftest.jar"
#define OUTPUT "expected.txt"
#define PROFILE "counted.json"

EMBED_FILE(selftest_jar, JAR);

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// Working there also keeps the user's aprof.config from changing what is counted.
static void enter_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *name;
    cli_need_memory(asprintf(&name, "%s/jtally-selftest.XXXXXX", parent && *parent ? parent : "/tmp") >= 0);
    if (!mkdtemp(name) || !realpath(name, folder) || atexit(remove_folder) != 0 || chdir(folder) != 0)
        cli_fail("cannot make the folder %s: %s", name, strerror(errno));
    free(name);
    fwrite(selftest_jar, 1, EMBED_SIZE(selftest_jar), cli_open_output(JAR));
    cli_close_output();
}

static int run_to_end(char *const *arguments) {
    posix_spawn_file_actions_t actions;
    cli_need_memory(posix_spawn_file_actions_init(&actions) == 0 &&
                    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, OUTPUT, O_WRONLY | O_CREAT, 0600) == 0);
    pid_t pid;
    int error = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status;
    if (error || waitpid(pid, &status, 0) < 0)
        cli_fail("cannot run %s: %s. Name a JVM with --java.", arguments[0], strerror(error ? error : errno));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// Links stay as they are, since a version manager's shim goes by the name that it was called by.
static char *from_any_folder(const char *java) {
    bool relative = *java != '/' && strchr(java, '/');
    char *here = relative ? cli_working_directory() : NULL;
    char *path;
    cli_need_memory(asprintf(&path, "%s%s%s", here ? here : "", here ? "/" : "", java) >= 0);
    free(here);
    return path;
}

struct trial trial_run(const char *java, char *const *checks, int count) {
    char *launcher = from_any_folder(java);
    char *agent = library_flag("file=:data=" PROFILE);
    enter_folder();

    // -Xbatch waits for each compilation, so that every check reaches C2 however busy the machine is.
    char *const fixed[] = {launcher, "-Xbatch", agent, ("-javaagent:" JAR), "-cp", JAR, "Selftest"};
    size_t fixed_count = sizeof fixed / sizeof *fixed;
    char **arguments = calloc(fixed_count + (size_t)count + 1, sizeof *arguments);
    cli_need_memory(arguments);
    memcpy(arguments, fixed, sizeof fixed);
    memcpy(arguments + fixed_count, checks, (size_t)count * sizeof *checks);

    struct trial trial = {.status = run_to_end(arguments), .profile = PROFILE};
    trial.output = fopen(OUTPUT, "re");
    if (!trial.output)
        cli_fail("cannot read %s/" OUTPUT ": %s", folder, strerror(errno));
    free(arguments);
    free(agent);
    free(launcher);
    return trial;
}
