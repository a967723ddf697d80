#include "agent/jvm/walk/vm_locks.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/heap_objects.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

#define WORD sizeof(uintptr_t)

enum {
    IN_HEAP = 1,
    ANONYMOUS_OWNER = 1, // the holder took the lock before the monitor was made, and has it on its lock stack
    LOCK_STACK_ENTRIES = 8,
    VIRTUAL_THREAD_WORDS = 48,
    WAITER_THREAD_WORD = 3, // of an ObjectWaiter: the handle of its virtual thread, which its monitor follows
};

// An offset is -1 where this JDK has no such field.
static struct lock_layout {
    int64_t pending_monitor, thread_object, mounted_object, owner_id, lock_stack, lock_stack_top, lock_stack_base;
    int64_t owner, object, stack_locker;
    uintptr_t park_blocker, java_id, exclusive_owner;
} layout;

static uintptr_t field_of(JNIEnv *jni, const char *class_name, const char *name, const char *descriptor) {
    jclass type = hotspot_find_class(jni, class_name, NULL);
    uintptr_t offset = jvm_threw(jni) ? 0 : heap_objects_field(jni, type, name, descriptor);
    (*jni)->DeleteLocalRef(jni, type);
    return offset;
}

bool vm_locks_prepare(JNIEnv *jni) {
    if (!heap_objects_prepare(jni))
        return false;
    int64_t pending = hotspot_offset("JavaThread", "_current_pending_monitor");
    layout = (struct lock_layout){
        .pending_monitor = pending >= 0 ? pending : hotspot_offset("Thread", "_current_pending_monitor"),
        .thread_object = hotspot_offset("JavaThread", "_threadObj"),
        .mounted_object = hotspot_offset("JavaThread", "_vthread"),
        .owner_id = hotspot_offset("JavaThread", "_monitor_owner_id"),
        .lock_stack = hotspot_offset("JavaThread", "_lock_stack"),
        .lock_stack_top = hotspot_offset("LockStack", "_top"),
        .lock_stack_base = hotspot_offset("LockStack", "_base[0]"),
        .owner = hotspot_offset("ObjectMonitor", "_owner"),
        .object = hotspot_offset("ObjectMonitor", "_object"),
        .stack_locker = hotspot_offset("ObjectMonitor", "_stack_locker"),
        .park_blocker = field_of(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;"),
        .java_id = field_of(jni, "java/lang/Thread", "tid", "J"),
        .exclusive_owner = field_of(jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer",
                                    "exclusiveOwnerThread", "Ljava/lang/Thread;"),
    };
    return layout.pending_monitor >= 0 && layout.thread_object >= 0 && layout.owner >= 0 && layout.park_blocker &&
           layout.exclusive_owner;
}

static uintptr_t word_at(uintptr_t address, int64_t offset) {
    return offset < 0 ? 0 : peek_pointer(address + (uintptr_t)offset);
}

// What Thread.currentThread gives there. Since JDK 16 it is behind a handle.
static uintptr_t current_object(uintptr_t vm_thread) {
    uintptr_t word = word_at(vm_thread, layout.mounted_object >= 0 ? layout.mounted_object : layout.thread_object);
    return vm_layout.release >= 16 ? heap_objects_in_handle(word) : word;
}

vm_lock vm_locks_pending_monitor(uintptr_t vm_thread) {
    return word_at(vm_thread, layout.pending_monitor);
}

vm_lock vm_locks_blocker_of_unmounted(uintptr_t thread) {
    uintptr_t blocker = heap_objects_reference(thread, layout.park_blocker);
    return blocker ? blocker | IN_HEAP : 0;
}

vm_lock vm_locks_park_blocker(uintptr_t vm_thread) {
    return vm_locks_blocker_of_unmounted(current_object(vm_thread));
}

// HotSpot adds a field for the thread's place in the queue, and does not say where. That record points back.
vm_lock vm_locks_monitor_of_unmounted(uintptr_t thread) {
    for (size_t i = 0; i < VIRTUAL_THREAD_WORDS; i++) {
        uintptr_t waiter = peek_pointer(thread + i * WORD);
        if (waiter > UINT32_MAX && waiter % WORD == 0 &&
            heap_objects_in_handle(peek_pointer(waiter + WAITER_THREAD_WORD * WORD)) == thread)
            return peek_pointer(waiter + (WAITER_THREAD_WORD + 1) * WORD) & ~(uintptr_t)IN_HEAP;
    }
    return 0;
}

static bool is_on_stack(uintptr_t address, uintptr_t vm_thread) {
    uintptr_t base = peek_pointer(vm_thread + vm_layout.thread.stack_base);
    return address < base && base - address <= peek_pointer(vm_thread + vm_layout.thread.stack_size);
}

static bool is_on_lock_stack(uintptr_t monitor, uintptr_t vm_thread) {
    uintptr_t object = layout.lock_stack >= 0 ? heap_objects_in_handle(word_at(monitor, layout.object)) : 0;
    uintptr_t stack = vm_thread + (uintptr_t)layout.lock_stack;
    uintptr_t top = object ? vm_thread + (uint32_t)peek_int(stack + (uintptr_t)layout.lock_stack_top) : 0;
    uintptr_t entry = stack + (uintptr_t)layout.lock_stack_base;
    for (size_t i = 0; i < LOCK_STACK_ENTRIES && entry < top; i++, entry += WORD)
        if (peek_pointer(entry) == object)
            return true;
    return false;
}

static bool owns_synchronizer(vm_lock lock, uintptr_t thread) {
    return thread && heap_objects_reference(lock - IN_HEAP, layout.exclusive_owner) == thread;
}

// A monitor's owner is the thread's id since JDK 24. Before, it is the thread's record, or a place on its stack.
bool vm_locks_is_held_by(vm_lock lock, uintptr_t vm_thread) {
    if (lock & IN_HEAP)
        return owns_synchronizer(lock, current_object(vm_thread));
    uintptr_t owner = word_at(lock, layout.owner);
    if (owner == ANONYMOUS_OWNER)
        return is_on_lock_stack(lock, vm_thread) || is_on_stack(word_at(lock, layout.stack_locker), vm_thread);
    if (layout.owner_id >= 0)
        return owner && owner == word_at(vm_thread, layout.owner_id);
    return owner == vm_thread || is_on_stack(owner, vm_thread);
}

bool vm_locks_is_held_by_unmounted(vm_lock lock, uintptr_t thread) {
    if (lock & IN_HEAP)
        return owns_synchronizer(lock, thread);
    return layout.owner_id >= 0 && word_at(lock, layout.owner) == peek_pointer(thread + layout.java_id);
}
