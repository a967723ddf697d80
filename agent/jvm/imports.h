// Redirects the calls that one of the JDK's libraries makes to the C library. No other code in the process is affected.
#ifndef JTALLY_AGENT_JVM_IMPORTS_H
#define JTALLY_AGENT_JVM_IMPORTS_H

#include <stdbool.h>
#include <stddef.h>

// From now on the JVM calls `replacement` in place of `name`. False if it does not import that name, or if the system
// forbids the change. The replacement must stay valid for good.
bool imports_redirect(const char *name, void (*replacement)(void));

struct import_wrapper {
    const char *name;
    void (*original)(void), (*wrapper)(void);
};

#define IMPORT_WRAPPER(function, wrapper) \
    { #function, (void (*)(void))(function), (void (*)(void))(wrapper) }

// The same for a list that ends with {0}, in the loaded library of this name or, with NULL, in the JVM. Turning them
// off puts the originals back. Returns how many of the functions the library imports.
size_t imports_wrap(const char *library_name, const struct import_wrapper *wrappers, bool on);

#endif
