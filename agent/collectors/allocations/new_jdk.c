// Warns about a JDK that is newer than any tested. C2 skips the bytecode of an intrinsic, so jtally counts each one
// that allocates at its call, by name. If the JDK has moved such an intrinsic to another method, its objects go
// missing.
#include "agent/base/context.h"
#include "agent/collectors/collector.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/klass.h"

#include <stdio.h>
#include <string.h>

enum {
    NEWEST_TESTED = 25
};

// As of that JDK. classfile/instrument/jdk.c says how each is counted.
static const struct expected_intrinsic {
    const char *owner, *name, *descriptor;
} expected[] = {
    {"java/lang/Object", "clone", "()Ljava/lang/Object;"},
    {"java/lang/Character", "valueOf", "(C)Ljava/lang/Character;"},
    {"java/lang/Short", "valueOf", "(S)Ljava/lang/Short;"},
    {"java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;"},
    {"java/lang/Long", "valueOf", "(J)Ljava/lang/Long;"},
    {"java/lang/Float", "valueOf", "(F)Ljava/lang/Float;"},
    {"java/lang/Double", "valueOf", "(D)Ljava/lang/Double;"},
    {"java/lang/StringUTF16", "toBytes", "([CII)[B"},
    {"java/lang/reflect/Array", "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;"},
    {"java/math/BigInteger", "implMultiplyToLen", "([II[II[I)[I"},
    {"java/math/BigInteger", "implSquareToLen", "([II[II)[I"},
    {"java/util/Arrays", "copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;"},
    {"java/util/Arrays", "copyOfRange", "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;"},
    {"java/util/DualPivotQuicksort", "partition",
     "(Ljava/lang/Class;Ljava/lang/Object;JIIIILjava/util/DualPivotQuicksort$PartitionOperation;)[I"},
    {"jdk/internal/misc/Unsafe", "allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;"},
    {"jdk/internal/misc/Unsafe", "allocateUninitializedArray0", "(Ljava/lang/Class;I)Ljava/lang/Object;"},
};

static void check(JNIEnv *jni, const struct expected_intrinsic *method) {
    jclass owner = hotspot_find_class(jni, method->owner, NULL);
    bool found = !jvm_threw(jni) && owner && klass_has_intrinsic(jni, owner, method->name, method->descriptor);
    (*jni)->DeleteLocalRef(jni, owner);
    if (found)
        return;
    char subject[128];
    (void)snprintf(subject, sizeof subject, "%s.%s", method->owner, method->name);
    for (char *slash = subject; (slash = strchr(slash, '/'));)
        *slash = '.';
    uncounted_add(subject, "this JDK has changed the intrinsic, so what it allocates in compiled code may be missed");
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)options, (void)problem;
    if (jvm.release <= NEWEST_TESTED)
        return true;
    if (!klass_open(jni)) {
        uncounted_add("<the JDK's intrinsics>", "jtally cannot check that this JDK has the ones that it expects");
        return true;
    }
    for (size_t i = 0; i < sizeof expected / sizeof expected[0]; i++)
        check(jni, &expected[i]);
    return true;
}

static bool add_note(const struct options *options, struct snapshot *into) {
    (void)options;
    char note[192];
    (void)snprintf(note, sizeof note,
                   "JDK %d is newer than JDK %d, the newest that this version of jtally was tested on. "
                   "Run `jtally selftest` with it to check the counts.",
                   jvm.release, NEWEST_TESTED);
    return jvm.release <= NEWEST_TESTED || snapshot_add_note(into, note);
}

const struct collector new_jdk_collector = {.needs_counts = true, .start = start, .snapshot = add_note};
