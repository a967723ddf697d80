#include "tools/jvm/hotspot_state.h"

#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CAPABILITIES "sun.rt.jvmCapabilities"
#define START_FINISHED "sun.rt.createVmEndTime"
#define FLAG "DisableAttachMechanism"
#define STEP_MS 20
#define WITHOUT_COUNTERS_MS 1000
#define QUIET_MS 2000
#define STARTING_MS 30000

enum verdict {
    UNKNOWN,
    YES,
    NO,
};

// The performance counters, which jstat reads too. Each value follows its name, aligned to the size of its elements.
struct counters {
    char bytes[65536];
    size_t size; // 0 for a JVM that keeps none
};

// By the process's id, because a JVM that monitors others maps their counters too.
static void read_counters(const struct target *target, struct counters *counters) {
    char own[64];
    snprintf(own, sizeof own, "*/hsperfdata_*/%d", target->own_pid);
    char *path = process_mapped_file(target->pid, own);
    // The counters are always under /tmp. The path in the map may begin outside the root that the JVM was given.
    char seen_inside[PATH_MAX];
    snprintf(seen_inside, sizeof seen_inside, "/tmp%s", path ? strstr(path, "/hsperfdata_") : "");
    // The JVM may have put anything in the file's place, such as a pipe or a device.
    int place = path ? inside_open(target->pid, seen_inside, O_PATH) : -1;
    free(path);
    struct stat status;
    char reopened[32];
    snprintf(reopened, sizeof reopened, "/proc/self/fd/%d", place);
    FILE *file = place >= 0 && fstat(place, &status) == 0 && S_ISREG(status.st_mode) ? fopen(reopened, "re") : NULL;
    counters->size = file ? fread(counters->bytes, 1, sizeof counters->bytes, file) : 0;
    if (file)
        fclose(file);
    if (place >= 0)
        close(place);
}

// The counter's first element, or 0 if it is not there.
static uint64_t counter_value(const struct counters *counters, const char *name, size_t element) {
    const char *entry = memmem(counters->bytes, counters->size, name, strlen(name) + 1);
    size_t at =
        entry ? ((size_t)(entry - counters->bytes) + strlen(name) + element) / element * element : counters->size;
    uint64_t value = 0;
    if (at + element <= counters->size)
        memcpy(&value, counters->bytes + at, element);
    return value;
}

char *hotspot_state_text(const struct target *target, const char *name) {
    struct counters counters;
    read_counters(target, &counters);
    const char *entry = memmem(counters.bytes, counters.size, name, strlen(name) + 1);
    if (!entry)
        return NULL;
    const char *value = entry + strlen(name) + 1;
    char *text = strndup(value, (size_t)(counters.bytes + counters.size - value));
    cli_need_memory(text != NULL);
    return text;
}

void hotspot_state_await_start(const struct target *target) {
    struct counters counters;
    for (int waited = 0; waited < STARTING_MS; waited += STEP_MS) {
        read_counters(target, &counters);
        if (counters.size ? counter_value(&counters, START_FINISHED, sizeof(uint64_t)) != 0
                          : waited >= WITHOUT_COUNTERS_MS)
            return;
        if (waited == QUIET_MS)
            cli_warn("waiting for process %d to finish starting; Ctrl-C gives up", target->pid);
        if (interrupts_await(STEP_MS * UNITS_MILLISECOND))
            cli_fail("interrupted before process %d had finished starting", target->pid);
    }
    cli_fail("process %d has not finished starting; it may be waiting for a debugger", target->pid);
}

// The first capability is attach.
static enum verdict ask_counters(const struct target *target) {
    struct counters counters;
    read_counters(target, &counters);
    uint64_t capability = counter_value(&counters, CAPABILITIES, 1);
    return capability == '1' ? YES : capability == '0' ? NO : UNKNOWN;
}

// The last mention among the strings of a /proc file that start with `prefix`.
static enum verdict ask_strings(pid_t pid, const char *name, const char *prefix) {
    enum verdict verdict = UNKNOWN;
    FILE *file = process_open(pid, name);
    if (!file)
        return verdict;
    char *text = NULL;
    for (size_t room = 0; getdelim(&text, &room, '\0', file) > 0;) {
        if (strncmp(text, prefix, strlen(prefix)) != 0)
            continue;
        for (const char *at = text; (at = strstr(at + 1, FLAG));)
            verdict = at[-1] == '+' ? NO : YES;
    }
    free(text);
    fclose(file);
    return verdict;
}

// The counters know about flag files too, but can be turned off. The other sources are in order of precedence.
bool hotspot_state_refuses_attach(const struct target *target) {
    static const char *const sources[][2] = {
        {"environ", "_JAVA_OPTIONS="},
        {"cmdline", "-XX:"},
        {"environ", "JDK_JAVA_OPTIONS="},
        {"environ", "JAVA_TOOL_OPTIONS="},
    };
    enum verdict verdict = ask_counters(target);
    for (size_t i = 0; verdict == UNKNOWN && i < sizeof sources / sizeof *sources; i++)
        verdict = ask_strings(target->pid, sources[i][0], sources[i][1]);
    return verdict == NO;
}

long hotspot_state_release(const struct target *target) {
    char *version = hotspot_state_text(target, "java.property.java.version");
    long release = version ? strtol(strncmp(version, "1.", 2) == 0 ? version + 2 : version, NULL, 10) : 0;
    free(version);
    return release;
}
