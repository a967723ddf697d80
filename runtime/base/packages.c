#include "runtime/base/packages.h"

#include "runtime/base/array.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LABEL_START "<library "

static bool is_separator(char letter) {
    return letter == '.' || letter == '/';
}

static bool has_package(struct class_name name) {
    return memchr(name.text, '.', name.length) || memchr(name.text, '/', name.length);
}

// A hidden class's name ends in its address, after what looks like a separator.
static struct class_name without_lambda(struct class_name name) {
    const char *lambda = memmem(name.text, name.length, "$$Lambda", strlen("$$Lambda"));
    return lambda ? (struct class_name){name.text, (size_t)(lambda - name.text)} : name;
}

bool packages_item_holds(const char *item, struct class_name name) {
    if (item[0] == PACKAGES_UNNAMED[0] && strcmp(item, PACKAGES_UNNAMED) == 0)
        return !has_package(without_lambda(name));
    size_t same = 0;
    for (; item[same]; same++)
        if (same == name.length || (item[same] == '.' ? !is_separator(name.text[same]) : item[same] != name.text[same]))
            return false;
    return same == name.length || is_separator(name.text[same]) || name.text[same] == '$';
}

static bool any_holds(const char *const *items, struct class_name name) {
    while (*items && !packages_item_holds(*items, name))
        items++;
    return *items != NULL;
}

static bool is_name(const char *item) {
    for (const char *at = item; *at; at++) {
        bool is_letter = isalnum((unsigned char)*at) || *at == '_' || *at == '$' || (unsigned char)*at >= 0x80;
        if (!is_letter && (*at != '.' || at == item || at[-1] == '.'))
            return false;
    }
    return *item != '\0';
}

static bool add_item(struct packages *packages, const char *typed, size_t typed_length, struct problem *problem) {
    size_t length = typed_length;
    while (length && (is_separator(typed[length - 1]) || typed[length - 1] == '*'))
        length--;
    char *item = strndup(typed, length);
    if (!item)
        return problem_set(problem, "out of memory");
    for (char *slash = item; (slash = strchr(slash, '/'));)
        *slash = '.';
    bool automatic = strcasecmp(typed_length == length ? item : "", "auto") == 0;
    bool named = is_name(item);
    packages->automatic |= automatic;
    if (named && !automatic && ARRAY_APPEND(packages->items, packages->count, item))
        return true;
    free(item);
    if (named && !automatic)
        return problem_set(problem, "out of memory");
    return named || problem_set(problem, "'%.*s' is not the name of a package or a class, such as com.acme",
                                (int)typed_length, typed);
}

bool packages_add(struct packages *packages, const char *list, struct problem *problem) {
    static const char between[] = ", \t\r\n";
    for (const char *at = list; *(at += strspn(at, between)); at += strcspn(at, between))
        if (!add_item(packages, at, strcspn(at, between), problem))
            return false;
    return true;
}

void packages_free(struct packages *packages) {
    for (size_t i = 0; i < packages->count; i++)
        free(packages->items[i]);
    free((void *)packages->items);
    *packages = (struct packages){0};
}

bool packages_is_generated(struct class_name name) {
    static const char *const marks[] = {"$$EnhancerBy",    "$$FastClassBy", "$$SpringCGLIB$$",
                                        "$HibernateProxy", "$MockitoMock$", "$ByteBuddy$",
                                        "$$_javassist",    "_$$_jvst",      "$Proxy$_$$_Weld"};
    const char *end = name.text + name.length;
    for (size_t i = 0; memchr(name.text, '$', name.length) && i < sizeof marks / sizeof marks[0]; i++)
        if (memmem(name.text, name.length, marks[i], strlen(marks[i])))
            return true;
    // The JDK's proxy for an interface that is not public stands in that interface's package.
    const char *proxy = memmem(name.text, name.length, "$Proxy", strlen("$Proxy"));
    if (!proxy || (proxy > name.text && !is_separator(proxy[-1])))
        return false;
    proxy += strlen("$Proxy");
    while (proxy < end && isdigit((unsigned char)*proxy))
        proxy++;
    return proxy == end;
}

bool packages_hold_class(const struct packages *packages, struct class_name name) {
    for (size_t i = 0; i < packages->count; i++)
        if (packages_item_holds(packages->items[i], name))
            return !packages_is_generated(name);
    return false;
}

static struct class_name class_of(const char *method) {
    const char *dot = memrchr(method, '.', strcspn(method, "("));
    return (struct class_name){method, dot ? (size_t)(dot - method) : 0};
}

bool packages_hold_method(const struct packages *packages, const char *method) {
    struct class_name name = class_of(method);
    return method[0] != '<' && name.length && packages_hold_class(packages, name);
}

// The first so many parts of the class's package, or all that it has.
static struct class_name first_parts(struct class_name name, int count) {
    size_t length = 0;
    for (size_t i = 0; i < name.length && count; i++) {
        if (is_separator(name.text[i])) {
            length = i;
            count--;
        }
    }
    return (struct class_name){name.text, length};
}

bool packages_has_domain(struct class_name name) {
    static const char *const domains[] = {"com", "org", "net", "edu", "gov", "dev", "info", "biz", NULL};
    struct class_name first = first_parts(without_lambda(name), 1);
    return first.length == 2 || (first.length && any_holds(domains, first));
}

struct class_name packages_owner(struct class_name name) {
    static const char *const shared_domains[] = {
        "com.fasterxml",   "com.github", "com.gitlab",    "com.google",  "com.sun",
        "io.github",       "io.gitlab",  "net.sf",        "org.apache",  "org.codehaus",
        "org.eclipse",     "org.jboss",  "org.jetbrains", "org.openjdk", "org.springframework",
        "uk.ac",           "uk.co",      "uk.gov",        "uk.org",      "au.com",
        "br.com",          "cn.com",     "jp.co",         "nz.co",       "za.co",
        "net.sourceforge", NULL};
    name = without_lambda(name);
    return first_parts(name, !packages_has_domain(name) ? 1 : any_holds(shared_domains, name) ? 3 : 2);
}

bool packages_is_jdk_method(const char *method) {
    static const char *const jdk[] = {"java", "jdk", "sun", "com.sun", NULL};
    return any_holds(jdk, class_of(method));
}

void packages_label_library(const char *method, char label[PACKAGES_LABEL_SIZE]) {
    static const char *const extensions[] = {"javax", "jakarta", NULL};
    struct class_name name = class_of(method);
    struct class_name owner = any_holds(extensions, name) ? first_parts(name, 2) : packages_owner(name);
    if (packages_is_jdk_method(method))
        owner = (struct class_name){"JDK", strlen("JDK")};
    else if (!owner.length)
        owner = (struct class_name){PACKAGES_UNNAMED, strlen(PACKAGES_UNNAMED)};
    size_t room = PACKAGES_LABEL_SIZE - sizeof LABEL_START - 1;
    (void)snprintf(label, PACKAGES_LABEL_SIZE, LABEL_START "%.*s>", (int)(owner.length < room ? owner.length : room),
                   owner.text);
}

bool packages_is_library_label(const char *method) {
    return method && strncmp(method, LABEL_START, strlen(LABEL_START)) == 0;
}
