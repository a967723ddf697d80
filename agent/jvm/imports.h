// Redirects the calls that one of the JDK's libraries makes to the C library, until the next stop. No other code in the
// process is affected. An import that is already redirected, by us or by another tool, stays as it is.
//
// A replacement must stay harmless for good: a tool that has redirected the import since may go on calling it.
#ifndef JTALLY_AGENT_JVM_IMPORTS_H
#define JTALLY_AGENT_JVM_IMPORTS_H

#include <stdbool.h>
#include <stddef.h>

// From now on the JVM calls `replacement` in place of `name`. False if it does not import that name, or if the import
// cannot be changed.
bool imports_redirect(const char *name, void (*replacement)(void));

struct import_wrapper {
    const char *name;
    void (*wrapper)(void);
};

#define IMPORT_WRAPPER(function, wrapper) \
    { #function, (void (*)(void))(wrapper) }

// The same for a list that ends with {0}, in the loaded library of this name or, with NULL, in the JVM. Turning them
// off puts back what was there, ahead of the stop. Returns for how many of the functions that worked.
size_t imports_wrap(const char *library_name, const struct import_wrapper *wrappers, bool on);

// For any library, of which the caller holds a handle. It ends at the first import that is there but cannot be changed,
// and returns false then.
bool imports_wrap_in_order(void *handle, const struct import_wrapper *wrappers);

#endif
