#include "agent/origin/app.h"

#include "agent/base/context.h"
#include "agent/jvm/java_calls.h"
#include "agent/jvm/loaded_classes.h"
#include "agent/origin/class_path.h"
#include "agent/origin/launch.h"
#include "agent/origin/own_folders.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/policy.h"
#include "runtime/base/interned.h"
#include "runtime/options/app_guess.h"
#include "runtime/options/rules.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MOST_CHOICES = 256,
    MOST_PASSED_OVER = 100000,
};

struct app_choice {
    char *package;
    enum app_reason reason;
    _Atomic bool seen; // a class of it has been loaded
};

// Guards additions to `choices`, and all of `passed_over`. No JNI or JVMTI call is made under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct app_choice choices[MOST_CHOICES];
static _Atomic size_t choice_count;
// A class that was rewritten as library code must stay so, even if its package is chosen later.
static struct interned *passed_over;

static _Atomic(char *) main_class, main_source;
static _Atomic bool has_library_jars;

static struct class_name name_of(struct bytes class_name) {
    const uint8_t *lambda = memmem(class_name.data, class_name.length, "$$Lambda", strlen("$$Lambda"));
    return (struct class_name){(const char *)class_name.data,
                               lambda ? (size_t)(lambda - class_name.data) : class_name.length};
}

static struct app_choice *choice_holding(struct class_name name) {
    for (size_t i = 0, count = choice_count; i < count; i++)
        if (packages_item_holds(choices[i].package, name))
            return &choices[i];
    return NULL;
}

// Takes `package`, which may be NULL.
static void choose(char *package, enum app_reason reason) {
    for (char *slash = package; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    pthread_mutex_lock(&lock);
    bool is_new = package && choice_count < MOST_CHOICES;
    for (size_t i = 0; is_new && i < choice_count; i++)
        is_new = strcmp(choices[i].package, package) != 0;
    if (is_new) {
        choices[choice_count] = (struct app_choice){.package = package, .reason = reason};
        choice_count++;
    } else {
        free(package);
    }
    pthread_mutex_unlock(&lock);
}

static void choose_owner(struct class_name name, enum app_reason reason) {
    struct class_name owner = packages_owner(name);
    // A class that stands directly in `com` must not bring in everyone's code.
    if (packages_has_domain(name) && !memchr(owner.text, '/', owner.length) && !memchr(owner.text, '.', owner.length))
        owner = name;
    choose(owner.length ? strndup(owner.text, owner.length) : strdup(PACKAGES_UNNAMED), reason);
}

void app_reset(const struct options *options) {
    size_t count = atomic_exchange(&choice_count, 0);
    char *old_texts[] = {atomic_exchange(&main_class, NULL), atomic_exchange(&main_source, NULL)};
    // A thread that was suspended in the hook during the last run may still read these.
    if (!context_is_in_use()) {
        for (size_t i = 0; i < count; i++)
            free(choices[i].package);
        free(old_texts[0]);
        free(old_texts[1]);
    }
    pthread_mutex_lock(&lock);
    interned_free(&passed_over);
    pthread_mutex_unlock(&lock);
    own_folders_reset();
    const struct packages *named = rules_app(options);
    for (size_t i = 0; i < named->count; i++)
        choose(strdup(named->items[i]), APP_NAMED);
}

// Groovy compiles a class for each method that a script calls, and names it after that method's class.
static bool is_groovy_call_site(JNIEnv *jni, struct class_name name, jobject loader) {
    return loader && memchr(name.text, '$', name.length) &&
           jvm_is_of_class(jni, loader, "Lorg/codehaus/groovy/runtime/callsite/CallSiteClassLoader;");
}

static bool is_main_class(struct class_name name) {
    const char *wanted = main_class;
    return wanted && strlen(wanted) == name.length && packages_item_holds(wanted, name);
}

static void note_main_source(JNIEnv *jni, jobject domain) {
    char *unset = NULL;
    char *source = launch_source_of(jni, domain);
    if (!atomic_compare_exchange_strong(&main_source, &unset, source))
        free(source);
}

static struct app_launch launch(void) {
    return (struct app_launch){main_class, main_source, has_library_jars};
}

static void judge(JNIEnv *jni, struct app_candidate candidate, jobject loader, jobject domain) {
    char *source = launch_source_of(jni, domain);
    struct app_launch known = launch();
    candidate.source = source;
    enum app_reason reason = app_guess(&known, &candidate);
    if (source)
        own_folders_see_source(jni, source, loader);
    if (!reason && !packages_is_generated(candidate.name) && !app_guess_is_shaded(candidate.name))
        reason = own_folders_judge(&known, candidate.name);
    if (reason)
        choose_owner(candidate.name, reason);
    free(source);
}

static jobject domain_of(JNIEnv *jni, jclass type) {
    return java_call(jni, type, "getProtectionDomain", "()Ljava/security/ProtectionDomain;");
}

static void find_main_source(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)context;
    if (is_main_class(name_of(loaded->name)))
        note_main_source(jni, domain_of(jni, loaded->type));
}

static void judge_loaded_class(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)context;
    struct app_candidate candidate = {.name = name_of(loaded->name)};
    bool is_hidden = candidate.name.length < loaded->name.length || memchr(loaded->name.data, '.', loaded->name.length);
    if (!loaded->loader || is_hidden || jdk_owns(loaded->name, false) || choice_holding(candidate.name) ||
        is_groovy_call_site(jni, candidate.name, loaded->loader))
        return;
    struct app_launch known = launch();
    struct pool pool;
    if (app_guess_needs_constants(&known, candidate.name) &&
        loaded_classes_read_pool(loaded->type, loaded->arena, &pool))
        candidate.constants = (struct class_name){(const char *)pool.original.data, pool.original.length};
    judge(jni, candidate, loaded->loader, domain_of(jni, loaded->type));
}

void app_detect(JNIEnv *jni, const struct options *options) {
    if (!rules_app(options)->automatic)
        return;
    bool has_jars = false;
    char *found = launch_main_class(jni, &has_jars);
    has_library_jars = has_jars;
    main_class = found;
    if (found && app_guess_is_own_main(found))
        choose_owner((struct class_name){found, strlen(found)}, APP_MAIN_CLASS);
    class_path_search(jni, (struct app_launch){found, NULL, has_jars}, choose_owner);
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_constant_pool = 1});
    loaded_classes_visit(jni, find_main_source, NULL);
    loaded_classes_visit(jni, judge_loaded_class, NULL);
}

// Adds the class to those passed over, unless it has been chosen by now. With `adds` false, only asks.
static bool is_passed_over(struct class_name name, bool adds) {
    char *text = strndup(name.text, name.length);
    pthread_mutex_lock(&lock);
    if (text && adds && !choice_holding(name) && interned_count(passed_over) < MOST_PASSED_OVER)
        interned_add(&passed_over, text);
    bool found = text && interned_find(passed_over, text);
    pthread_mutex_unlock(&lock);
    free(text);
    return found;
}

void app_see_class(JNIEnv *jni, const struct options *options, const struct class_file *file, jobject loader,
                   jobject domain) {
    struct class_name name = name_of(file->name);
    if (rules_app(options)->automatic && loader && domain && !is_groovy_call_site(jni, name, loader)) {
        if (is_main_class(name))
            note_main_source(jni, domain);
        struct class_name constants = {(const char *)file->pool.original.data, file->pool.original.length};
        if (!choice_holding(name))
            judge(jni, (struct app_candidate){.name = name, .constants = constants}, loader, domain);
        if (!choice_holding(name))
            is_passed_over(name, true);
    }
    for (size_t i = 0, count = choice_count; i < count; i++)
        if (!choices[i].seen && packages_item_holds(choices[i].package, name))
            choices[i].seen = true;
}

bool app_holds(JNIEnv *jni, struct bytes class_name, jobject loader) {
    struct class_name name = name_of(class_name);
    const struct app_choice *choice = choice_holding(name);
    if (!choice || packages_is_generated(name) || is_groovy_call_site(jni, name, loader))
        return false;
    return choice->reason == APP_NAMED || (!app_guess_is_shaded(name) && !is_passed_over(name, false));
}

static void write_package(FILE *out, const struct app_choice *choice) {
    fputs(strcmp(choice->package, PACKAGES_UNNAMED) == 0 ? "the unnamed package" : choice->package, out);
}

static void write_list(FILE *out, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%s", i ? "," : "", choices[i].package);
}

static void write_guesses(FILE *out, size_t count) {
    if (!count) {
        fputs(PACKAGES_NONE_CHOSEN, out);
        return;
    }
    fputs(PACKAGES_CHOSEN, out);
    for (size_t i = 0; i < count; i++) {
        write_package(out, &choices[i]);
        fprintf(out, ", which %s%s", app_guess_explain(choices[i].reason), i + 1 < count ? "; " : ".");
    }
    fputs(" All else is library code.", out);
}

static void write_unseen(FILE *out, size_t count) {
    size_t unseen = 0;
    for (size_t i = 0; i < count; i++) {
        if (choices[i].seen || choices[i].reason != APP_NAMED)
            continue;
        fputs(unseen++ ? " or " : "The app option matches nothing so far: no class has been loaded from ", out);
        write_package(out, &choices[i]);
    }
    fputs(unseen ? "." : "", out);
}

// NULL when memory runs out.
static const char *written(struct snapshot *into, void (*write)(FILE *, size_t), size_t count) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write(out, count);
    const char *kept = fclose(out) == 0 ? snapshot_intern(into, text) : NULL;
    free(text);
    return kept;
}

bool app_describe(const struct options *options, struct snapshot *into) {
    if (!options->app.count)
        return true;
    size_t count = choice_count;
    into->facts.app = written(into, write_list, count);
    const char *guesses = rules_app(options)->automatic ? written(into, write_guesses, count) : "";
    const char *unseen = written(into, write_unseen, count);
    return into->facts.app && guesses && unseen && (!*guesses || snapshot_add_note(into, guesses)) &&
           (!*unseen || snapshot_add_note(into, unseen));
}
