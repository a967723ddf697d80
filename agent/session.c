#include "agent/session.h"

#include <stdatomic.h>
#include <unistd.h>

struct jvm jvm;

static _Atomic(const struct options *) current;
static _Atomic unsigned users;

void session_begin(const struct options *options) {
    current = options;
}

void session_end(void) {
    current = NULL;
    while (users)
        usleep(1000);
}

const struct options *session_enter(void) {
    if (!current)
        return NULL;
    users++;
    const struct options *options = current;
    if (!options)
        users--;
    return options;
}

void session_leave(void) {
    users--;
}

void session_free(void *memory) {
    if (memory)
        (*jvm.jvmti)->Deallocate(jvm.jvmti, memory);
}

bool session_threw(JNIEnv *jni) {
    bool threw = (*jni)->ExceptionCheck(jni);
    if (threw)
        (*jni)->ExceptionClear(jni);
    return threw;
}
