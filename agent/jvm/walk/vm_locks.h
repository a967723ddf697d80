// Reads which lock a thread waits for, and which thread holds it, with no call into the JVM.
#ifndef JTALLY_AGENT_JVM_WALK_VM_LOCKS_H
#define JTALLY_AGENT_JVM_WALK_VM_LOCKS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// One word, so that threads can share it: the address of HotSpot's record of a monitor or, with the lowest bit set, of
// a synchronizer in the heap. 0 is no lock.
typedef uintptr_t vm_lock;

// On a JVM thread, after stack_walk_prepare. The rest need it to have succeeded, and are safe in a signal handler and
// with any address.
bool vm_locks_prepare(JNIEnv *jni);

vm_lock vm_locks_pending_monitor(uintptr_t vm_thread);
// For a thread that is parked in an AbstractOwnableSynchronizer.
vm_lock vm_locks_park_blocker(uintptr_t vm_thread);
bool vm_locks_is_held_by(vm_lock lock, uintptr_t vm_thread);

// The same for a virtual thread that has no carrier, by the address of its object.
vm_lock vm_locks_monitor_of_unmounted(uintptr_t thread);
vm_lock vm_locks_blocker_of_unmounted(uintptr_t thread);
bool vm_locks_is_held_by_unmounted(vm_lock lock, uintptr_t thread);

#endif
