#include "tools/jvm/running_jvms.h"

#include "runtime/options/name_list.h"
#include "tools/base/cli.h"
#include "tools/jvm/hotspot_state.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool takes_next_word(const char *flag) {
    static const char *const flags[] = {"-cp",
                                        "-classpath",
                                        "--class-path",
                                        "-p",
                                        "--module-path",
                                        "--add-modules",
                                        "--add-opens",
                                        "--add-exports",
                                        "--add-reads",
                                        "--patch-module",
                                        "--limit-modules",
                                        "--upgrade-module-path",
                                        "--source",
                                        "--enable-native-access"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strcmp(flag, flags[i]) == 0)
            return true;
    return false;
}

// For a JVM that keeps no performance counters: the launcher's arguments, from the first that is not for the JVM.
static char *command_from_arguments(pid_t pid) {
    char *command = NULL;
    size_t size;
    FILE *out = open_memstream(&command, &size);
    cli_need_memory(out != NULL);
    FILE *arguments = process_open(pid, "cmdline");
    char *word = NULL;
    bool skip = true; // the launcher's own name
    bool found = false;
    for (size_t room = 0; arguments && getdelim(&word, &room, '\0', arguments) > 0;) {
        bool names_module = !found && strncmp(word, "--module=", strlen("--module=")) == 0;
        if (found || names_module || (!skip && *word != '-' && *word != '@')) {
            fprintf(out, "%s%s", found ? " " : "", names_module ? strchr(word, '=') + 1 : word);
            found = true;
        }
        skip = !skip && takes_next_word(word);
    }
    free(word);
    if (arguments)
        fclose(arguments);
    cli_need_memory(fclose(out) == 0);
    return command;
}

static int is_process(const struct dirent *entry) {
    return isdigit((unsigned char)entry->d_name[0]);
}

void running_jvms_visit(void (*visit)(const struct running_jvm *jvm, void *context), void *context) {
    struct dirent **entries = NULL;
    int count = scandir("/proc", &entries, is_process, versionsort);
    for (int i = 0; i < count; i++) {
        struct running_jvm jvm;
        struct problem ignored;
        if (process_find(process_parse_id(entries[i]->d_name), &jvm.target, &ignored) &&
            process_is_hotspot(jvm.target.pid)) {
            jvm.command = hotspot_state_text(&jvm.target, "sun.rt.javaCommand");
            if (!jvm.command)
                jvm.command = command_from_arguments(jvm.target.pid);
            visit(&jvm, context);
            free(jvm.command);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

// Whether `name` is the end of `whole`, from the start of a package, a class, a module or a file name on.
static bool ends_with_part(const char *whole, size_t length, const char *name, bool is_file,
                           int (*compare)(const char *, const char *, size_t)) {
    size_t wanted = strlen(name);
    return wanted <= length && compare(whole + length - wanted, name, wanted) == 0 &&
           (wanted == length || strchr(is_file ? "/" : "./", whole[length - wanted - 1]));
}

static bool goes_by(const char *command, const char *name, int (*compare)(const char *, const char *, size_t)) {
    size_t length = strcspn(command, " ");
    // The path of a jar may hold spaces, and a class's name holds no slash before its module's.
    const char *extension = strcasestr(command, ".jar");
    extension = extension ? extension : strcasestr(command, ".war");
    bool is_file =
        extension && (!extension[4] || extension[4] == ' ') && (extension < command + length || *command == '/');
    if (!is_file)
        return ends_with_part(command, length, name, false, compare);
    length = (size_t)(extension - command);
    return ends_with_part(command, length + strlen(".jar"), name, true, compare) ||
           ends_with_part(command, length, name, true, compare);
}

struct jvm_search {
    const char *name;
    int (*compare)(const char *, const char *, size_t);
    size_t count;
    pid_t last;
    char ids[256];
};

static void match(const struct running_jvm *jvm, void *context) {
    struct jvm_search *search = context;
    if (!goes_by(jvm->command, search->name, search->compare))
        return;
    size_t used = strlen(search->ids);
    snprintf(search->ids + used, sizeof search->ids - used, "%s%d", search->count++ ? ", " : "", jvm->target.pid);
    search->last = jvm->target.pid;
}

pid_t running_jvms_resolve(const char *text) {
    if (!text[strspn(text, "0123456789,+- \t\r\n")])
        return process_parse_id(text);
    char *copy = strdup(text);
    cli_need_memory(copy != NULL);
    struct jvm_search search = {.name = name_list_trim(copy), .compare = strncmp};
    running_jvms_visit(match, &search);
    search.compare = strncasecmp;
    if (!search.count)
        running_jvms_visit(match, &search);
    if (!search.count)
        cli_fail("'%s' is not a process id, nor the main class or jar of a JVM that `jtally list` shows", search.name);
    if (search.count > 1)
        cli_fail("%zu JVMs run %s; give one of their process ids: %s", search.count, search.name, search.ids);
    free(copy);
    return search.last;
}
