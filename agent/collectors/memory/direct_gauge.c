#include "agent/collectors/memory/direct_gauge.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "runtime/memory/own_memory.h"

enum {
    HANDLE_TAGS = 3,
    COMPACT_CLASS_SHIFT = 42,
    // Generational ZGC keeps a pointer's colour in its low bits, and their number changes with each collection.
    FEWEST_COLOUR_BITS = 13,
    MOST_COLOUR_BITS = 16,
};

static struct direct_gauge {
    jobject counter;
    uint64_t limit, class_bits;
    bool compact_headers, shifted;
} gauge;

static uint64_t pointer_in(jobject global) {
    return *(const volatile uint64_t *)((uintptr_t)global & ~(uintptr_t)HANDLE_TAGS);
}

// With class_bits 0, any object will do, and sets them.
static bool read_counter(int memory, uint64_t address, uint64_t *bytes) {
    uint64_t words[3];
    if (!own_memory_read(memory, address, words, (gauge.compact_headers ? 2 : 3) * sizeof *words))
        return false;
    uint64_t class_bits = gauge.compact_headers ? words[0] >> COMPACT_CLASS_SHIFT : (uint32_t)words[1];
    *bytes = words[gauge.compact_headers ? 1 : 2];
    gauge.class_bits = gauge.class_bits ? gauge.class_bits : class_bits;
    return class_bits && class_bits == gauge.class_bits && *bytes <= gauge.limit;
}

bool direct_gauge_read(uint64_t *bytes) {
    int memory = own_memory_open();
    if (memory < 0)
        return false;
    uint64_t pointer = pointer_in(gauge.counter), count = 0;
    bool found = !gauge.shifted && read_counter(memory, pointer, &count);
    for (int bits = MOST_COLOUR_BITS; gauge.shifted && !found && bits >= FEWEST_COLOUR_BITS; bits--)
        found = read_counter(memory, pointer >> bits, &count);
    close(memory);
    if (!found || pointer != pointer_in(gauge.counter))
        return false;
    *bytes = count;
    return true;
}

bool direct_gauge_open(JNIEnv *jni, uint64_t limit) {
    gauge = (struct direct_gauge){
        .limit = limit,
        .compact_headers = hotspot_is_on("UseCompactObjectHeaders"),
        .shifted = hotspot_is_on("UseZGC") && (jvm.release >= 24 || hotspot_is_on("ZGenerational")),
    };
    jclass bits = (*jni)->FindClass(jni, "java/nio/Bits");
    if (jvm_threw(jni))
        return false;
    jfieldID field = (*jni)->GetStaticFieldID(jni, bits, jvm.release < 11 ? "totalCapacity" : "TOTAL_CAPACITY",
                                              "Ljava/util/concurrent/atomic/AtomicLong;");
    jobject counter = jvm_threw(jni) ? NULL : (*jni)->GetStaticObjectField(jni, bits, field);
    gauge.counter = counter ? (*jni)->NewGlobalRef(jni, counter) : NULL;
    (*jni)->DeleteLocalRef(jni, counter);
    (*jni)->DeleteLocalRef(jni, bits);
    uint64_t bytes;
    return gauge.counter && direct_gauge_read(&bytes);
}

void direct_gauge_close(JNIEnv *jni) {
    if (gauge.counter)
        (*jni)->DeleteGlobalRef(jni, gauge.counter);
    gauge.counter = NULL;
}
