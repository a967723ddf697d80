// Keeps the rewriter's sites in the registry, and reads them back.
#ifndef JTALLY_AGENT_INSTRUMENT_RECORDS_H
#define JTALLY_AGENT_INSTRUMENT_RECORDS_H

#include "classfile/instrument/rewrite.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>
#include <stdatomic.h>

struct site_owner {
    struct bytes class_name;
    jobject loader; // NULL for the boot loader
    bool library;
    // If set, where every site of the class is said to be. A lambda's class stands for the line that wrote it.
    const struct member *stands_for;
    uint16_t line;
};

struct recorded_site {
    struct member method, library;
    struct bytes type; // NUL-terminated too
    uint16_t line;
    uint8_t kind;
    bool of_element, in_library;
    jweak loader;
    _Atomic uint32_t *shape;
};

// Returns the first site's number, or 0 if there is no room. `jni` may be NULL for the boot loader.
uint32_t records_add(JNIEnv *jni, const struct options *options, const struct site_owner *owner,
                     const struct site *sites, size_t count);

// See registry_find for how long the result is safe.
bool records_find(uint32_t number, struct recorded_site *site);

// A budget must tell a method that allocates nothing from a misspelt one, so profiles list the program's methods.
void records_add_methods(JNIEnv *jni, const struct site_owner *owner, const struct class_file *file);
bool records_list_methods(const struct options *options, struct snapshot *into);

// As a run begins: its options may count other classes than those of the run before.
void records_forget_methods(void);

#endif
