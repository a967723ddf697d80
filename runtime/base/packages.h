// Tells the application's code from library code by package, for the agent's `app` option and the commands' `--app`.
// A class's name may have dots or slashes, and need not end in NUL. A method's is spelt as in a profile.
#ifndef JTALLY_RUNTIME_BASE_PACKAGES_H
#define JTALLY_RUNTIME_BASE_PACKAGES_H

#include "runtime/base/problem.h"

#include <stdbool.h>
#include <stddef.h>

// Stands for the classes that have no package. No package can have this name, which is a keyword of Java.
#define PACKAGES_UNNAMED "default"

// The note of app=auto is the first of these, or starts with the second.
#define PACKAGES_NONE_CHOSEN \
    "app=auto has found none of the application's code, so all is library code. Name it with app=PACKAGES."
#define PACKAGES_CHOSEN "app=auto chose "

struct class_name {
    const char *text;
    size_t length;
};

// Start with a zeroed one. Each item is a package with all that is under it, or a class with its nested classes.
struct packages {
    char **items;
    size_t count;
    bool automatic; // the list said `auto`
};

// Adds a list as people type it: `com.acme, org.mine.*`. False, with the reason, for an item that is no such name.
bool packages_add(struct packages *packages, const char *list, struct problem *problem);
void packages_free(struct packages *packages);

// Whether one item holds the class.
bool packages_item_holds(const char *item, struct class_name name);

// A class that a framework generates in the application's package, as a proxy or a mock, is not held.
bool packages_hold_class(const struct packages *packages, struct class_name name);
bool packages_hold_method(const struct packages *packages, const char *method);

bool packages_is_generated(struct class_name name);
bool packages_is_jdk_method(const char *method);

// The start of the name that says whose code it is: `com.acme` of `com.acme.shop.Cart`, and `org.apache.tomcat` where
// many projects share a domain. It is empty for a class with no package.
struct class_name packages_owner(struct class_name name);
// Whether the name starts with a domain, such as `com.`.
bool packages_has_domain(struct class_name name);

enum {
    PACKAGES_LABEL_SIZE = 128
};

// What the work of a library method is charged to when the application has no frame on the stack, such as
// `<library org.h2>` or `<library JDK>`.
void packages_label_library(const char *method, char label[PACKAGES_LABEL_SIZE]);
bool packages_is_library_label(const char *method);

#endif
