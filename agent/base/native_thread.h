// Threads of the agent's own, which the JVM does not know.
#ifndef JTALLY_AGENT_BASE_NATIVE_THREAD_H
#define JTALLY_AGENT_BASE_NATIVE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

// The thread takes none of the program's signals. `name` has at most 15 characters. False with errno set on failure.
bool native_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
