// Redirects the JVM library's own calls to a function of the C library. No other code in the process is affected.
#ifndef JTALLY_AGENT_JVM_IMPORTS_H
#define JTALLY_AGENT_JVM_IMPORTS_H

#include <stdbool.h>

// From now on the JVM calls `replacement` in place of `name`. False if it does not import that name, or if the system
// forbids the change. The replacement must stay valid for good.
bool imports_redirect(const char *name, void (*replacement)(void));

#endif
