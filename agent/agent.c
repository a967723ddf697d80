// The entry points: the library's only exported symbols.
#include "agent/base/log.h"
#include "agent/control/control.h"
#include "agent/control/lifecycle.h"
#include "runtime/base/channel.h"
#include "runtime/options/first_jvm.h"
#include "runtime/options/options_parse.h"
#include "runtime/options/table.h"

#include <errno.h>
#include <jvmti.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Returning an error would make the JVM print to standard output.
static _Noreturn void refuse_to_start(const struct problem *problem) {
    fprintf(stderr, "jtally: %s\n", problem->text);
    _exit(1);
}

// The port belongs to the first JVM, like the plain file names.
static bool is_later_jvm_of_run(struct options *options) {
    const char *token = getenv(CHANNEL_RUN_TOKEN);
    if (!token || first_jvm_claim(options, token))
        return false;
    options->port = 0;
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *text, void *reserved) {
    (void)reserved;
    if (lifecycle_is_open() || control_belongs_to_another_copy()) {
        log_line("the agent is given twice: the first counts, and the second, with options '%s', is ignored",
                 text ? text : "");
        return JNI_OK;
    }
    struct problem problem;
    const char *directory = getenv(CHANNEL_RUN_DIRECTORY);
    struct options *options = options_parse(text, directory ? directory : "", &problem);
    if (!options)
        refuse_to_start(&problem);
    if (options->help) {
        option_write_help(stderr);
        _exit(0);
    }
    if (!lifecycle_load(vm, options, is_later_jvm_of_run(options), &problem))
        refuse_to_start(&problem);
    if (!control_open(vm, false))
        log_line("jtally dump, top and stop cannot reach this JVM: %s", strerror(errno));
    return JNI_OK;
}

// `jtally attach` only opens the channel here. Other tools, such as `jcmd JVMTI.agent_load`, pass the options.
// NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *text, void *reserved) {
    (void)reserved;
    struct problem problem;
    bool hidden = text && strcmp(text, CHANNEL_OPEN_HIDDEN) == 0;
    if (control_belongs_to_another_copy())
        problem_set(&problem, "another copy of the agent is loaded; use jtally attach");
    else if (!control_open(vm, hidden))
        problem_set(&problem, "cannot open the control channel: %s", strerror(errno));
    else if (hidden || (text && strcmp(text, CHANNEL_OPEN_ONLY) == 0) || lifecycle_attach(vm, text, "", NULL, &problem))
        return JNI_OK;
    log_refusal("%s", problem.text);
    return JNI_ERR;
}
