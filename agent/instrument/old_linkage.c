#include "agent/instrument/old_linkage.h"

#include "agent/frames/java_names.h"
#include "agent/instrument/uncounted.h"

#include <stdatomic.h>

// An array goes uncounted only if the program has a serializable lambda, as most do, and serialises one, as few do.
enum {
    HAS_SERIALIZABLE_LAMBDA = 1 << 0,
    SERIALIZES_LAMBDAS = 1 << 1,
};

static _Atomic unsigned serialization;

void old_linkage_reset(void) {
    serialization = 0;
}

static void note_serialization(unsigned fact) {
    if ((atomic_fetch_or(&serialization, fact) | fact) == (HAS_SERIALIZABLE_LAMBDA | SERIALIZES_LAMBDAS))
        uncounted_add_unlikely("<serializable lambdas linked before the attach>",
                               "the array of captured values that one makes when it is serialised is not counted");
}

// The JDK shares one such method among all direct handles of a shape. Its first parameter is the handle.
static bool may_box_or_clone(const struct member *method) {
    static const char *const boxing[] = {
        "(Ljava/lang/Object;I)Ljava/lang/Object;", "(Ljava/lang/Object;J)Ljava/lang/Object;",
        "(Ljava/lang/Object;F)Ljava/lang/Object;", "(Ljava/lang/Object;D)Ljava/lang/Object;"};
    if (bytes_start_with(method->name, "invokeVirtual") || bytes_start_with(method->name, "invokeSpecial"))
        return bytes_equal(method->descriptor, "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    for (size_t i = 0; i < sizeof boxing / sizeof boxing[0]; i++)
        if (bytes_equal(method->descriptor, boxing[i]))
            return bytes_start_with(method->name, "invokeStatic");
    return false;
}

void old_linkage_see_method(struct bytes class_name, const struct member *method, bool of_program) {
    if (bytes_start_with(class_name, "java/lang/invoke/LambdaForm$") && may_box_or_clone(method))
        uncounted_add_unlikely(
            "<method handles compiled before the attach>",
            "if a handle's target is valueOf or Object.clone itself, the box or the copy may not be counted");
    if (!java_names_is_lambda(class_name))
        return;
    if (bytes_equal(method->name, "writeReplace"))
        note_serialization(HAS_SERIALIZABLE_LAMBDA);
    // Later JDKs make a lambda by a handle to its constructor, which is counted.
    if (of_program && bytes_equal(method->name, "get$Lambda"))
        uncounted_add_unlikely(
            "<capturing lambdas linked before the attach>",
            "on this JDK, those that a running method or a handle from LambdaMetafactory makes are not counted");
}

void old_linkage_see_construction(const struct member *callee) {
    if (bytes_equal(callee->name, "valueOf"))
        uncounted_add_unlikely("<method references linked before the attach>",
                               "a box that one makes is not counted where the JIT removes it");
}

void old_linkage_see_class(struct bytes class_name) {
    if (bytes_equal(class_name, "java/lang/invoke/SerializedLambda"))
        note_serialization(SERIALIZES_LAMBDAS);
}
