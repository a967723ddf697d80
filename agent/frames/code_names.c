#include "agent/frames/code_names.h"

#include "agent/base/context.h"
#include "agent/jvm/walk/array_copies.h"
#include "runtime/cpu/cpu_table.h"

#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_STUBS = 8192,
    STUB_NAME_BYTES = 48,
};

struct named_stub {
    uintptr_t start;
    size_t size;
    char name[STUB_NAME_BYTES];
};

static jvmtiEnv *environment;
static pthread_mutex_t stubs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct named_stub stubs[MOST_STUBS];
static size_t stub_count;

// A name may end in an address or a number in brackets, which would differ from run to run.
static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *address, jint size) {
    (void)jvmti;
    struct named_stub stub = {(uintptr_t)address, (size_t)size, ""};
    int length = (int)strcspn(name, "(@");
    (void)snprintf(stub.name, sizeof stub.name, "%.*s", length - (length && name[length - 1] == ' '), name);
    pthread_mutex_lock(&stubs_lock);
    array_copies_note_stub(name, stub.start, stub.size);
    if (stub_count < MOST_STUBS)
        stubs[stub_count++] = stub;
    pthread_mutex_unlock(&stubs_lock);
}

void code_names_start(void) {
    if (!environment)
        environment = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.DynamicCodeGenerated = on_stub});
    if (environment && jvm_switch_event(environment, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, true))
        (*environment)->GenerateEvents(environment, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
}

void code_names_stop(void) {
    if (environment)
        (*environment)->SetEventNotificationMode(environment, JVMTI_DISABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
    pthread_mutex_lock(&stubs_lock);
    stub_count = 0;
    pthread_mutex_unlock(&stubs_lock);
}

// The JVM names both a stub and the block that holds it, so the smallest is the best.
struct code_name code_names_of_stub(uintptr_t pc) {
    struct code_name name = {"<stub>"};
    const struct named_stub *best = NULL;
    pthread_mutex_lock(&stubs_lock);
    for (const struct named_stub *stub = stubs; stub < stubs + stub_count; stub++)
        if (pc - stub->start < stub->size && (!best || stub->size <= best->size))
            best = stub;
    if (best)
        (void)snprintf(name.text, sizeof name.text, "<stub %s>", best->name);
    pthread_mutex_unlock(&stubs_lock);
    return name;
}

struct library_search {
    uintptr_t pc;
    struct code_name name;
};

static bool holds(const struct dl_phdr_info *library, uintptr_t address) {
    for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && address - (library->dlpi_addr + part->p_vaddr) < part->p_memsz)
            return true;
    return false;
}

static int try_library(struct dl_phdr_info *library, size_t size, void *state) {
    (void)size;
    struct library_search *search = state;
    if (!holds(library, search->pc))
        return 0;
    const char *slash = strrchr(library->dlpi_name, '/');
    const char *file = slash ? slash + 1 : library->dlpi_name;
    if (holds(library, (uintptr_t)try_library))
        search->name = (struct code_name){CPU_AGENT};
    else if (*file)
        (void)snprintf(search->name.text, sizeof search->name.text, "<native %.80s>", file);
    return 1;
}

// Unlike dladdr, this does not wait for a library's constructors, which can run for any time.
struct code_name code_names_of_library(uintptr_t pc) {
    struct library_search search = {pc, {"<native>"}};
    dl_iterate_phdr(try_library, &search);
    return search.name;
}
