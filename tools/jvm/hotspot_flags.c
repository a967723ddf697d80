#include "tools/jvm/hotspot_flags.h"

#include "tools/cli.h"
#include "tools/jvm/process.h"

#include <stdlib.h>
#include <string.h>

#define CAPABILITIES "sun.rt.jvmCapabilities"
#define FLAG "DisableAttachMechanism"

enum verdict {
    UNKNOWN,
    ENABLED,
    DISABLED,
};

// In the performance counters a string follows its name, after padding. The first capability is attach.
static enum verdict ask_counters(pid_t pid) {
    char *path = process_mapped_file(pid, "/hsperfdata_");
    char *name = NULL;
    cli_need_memory(!path || asprintf(&name, "root%s", path) >= 0);
    FILE *file = name ? process_open(pid, name) : NULL;
    free(path);
    free(name);
    if (!file)
        return UNKNOWN;
    char counters[65536];
    size_t size = fread(counters, 1, sizeof counters, file);
    fclose(file);
    const char *entry = memmem(counters, size, CAPABILITIES, sizeof CAPABILITIES);
    for (size_t at = entry ? (size_t)(entry - counters) + sizeof CAPABILITIES : size; at < size; at++) {
        if (counters[at])
            return counters[at] == '0' ? DISABLED : ENABLED;
    }
    return UNKNOWN;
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
            verdict = at[-1] == '+' ? DISABLED : ENABLED;
    }
    free(text);
    fclose(file);
    return verdict;
}

// The counters know about flag files too, but can be turned off. The other sources are in order of precedence.
bool hotspot_flags_disable_attach(pid_t pid) {
    static const char *const sources[][2] = {
        {"environ", "_JAVA_OPTIONS="},
        {"cmdline", "-XX:"},
        {"environ", "JDK_JAVA_OPTIONS="},
        {"environ", "JAVA_TOOL_OPTIONS="},
    };
    enum verdict verdict = ask_counters(pid);
    for (size_t i = 0; verdict == UNKNOWN && i < sizeof sources / sizeof *sources; i++)
        verdict = ask_strings(pid, sources[i][0], sources[i][1]);
    return verdict == DISABLED;
}
