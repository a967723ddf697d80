#include "agent/instrument/hot_entries.h"

jlongArray hot_entries;

void hot_entries_publish(void *jni, uint32_t index, uint64_t entry) {
    (*(JNIEnv *)jni)->SetLongArrayRegion(jni, hot_entries, (jsize)index, 1, &(jlong){(jlong)entry});
}
