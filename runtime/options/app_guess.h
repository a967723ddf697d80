// How `app=auto` tells the application's classes from those of its libraries. It judges one class at a time, by its
// name and by where it came from, and chooses packages, so that it also knows about classes that are not loaded yet.
#ifndef JTALLY_RUNTIME_OPTIONS_APP_GUESS_H
#define JTALLY_RUNTIME_OPTIONS_APP_GUESS_H

#include "runtime/base/packages.h"

enum app_reason {
    APP_NOT_CHOSEN,
    APP_NAMED, // by the user
    APP_MAIN_CLASS,
    APP_MAIN_JAR,
    APP_SISTER_JAR,
    APP_WEB_APPLICATION,
    APP_BOOT_JAR,
    APP_BUILD_FOLDER,
    APP_FOLDER,
    APP_SCRIPT,
    APP_ENTRY_POINT,
};

// How the JVM was started. A text is NULL where it is not known.
struct app_launch {
    const char *main_class;  // with dots; for Spring Boot, the one that its launcher starts
    const char *main_source; // the path in the URL that the main class came from
    bool has_library_jars;   // the libraries have jars of their own, and so are not packed into the main one
};

struct app_candidate {
    struct class_name name;
    const char *source;          // the path in the URL that it came from, or NULL
    struct class_name constants; // bytes that hold its constant pool; may be empty unless app_guess_needs_constants
};

// Whether the main class is the application's own, and not that of a server, a test runner or a language's launcher.
bool app_guess_is_own_main(const char *main_class);
bool app_guess_needs_constants(const struct app_launch *launch, struct class_name name);

// Whether a jar is the main class's and holds no libraries, or is another of the same project.
enum app_reason app_guess_jar(const struct app_launch *launch, const char *source);

// Why the class's owner (packages_owner) is the application, if it is.
enum app_reason app_guess(const struct app_launch *launch, const struct app_candidate *candidate);

// Whether the class is a library's although it stands in a package that was chosen, as a shaded one does.
bool app_guess_is_shaded(struct class_name name);

// Completes "com.acme, which ...".
const char *app_guess_explain(enum app_reason reason);

#endif
