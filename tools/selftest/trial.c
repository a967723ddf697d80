#include "tools/selftest/trial.h"

#include "runtime/base/embed.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/base/library.h"
#include "tools/session/child.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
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

static struct trial run_to_end(char **command) {
    struct child child = {.output = fopen(OUTPUT, "w+e")};
    if (!child.output)
        cli_fail("cannot write %s/" OUTPUT ": %s", folder, strerror(errno));
    struct problem problem;
    interrupts_catch();
    if (!child_start(&child, command, &problem))
        cli_fail("%s. Name a JVM with --java.", problem.text);
    child_await(&child, 0, &(bool){false});
    (void)fseek(child.output, 0, SEEK_SET);
    return (struct trial){.status = child.status, .output = child.output, .profile = PROFILE};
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

    struct trial trial = run_to_end(arguments);
    free(arguments);
    free(agent);
    free(launcher);
    return trial;
}
