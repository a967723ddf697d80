#include "classfile/instrument/jdk.h"

#include "classfile/format/descriptor.h"

#include <ctype.h>

#define LENGTH(array) (sizeof(array) / sizeof(array)[0])

// Every class, method and call goes through the tables below, and its first letter rules out most rows.
static inline bool same_first_letter(struct bytes name, const char *text) {
    return name.length && name.data[0] == (uint8_t)text[0];
}

static bool starts_with_any(struct bytes name, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (same_first_letter(name, *prefixes) && bytes_start_with(name, *prefixes))
            return true;
    return false;
}

static bool contains(struct bytes name, const char *part) {
    return memmem(name.data, name.length, part, strlen(part)) != NULL;
}

// The JDK puts these in the program's packages: a proxy for an interface that is not public, the code of a pattern
// switch or of a concatenation, and the class that stands for the caller of a method handle.
static bool is_generated_by_jdk(struct bytes name) {
    static const char proxy[] = "$Proxy";
    if (!name.length || !memchr(name.data, '$', name.length))
        return bytes_start_with(name, "InjectedInvoker");
    const uint8_t *slash = memrchr(name.data, '/', name.length);
    const uint8_t *simple = slash ? slash + 1 : name.data;
    struct bytes simple_name = {simple, (size_t)(name.data + name.length - simple)};
    if (bytes_start_with(simple_name, proxy))
        return simple_name.length >= sizeof proxy && isdigit(simple[sizeof proxy - 1]);
    return contains(name, "$$") &&
           (contains(name, "$$TypeSwitch") || contains(name, "$$StringConcat") || contains(name, "$$InjectedInvoker"));
}

bool jdk_owns(struct bytes name, bool jdk_loader) {
    // The compiler and its kin are programs like any other.
    static const char *const programs[] = {"com/sun/tools/", "com/sun/source/", NULL};
    // The JDK also defines some of these through other loaders: reflection's accessors, for instance, and the
    // classes that it compiles from XSLT.
    static const char *const reserved[] = {"java/", "jdk/", "sun/", "die/verwandlung/", NULL};
    static const char *const shared[] = {"javax/",   "com/sun/", "org/w3c/",  "org/xml/", "org/ietf/",
                                         "org/jcp/", "org/omg/", "netscape/", NULL};
    return starts_with_any(name, reserved) || is_generated_by_jdk(name) ||
           (jdk_loader && starts_with_any(name, shared) && !starts_with_any(name, programs));
}

bool jdk_may_own(struct bytes class_name) {
    return jdk_owns(class_name, true);
}

#define BOX(type, primitive, probe)                                                                           \
    {                                                                                                         \
        "java/lang/" type, "valueOf", "(" primitive ")Ljava/lang/" type ";", probe, false, "java/lang/" type, \
            "java/lang/" type, "valueOf"                                                                      \
    }
#define COPY_OF "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;"
#define PARTITION "(Ljava/lang/Class;Ljava/lang/Object;JIIIILjava/util/DualPivotQuicksort$PartitionOperation;)[I"
#define COPY_OF_RANGE "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;"
#define DEFINE_ANONYMOUS "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;"
#define UNSAFE "jdk/internal/misc/Unsafe"

// clang-format off
#define THROWN_BY_JVM(row) \
    row("java/lang/ArithmeticException") \
    row("java/lang/ArrayIndexOutOfBoundsException") \
    row("java/lang/ArrayStoreException") \
    row("java/lang/ClassCastException") \
    row("java/lang/CloneNotSupportedException") \
    row("java/lang/IllegalMonitorStateException") \
    row("java/lang/InterruptedException") \
    row("java/lang/NegativeArraySizeException") \
    row("java/lang/NullPointerException")
#define ANNOUNCED_CALL(owner) {owner, "<init>", NULL, PROBE_ANNOUNCE, false, NULL, NULL, NULL},
#define CONSTRUCTOR(owner) {owner, "<init>", NULL, TRAIT_JVM_CONSTRUCTS},
#define NATIVE(owner, name, descriptor, probe) {owner, name, descriptor, probe, false, NULL, owner, name}
// A method handle's call of its target, in the shapes that a `valueOf` or a `clone` has.
#define LINKED(name, parameter, probe) \
    {"java/lang/invoke/MethodHandle", name, "(" parameter "Ljava/lang/invoke/MemberName;)Ljava/lang/Object;", probe, true, NULL, "java/lang/invoke/MethodHandle", "invoke"}

static const struct counted_call counted_calls[] = {
    BOX("Integer", "I", PROBE_BOX_INT),
    BOX("Short", "S", PROBE_BOX_SMALL),
    BOX("Character", "C", PROBE_BOX_SMALL),
    BOX("Long", "J", PROBE_BOX_LONG),
    BOX("Float", "F", PROBE_BOX_ALWAYS),
    BOX("Double", "D", PROBE_BOX_ALWAYS),
    {"java/util/Arrays", "copyOf", COPY_OF, PROBE_COPY, true, "[Ljava/lang/Object;", "java/util/Arrays", "copyOf"},
    {"java/util/Arrays", "copyOfRange", COPY_OF_RANGE, PROBE_COPY, true, "[Ljava/lang/Object;", "java/util/Arrays", "copyOfRange"},
    {"java/lang/StringUTF16", "toBytes", "([CII)[B", PROBE_INTRINSIC_BYTES, false, "[B", "java/lang/StringUTF16", "newBytesFor"},
    {"java/lang/reflect/Array", "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", PROBE_RETURNED_ARRAY, true, NULL, NULL, NULL},
    {"java/lang/reflect/Array", "multiNewArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;", PROBE_ARRAY_TREE, true, NULL, NULL, NULL},
    {UNSAFE, "allocateUninitializedArray0", "(Ljava/lang/Class;I)Ljava/lang/Object;", PROBE_RETURNED_ARRAY, false, NULL, NULL, NULL},
    {UNSAFE, "allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;", PROBE_RETURNED_OBJECT, false, NULL, NULL, NULL},
    // Native on JDK 8 only. Later it calls the one above, and TRAIT_SIGNALS_BODY keeps the count single.
    {"sun/misc/Unsafe", "allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;", PROBE_INTRINSIC_OBJECT, false, NULL, "sun/misc/Unsafe", "allocateInstance"},
    {"java/math/BigInteger", "multiplyToLen", "([II[II[I)[I", PROBE_PRODUCT, false, "[I", "java/math/BigInteger", "multiplyToLen"},
    {"java/math/BigInteger", "squareToLen", "([II[I)[I", PROBE_PRODUCT, false, "[I", "java/math/BigInteger", "squareToLen"},
    {"java/util/DualPivotQuicksort", "partition", PARTITION, PROBE_ARRAY, false, "[I", "java/util/DualPivotQuicksort", "partition"},
    NATIVE("java/lang/reflect/Array", "get", "(Ljava/lang/Object;I)Ljava/lang/Object;", PROBE_ELEMENT),
    NATIVE("java/lang/Class", "getInterfaces0", "()[*", PROBE_MADE_BY_JVM),
    NATIVE("java/lang/Class", "getEnclosingMethod0", "()[*", PROBE_MADE_BY_JVM),
    NATIVE("java/lang/Class", "getDeclaredClasses0", "()[*", PROBE_MADE_BY_JVM),
    NATIVE("java/lang/Class", "getDeclaredFields0", "(Z)[L*", PROBE_MEMBERS),
    NATIVE("java/lang/Class", "getDeclaredMethods0", "(Z)[L*", PROBE_MEMBERS),
    NATIVE("java/lang/Class", "getDeclaredConstructors0", "(Z)[L*", PROBE_MEMBERS),
    NATIVE("java/lang/Throwable", "getStackTraceElement", "(I)L*", PROBE_MADE_BY_JVM),
    NATIVE("java/security/AccessController", "getStackAccessControlContext", "()L*", PROBE_CONTEXT),
    LINKED("linkToStatic", "I", PROBE_LINKED_INT),
    LINKED("linkToStatic", "J", PROBE_LINKED_LONG),
    LINKED("linkToStatic", "F", PROBE_LINKED_FLOATING),
    LINKED("linkToStatic", "D", PROBE_LINKED_FLOATING),
    LINKED("linkToVirtual", "Ljava/lang/Object;", PROBE_LINKED_CLONE),
    LINKED("linkToSpecial", "Ljava/lang/Object;", PROBE_LINKED_CLONE),
    {"java/lang/invoke/LambdaProxyClassArchive", "findFromArchive", NULL, PROBE_UNARCHIVE, false, NULL, NULL, NULL},
    THROWN_BY_JVM(ANNOUNCED_CALL)
    ANNOUNCED_CALL("java/lang/reflect/InvocationTargetException")
    {"java/lang/Throwable", "fillInStackTrace", "(I)Ljava/lang/Throwable;", PROBE_BACKTRACE, false, NULL, NULL, NULL},
    {"sun/misc/Unsafe", "defineAnonymousClass", DEFINE_ANONYMOUS, PROBE_DEFINE_ANONYMOUS, false, NULL, NULL, NULL},
    {UNSAFE, "defineAnonymousClass0", DEFINE_ANONYMOUS, PROBE_DEFINE_ANONYMOUS, false, NULL, NULL, NULL},
};

// A name that ends in `*` is a prefix. NULL matches any descriptor.
static const struct {
    const char *owner, *name, *descriptor;
    unsigned traits;
} known_methods[] = {
    {"java/lang/Integer", "valueOf", "(I)*", TRAIT_COUNTED_AT_CALL},
    {"java/lang/Short", "valueOf", "(S)*", TRAIT_COUNTED_AT_CALL},
    {"java/lang/Character", "valueOf", "(C)*", TRAIT_COUNTED_AT_CALL},
    {"java/lang/Long", "valueOf", "(J)*", TRAIT_COUNTED_AT_CALL},
    {"java/lang/Float", "valueOf", "(F)*", TRAIT_COUNTED_AT_CALL},
    {"java/lang/Double", "valueOf", "(D)*", TRAIT_COUNTED_AT_CALL},
    {UNSAFE, "allocateUninitializedArray0", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/math/BigInteger", "multiplyToLen", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/math/BigInteger", "implMultiplyToLen", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/math/BigInteger", "squareToLen", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/util/DualPivotQuicksort", "partitionDualPivot", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/util/DualPivotQuicksort", "partitionSinglePivot", NULL, TRAIT_COUNTED_AT_CALL},
    // These need scratch arrays that their intrinsics do not. No tier counts them, so that all agree.
    {"java/math/BigInteger", "implMontgomeryMultiply", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/math/BigInteger", "implMontgomerySquare", NULL, TRAIT_COUNTED_AT_CALL},
    {"sun/security/provider/SHA*", "implCompress0", NULL, TRAIT_COUNTED_AT_CALL},
    {"com/sun/crypto/provider/ML_KEM", "implKyberNttJava", NULL, TRAIT_COUNTED_AT_CALL},
    {"com/sun/crypto/provider/ML_KEM", "implKyberInverseNttJava", NULL, TRAIT_COUNTED_AT_CALL},
    {"java/util/Arrays", "copyOf", COPY_OF, TRAIT_SIGNALS_BODY | TRAIT_NO_LINES},
    {"java/util/Arrays", "copyOfRange", COPY_OF_RANGE, TRAIT_SIGNALS_BODY | TRAIT_NO_LINES},
    {"java/lang/reflect/Array", "newInstance", NULL, TRAIT_NO_LINES},
    {"java/lang/StringUTF16", "toBytes", "([CII)[B", TRAIT_SIGNALS_BODY},
    {"java/lang/StringUTF16", "newBytesFor", NULL, TRAIT_NO_LINES},
    {"sun/misc/Unsafe", "allocateInstance", NULL, TRAIT_SIGNALS_BODY},

    // The constructors that take a String call append.
    {"java/lang/StringBuilder", "<init>", "()V", TRAIT_IN_CHAIN},
    {"java/lang/StringBuilder", "<init>", "(I)V", TRAIT_IN_CHAIN},
    {"java/lang/StringBuffer", "<init>", "()V", TRAIT_IN_CHAIN},
    {"java/lang/StringBuffer", "<init>", "(I)V", TRAIT_IN_CHAIN},
    {"java/lang/AbstractStringBuilder", "append", "(Ljava/lang/String;)*", TRAIT_IN_CHAIN},
    {"java/lang/AbstractStringBuilder", "append", "(C)Ljava/lang/AbstractStringBuilder;", TRAIT_IN_CHAIN},
    {"java/lang/AbstractStringBuilder", "append", "(I)*", TRAIT_IN_CHAIN_ONCE},
    {"java/lang/StringBuilder", "toString", NULL, TRAIT_SIGNALS_BODY},
    {"java/lang/StringBuffer", "toString", NULL, TRAIT_SIGNALS_BODY},

    {"java/lang/ClassLoader", "checkPackageAccess", NULL, TRAIT_UPCALL},
    {"java/lang/ClassLoader", "findNative", NULL, TRAIT_UPCALL},
    {"java/lang/invoke/MethodHandleNatives", "linkCallSite", NULL, TRAIT_UPCALL},
    {"java/lang/invoke/MethodHandleNatives", "linkDynamicConstant", NULL, TRAIT_UPCALL},
    {"java/lang/invoke/MethodHandleNatives", "linkMethod", NULL, TRAIT_UPCALL},
    {"java/lang/invoke/MethodHandleNatives", "linkMethodHandleConstant", NULL, TRAIT_UPCALL},
    {"java/lang/invoke/MethodHandleNatives", "findMethodHandleType", NULL, TRAIT_UPCALL},
    {"java/lang/ref/Finalizer", "register", NULL, TRAIT_BRIEF_UPCALL},
    {"java/lang/Thread", "dispatchUncaughtException", NULL, TRAIT_UPCALL},
    {"java/lang/Thread", "exit", NULL, TRAIT_UPCALL},
    {"sun/instrument/InstrumentationImpl", "transform", NULL, TRAIT_UPCALL},
    {"jdk/internal/util/Preconditions", "outOfBounds*", "(Ljava/util/function/BiFunction;*", TRAIT_BRIEF_UPCALL},
    {"java/lang/Throwable", "getStackTrace", NULL, TRAIT_UPCALL}, // to remember why a class failed to initialise
    {"java/security/PrivilegedActionException", "<init>", NULL, TRAIT_UPCALL},
    {"java/lang/LinkageError", "<init>", NULL, TRAIT_UPCALL},
    // It wraps an exception that no handler has seen, so the stored caller may be that of a frame that is gone.
    {"java/lang/reflect/InvocationTargetException", "<init>", NULL, TRAIT_UPCALL | TRAIT_JVM_CONSTRUCTS},
    THROWN_BY_JVM(CONSTRUCTOR)

    {"java/lang/System$*", "defineClass", "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BLjava/security/ProtectionDomain;ZI*", TRAIT_DEFINES_HIDDEN},
    {"java/lang/Thread", "setName", NULL, TRAIT_RENAMES_THREAD},
    {"java/lang/VirtualThread", "runContinuation", NULL, TRAIT_MOUNTS},
    {"java/lang/VirtualThread", "yieldContinuation", NULL, TRAIT_YIELDS},
    {"java/lang/VirtualThread", "run", "(Ljava/lang/Runnable;)V", TRAIT_STARTS_VIRTUAL},
};

#define UNBOXING " intValue longValue floatValue doubleValue shortValue byteValue hashCode equals compare compareTo"
#define BITS " bitCount numberOfLeadingZeros numberOfTrailingZeros highestOneBit lowestOneBit rotateLeft rotateRight" \
             " reverse reverseBytes signum compareUnsigned toUnsignedLong max min sum"

// Each list of names starts and ends with a space, and covers every overload.
static const struct {
    const char *owner, *names;
} harmless_methods[] = {
    {"java/lang/Object", " <init> getClass notify notifyAll "},
    {"java/lang/String", " length isEmpty charAt codePointAt hashCode equals compareTo indexOf lastIndexOf startsWith endsWith getChars "},
    {"java/lang/StringBuilder", " length charAt "},
    {"java/lang/Math", " abs min max sqrt floor ceil round rint signum floorDiv floorMod addExact subtractExact multiplyExact toIntExact "},
    {"java/lang/System", " arraycopy identityHashCode nanoTime currentTimeMillis "},
    {"java/lang/Integer", UNBOXING BITS " "},
    {"java/lang/Long", UNBOXING BITS " "},
    {"java/lang/Short", UNBOXING " toUnsignedInt "},
    {"java/lang/Byte", UNBOXING " toUnsignedInt "},
    {"java/lang/Float", UNBOXING " isNaN isInfinite isFinite floatToIntBits floatToRawIntBits intBitsToFloat "},
    {"java/lang/Double", UNBOXING " isNaN isInfinite isFinite doubleToLongBits doubleToRawLongBits longBitsToDouble "},
    {"java/lang/Boolean", " booleanValue compare equals hashCode valueOf "},
    {"java/lang/Character", " charValue charCount isDigit isLetter isLetterOrDigit isWhitespace isUpperCase isLowerCase isHighSurrogate isLowSurrogate isSurrogate toLowerCase toUpperCase isJavaIdentifierPart isJavaIdentifierStart "},
    {"java/lang/Class", " isInstance isAssignableFrom isArray isInterface isPrimitive "},
    {"java/lang/Enum", " <init> ordinal name "},
    {"java/lang/Record", " <init> "},
    {"java/lang/Number", " <init> "},
    {"java/lang/Thread", " currentThread "},
    {"java/nio/ByteBuffer", " remaining hasRemaining capacity "},
    {"java/nio/CharBuffer", " remaining hasRemaining capacity "},
    {"java/util/AbstractCollection", " <init> "},
    {"java/util/AbstractList", " <init> "},
    {"java/util/AbstractMap", " <init> "},
    {"java/util/AbstractSet", " <init> "},
    {"java/util/Collections", " emptyList emptyMap emptySet "},
    {"java/util/Optional", " isPresent isEmpty empty orElse "},
    {"java/util/Objects", " requireNonNull isNull nonNull checkIndex checkFromToIndex checkFromIndexSize "},
    {"java/util/concurrent/atomic/AtomicInteger", " get set compareAndSet incrementAndGet decrementAndGet getAndIncrement addAndGet getAndAdd "},
    {"java/util/concurrent/atomic/AtomicLong", " get set compareAndSet incrementAndGet decrementAndGet getAndIncrement addAndGet getAndAdd "},
    {"java/util/concurrent/atomic/AtomicBoolean", " get set "},
    {"java/util/concurrent/atomic/AtomicReference", " get set "},
};
// clang-format on

static bool matches(struct bytes name, const char *pattern) {
    if (!pattern)
        return true;
    size_t same = 0;
    while (same < name.length && pattern[same] && name.data[same] == (uint8_t)pattern[same])
        same++;
    return pattern[same] == '*' || (!pattern[same] && same == name.length);
}

// A row's method name is never NULL, and never starts with `*`.
static inline bool name_matches(struct bytes name, const char *pattern) {
    return same_first_letter(name, pattern) && matches(name, pattern);
}

const struct counted_call *jdk_counted_call(const struct member *callee) {
    for (const struct counted_call *call = counted_calls; call < counted_calls + LENGTH(counted_calls); call++)
        if (name_matches(callee->name, call->name) && matches(callee->owner, call->owner) &&
            matches(callee->descriptor, call->descriptor))
            return call;
    return NULL;
}

unsigned jdk_method_traits(struct bytes class_name, const struct method *method) {
    for (size_t i = 0; i < LENGTH(known_methods); i++)
        if (name_matches(method->name, known_methods[i].name) && matches(class_name, known_methods[i].owner) &&
            matches(method->descriptor, known_methods[i].descriptor))
            return known_methods[i].traits;
    return 0;
}

bool jdk_is_load_class(struct bytes name, struct bytes descriptor) {
    return name_matches(name, "loadClass") && bytes_equal(descriptor, "(Ljava/lang/String;)Ljava/lang/Class;");
}

bool jdk_is_harmless(const struct member *callee) {
    struct bytes name = callee->name;
    for (size_t i = 0; i < LENGTH(harmless_methods); i++) {
        if (!bytes_equal(callee->owner, harmless_methods[i].owner))
            continue;
        for (const char *word = harmless_methods[i].names + 1; *word; word = strchr(word, ' ') + 1)
            if (bytes_same(name, (struct bytes){(const uint8_t *)word, strcspn(word, " ")}))
                return true;
    }
    return false;
}

bool jdk_harmless_methods_throw(struct bytes class_name) {
    static const char *const thrown[] = {"java/lang/StringIndexOutOfBoundsException", "java/lang/NullPointerException",
                                         "java/lang/ArrayIndexOutOfBoundsException", "java/lang/ArithmeticException",
                                         NULL};
    return starts_with_any(class_name, thrown);
}

// One sorted line for each method: its name, a space, and the first letter of each parameter type and of the result.
// tests/scenarios/callers_test.sh holds the list against each JDK, and prints what a new one adds.
static const char inheritable[] =
#include "classfile/instrument/inheritable.inc"
    ;

static bool is_inheritable_line(const char *line, size_t length) {
    const char *low = inheritable;
    const char *high = inheritable + sizeof inheritable - 1;
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        while (middle > low && middle[-1] != '\n')
            middle--;
        int order = strncmp(line, middle, length);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = strchr(middle, '\n') + 1;
    }
    return false;
}

bool jdk_is_inheritable(const struct member *callee) {
    char line[128];
    size_t length = callee->name.length;
    if (length == 0 || length > sizeof line - 3)
        return false;
    memcpy(line, callee->name.data, length);
    line[length++] = ' ';
    struct cursor descriptor = {.source = callee->descriptor};
    struct bytes type;
    while (descriptor_next_parameter(&descriptor, &type)) {
        if (length > sizeof line - 3)
            return false;
        line[length++] = (char)type.data[0];
    }
    type = descriptor_take_type(&descriptor);
    if (!type.length)
        return false;
    line[length++] = (char)type.data[0];
    line[length++] = '\n';
    return is_inheritable_line(line, length);
}
