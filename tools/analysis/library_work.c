#include "tools/analysis/library_work.h"

#include "tools/analysis/one_off.h"

#include <stdio.h>
#include <string.h>

// clang-format off
// The ends of the names of calls that exist to pass control down a chain.
static const char *const chain_calls[] = {
    "Chain.doFilter", "Chain.filter", "Chain.proceed", "JoinPoint.proceed", "Invocation.proceed", "Joinpoint.proceed",
    "InvocationContext.proceed", "Valve.invoke", "Statement.evaluate", "HandlerContext.fireChannelRead",
    "HandlerContext.fireChannelReadComplete", "HandlerAdapter.channelRead", "RoutingContext.next",
    "RequestExecution.execute", "ServerCallHandler.startCall", "RequestDispatcher.forward", NULL};

// These do so only if they lead back into a library that called the line.
static const char *const callbacks[] = {
    ".run", ".call", ".invoke", ".invokeSuper", ".proceed", ".next", ".handle", ".handleRequest", ".doFilter", ".service",
    "Supplier.get", "Function.apply", "Consumer.accept", NULL};

// The usual names of methods that wrap the rest of a chain.
static const char *const wrappers[] = {".doFilter", ".doFilterInternal", ".filter", ".intercept", ".around", NULL};
// clang-format on

static bool ends_with_any(const char *name, const char *const *endings) {
    size_t length = strlen(name);
    while (*endings && !(length >= strlen(*endings) && strcmp(name + length - strlen(*endings), *endings) == 0))
        endings++;
    return *endings != NULL;
}

static bool is_outside_jdk(const char *method) {
    return method && *method != '<' && !packages_is_jdk_method(method);
}

// A path with no sampled frames of its own has the call as the line spells it, which is often an interface's method.
static bool is_sampled_library(const struct call_path *path, size_t index) {
    struct place frame = path->frames[index];
    bool stands_in = frame.method == path->key->via && !frame.line && index + 1 < path->depth;
    return !stands_in && is_outside_jdk(frame.method);
}

size_t library_work_start(const struct call_path *path) {
    const char *method = snapshot_location(path->key).method;
    size_t start = path->depth;
    while (start > 0 && path->frames[start - 1].method != method)
        start--;
    return start || *method == '<' ? start : path->depth;
}

struct place library_work_frame(const struct call_path *path) {
    for (size_t start = library_work_start(path), i = path->depth; i > start; i--)
        if (is_sampled_library(path, i - 1))
            return path->frames[i - 1];
    return (struct place){0};
}

struct place library_work_caller(const struct call_path *path) {
    const char *method = snapshot_location(path->key).method;
    size_t start = library_work_start(path);
    for (size_t i = start && path->frames[start - 1].method == method ? start : 0; i > 0; i--)
        if (path->frames[i - 1].method != method && is_outside_jdk(path->frames[i - 1].method))
            return path->frames[i - 1];
    return (struct place){0};
}

bool library_work_is_loading(const struct call_path *path) {
    for (size_t i = library_work_start(path); i < path->depth; i++)
        if (one_off_is_entry(path->frames[i].method))
            return true;
    return path->key->via && one_off_is_entry(path->key->via);
}

static bool returns_to_calling_library(const struct call_path *path, size_t start) {
    size_t entry = start;
    while (entry < path->depth && !is_sampled_library(path, entry))
        entry++;
    if (entry == path->depth)
        return false;
    char called[PACKAGES_LABEL_SIZE], calling[PACKAGES_LABEL_SIZE];
    packages_label_library(path->frames[entry].method, called);
    packages_label_library(path->frames[start - 1].method, calling);
    // With `library=`, the program and its library can share a name, and that would prove nothing.
    for (size_t i = strcmp(called, calling) != 0 ? start - 1 : 0; i > 0; i--) {
        packages_label_library(path->frames[i - 1].method, calling);
        if (strcmp(called, calling) == 0)
            return true;
    }
    return false;
}

// A sampled stack has the method that a call reached, and for a lambda or a method reference its name says nothing.
// Then a wrapper shows by calling straight back into the class that called it.
static bool wraps_its_caller(const struct call_path *path, size_t start) {
    size_t above = start - 1;
    while (above > 0 && path->frames[above].method == path->frames[start - 1].method)
        above--;
    const char *calling = path->frames[above].method, *called = path->frames[start].method;
    const char *own_name = strrchr(called, '.');
    return own_name && ends_with_any(path->frames[start - 1].method, wrappers) &&
           strncmp(calling, called, (size_t)(own_name + 1 - called)) == 0;
}

bool library_work_is_passed_on(const struct call_path *path) {
    size_t start = library_work_start(path);
    if (start == 0 || start == path->depth)
        return false;
    const char *call = path->key->via ? path->key->via : path->frames[start].method;
    if (ends_with_any(call, chain_calls))
        return true;
    const char *own_name = strrchr(path->frames[start - 1].method, '.');
    bool delegates = own_name && own_name[1] != '<' && ends_with_any(call, (const char *const[]){own_name, NULL});
    bool may_pass_on =
        delegates || ends_with_any(call, callbacks) || strstr(call, ".lambda$") || wraps_its_caller(path, start);
    return may_pass_on && returns_to_calling_library(path, start);
}

void library_work_label(const struct call_path *path, char label[PACKAGES_LABEL_SIZE]) {
    struct place frame = library_work_frame(path);
    if (frame.method)
        packages_label_library(frame.method, label);
    else
        snprintf(label, PACKAGES_LABEL_SIZE, LIBRARY_WORK_UNKNOWN);
}
