// The kinds of probe, and the bytecode of each as a list of steps before its instruction and a list after it.
//
// No step branches, so no probe needs a frame. Each probe leaves the program's own values where they were, which keeps
// the messages of NullPointerException unchanged.
#ifndef CLASSFILE_INSTRUMENT_RECIPES_H
#define CLASSFILE_INSTRUMENT_RECIPES_H

enum probe {
    PROBE_NONE,

    // At an instruction that allocates.
    PROBE_OBJECT,
    PROBE_ARRAY,
    PROBE_BEFORE_COPY,
    PROBE_BEFORE_RANGE_COPY,
    PROBE_ARRAY_TREE,
    PROBE_OWN_CLASS,
    PROBE_CHAIN,

    // At a call whose allocation no probe inside it would always see.
    PROBE_BOX_INT,
    PROBE_BOX_SMALL,
    PROBE_BOX_LONG,
    PROBE_BOX_ALWAYS,
    PROBE_CLONE,
    PROBE_PRIMITIVE_CLONE,
    PROBE_RETURNED_OBJECT,
    PROBE_RETURNED_ARRAY,
    PROBE_COPY,
    PROBE_INTRINSIC_BYTES,
    PROBE_INTRINSIC_OBJECT,
    PROBE_PRODUCT,
    PROBE_BACKTRACE,
    PROBE_BODY_RAN,
    PROBE_MADE_BY_JVM,
    PROBE_MEMBERS,
    PROBE_ELEMENT,
    PROBE_CONTEXT,
    PROBE_LINKED_INT,
    PROBE_LINKED_LONG,
    PROBE_LINKED_FLOATING,
    PROBE_LINKED_CLONE,

    // Hand the new object over, for +live (follows.h).
    PROBE_FOLLOW,
    PROBE_FOLLOW_ARRAY,
    PROBE_FOLLOW_BOX,
    PROBE_FOLLOW_TYPED,
    PROBE_FOLLOW_TREE,
    PROBE_FOLLOW_BACKTRACE,
    PROBE_FOLLOW_UNLESS_BODY_RAN,
    PROBE_FOLLOW_COPY,
    PROBE_FOLLOW_INTRINSIC_BYTES,
    PROBE_FOLLOW_CHAIN,

    // Around the constructor of an exception that the JVM also makes by itself.
    PROBE_ANNOUNCE,
    PROBE_ANNOUNCE_WITH_CALLER,
    PROBE_UNANNOUNCED,
    PROBE_UNANNOUNCED_MESSAGE,

    // Around the constructor of an object that code with no probes also makes (announcements.h).
    PROBE_ANNOUNCE_CLASS,
    PROBE_ANNOUNCE_BOX,
    PROBE_CONSTRUCTED,

    // Hand a class over to be rewritten, or a thread to be renamed.
    PROBE_DEFINE_ANONYMOUS,
    PROBE_DEFINE_HIDDEN,
    PROBE_UNARCHIVE,
    PROBE_RENAMED,

    // Keep the thread's caller right.
    PROBE_CALL,
    PROBE_ENCLOSED_CALL,
    PROBE_CALL_UNLESS_PINNED,
    PROBE_SAVE,
    PROBE_RESTORE,
    PROBE_FORGET,
    PROBE_FORGET_ON_THROW,
    PROBE_FORGET_UNLESS_ANNOUNCED,
    PROBE_VERIFY_CALLER,
    PROBE_VERIFY_CALLER_UNLESS_ANNOUNCED,
    PROBE_ASK_FOR_CLASS,
    PROBE_FORGET_UNLESS_ASKED,
    PROBE_ASK_FOR_HEIRS,
    PROBE_PIN,
    PROBE_NO_CALLER,
    PROBE_CHAIN_CALLS,
    PROBE_NEXT_CALL,

    // Open and close the thread's line (metering.h).
    PROBE_LINE_ENTER,
    PROBE_LINE_SAVE_NONE,
    PROBE_LINE_PIN,
    PROBE_LINE_OPEN,
    PROBE_LINE_OPEN_SAVING,
    PROBE_LINE_NEXT,
    PROBE_LINE_CLOSE,
    PROBE_LINE_REOPEN,
    PROBE_LINE_CROSS,
    PROBE_LINE_CROSS_SAVING,
    PROBE_LINE_FIRST_USE,
    PROBE_LINE_FIRST_USE_SAVING,
    PROBE_LINE_FIRST_NEW,
    PROBE_LINE_CAUGHT,
    PROBE_LINE_RESTORE,
    PROBE_LINE_RESTORE_ON_THROW,
    PROBE_LINE_LEAVE_ON_THROW,

    PROBE_COUNT,
};

// The comments show the top of the operand stack before and after each step.
enum step {
    STEP_END,

    STEP_DUP,           // a -> a a
    STEP_DUP2,          // a b -> a b a b
    STEP_SWAP,          // a b -> b a
    STEP_POP,           // a ->
    STEP_THROW,         // exception ->
    STEP_LENGTH,        // array -> length
    STEP_CAST_TO_OWNER, // object -> object, of the class that the instruction's call names
    STEP_NULL,          // -> null
    STEP_ZERO,          // -> 0
    STEP_THIS_CLASS,    // -> class
    STEP_OWNER_CLASS,   // -> the class that the instruction's call names
    STEP_CLASS_SLOT,    // -> the number by which this class asks for its heirs
    STEP_CALL_SLOT,     // -> the number of the flag that says whether the instruction's call is metered
    STEP_SITE,          // -> the site's number
    STEP_ELEMENT,       // -> the kind of element, but nothing unless the probe calls its library method
    STEP_CALLER,        // -> the thread's caller, or 0 where the site counts under none
    STEP_OWN_CALLER,    // -> the thread's caller, in the program's own code

    STEP_CALL,             // arguments -> result, of the probe's method
    STEP_AFTER_NEW,        // saved line ->
    STEP_RESTORE_LINE,     // saved line ->
    STEP_EXPECT_INTRINSIC, // Clears the thread's "body ran" flag, and leaves the stack alone.

    // One local keeps the caller from the method's entry. A scratch local keeps a value across one instruction.
    STEP_STORE_SAVED,  // caller ->
    STEP_LOAD_SAVED,   // -> caller
    STEP_STORE_INT,    // int ->
    STEP_LOAD_INT,     // -> int
    STEP_STORE_OBJECT, // object ->
    STEP_LOAD_OBJECT,  // -> object

    // Add the slot of one of the method's parameters to these.
    STEP_LOAD_PARAMETER = 1 << 5,     // -> object
    STEP_LOAD_INT_PARAMETER = 2 << 5, // -> int
    STEP_STORE_PARAMETER = 3 << 5,    // object ->
    STEP_SLOT_MASK = (1 << 5) - 1,
};

enum {
    RECIPE_MOST_STEPS = 8
};

struct recipe {
    const char *method, *descriptor;
    const char *library_method; // for a use that reads the caller; if it counts, it saves bytes by doing so itself
    enum step before[RECIPE_MOST_STEPS + 1], after[RECIPE_MOST_STEPS + 1];
};

extern const struct recipe recipes[PROBE_COUNT];

#endif
