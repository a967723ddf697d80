#include "classfile/instrument/recipes.h"

// The comment above a list of steps follows the top of the operand stack through them.

#define ON_OBJECT "(Ljava/lang/Object;II)V"
// result -> result result site caller -> result
#define PASS_RESULT STEP_DUP, STEP_SITE, STEP_CALLER, STEP_CALL

// clang-format off
const struct recipe recipes[PROBE_COUNT] = {
    // At an instruction that allocates.
    [PROBE_OBJECT] = {"object", "(I)V", "libraryObject",
        // object -> object site -> object
        .after = {STEP_SITE, STEP_CALL}},
    [PROBE_ARRAY] = {"array", "(II)V", "libraryArray",
        // array -> array length [element] site -> array
        .after = {STEP_DUP, STEP_LENGTH, STEP_ELEMENT, STEP_SITE, STEP_CALL}},
    [PROBE_BEFORE_COPY] = {"beforeCopy", "(ILjava/lang/Object;III)V",
        // length -> length length original 0 site caller -> length (see copies.h)
        .before = {STEP_DUP, STEP_LOAD_PARAMETER + 0, STEP_ZERO, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_BEFORE_RANGE_COPY] = {"beforeCopy", "(ILjava/lang/Object;III)V",
        // length -> length length original from site caller -> length
        .before = {STEP_DUP, STEP_LOAD_PARAMETER + 0, STEP_LOAD_INT_PARAMETER + 1, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_ARRAY_TREE] = {"arrayTree", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_CHAIN] = {"object", "(I)V", "libraryObject",
        // -> site -> (and chains.h patches the rest of the chain)
        .before = {STEP_SITE, STEP_CALL, STEP_EXPECT_INTRINSIC}},
    [PROBE_OWN_CLASS] = {"instanceOf", "(Ljava/lang/Class;II)V",
        // object -> object class site caller -> object
        .after = {STEP_THIS_CLASS, STEP_SITE, STEP_CALLER, STEP_CALL}},

    // A box is counted before the call: were it on the stack during the probe, C2 could not remove it.
    [PROBE_BOX_INT] = {"boxInt", "(III)V",
        // value -> value value site caller -> value
        .before = {STEP_DUP, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_BOX_SMALL] = {"boxSmall", "(III)V",
        // value -> value value site caller -> value
        .before = {STEP_DUP, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_BOX_LONG] = {"boxLong", "(JII)V",
        // long -> long long site caller -> long
        .before = {STEP_DUP2, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_BOX_ALWAYS] = {"object", "(I)V", "libraryObject",
        // value -> value site -> value
        .before = {STEP_SITE, STEP_CALL}},

    // At other calls whose allocation no probe inside them would always see.
    [PROBE_CLONE] = {"unlessBodyRan", ON_OBJECT, .before = {STEP_EXPECT_INTRINSIC}, .after = {PASS_RESULT}},
    [PROBE_PRIMITIVE_CLONE] = {"array", "(II)V", "libraryArray",
        // copy -> copy length [element] site -> copy
        .after = {STEP_DUP, STEP_CAST_TO_OWNER, STEP_LENGTH, STEP_ELEMENT, STEP_SITE, STEP_CALL}},
    [PROBE_RETURNED_OBJECT] = {"returnedObject", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_RETURNED_ARRAY] = {"returnedArray", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_COPY] = {"copied", "([Ljava/lang/Object;II)V", .before = {STEP_EXPECT_INTRINSIC}, .after = {PASS_RESULT}},
    [PROBE_INTRINSIC_BYTES] = {"intrinsicArray", "(III)V",
        .before = {STEP_EXPECT_INTRINSIC},
        // array -> array length site caller -> array
        .after = {STEP_DUP, STEP_LENGTH, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_INTRINSIC_OBJECT] = {"intrinsicObject", ON_OBJECT,
        .before = {STEP_EXPECT_INTRINSIC}, .after = {PASS_RESULT}},
    [PROBE_PRODUCT] = {"product", "([I[III)V",
        // offered -> offered offered -> offered
        .before = {STEP_DUP, STEP_STORE_OBJECT},
        // result -> result result offered site caller -> result
        .after = {STEP_DUP, STEP_LOAD_OBJECT, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_BACKTRACE] = {"backtrace", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_BODY_RAN] = {"bodyRan", "()V", .before = {STEP_CALL}},
    [PROBE_MADE_BY_JVM] = {"madeByJvm", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_MEMBERS] = {"members", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_CONTEXT] = {"accessContext", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_ELEMENT] = {"element", "(Ljava/lang/Object;Ljava/lang/Object;II)V",
        // array index -> array index array -> array index
        .before = {STEP_DUP2, STEP_POP, STEP_STORE_OBJECT},
        // element -> element element array site caller -> element
        .after = {STEP_DUP, STEP_LOAD_OBJECT, STEP_SITE, STEP_CALLER, STEP_CALL}},

    // Hand the new object over, for +live.
    [PROBE_FOLLOW] = {"follow", "(Ljava/lang/Object;I)V", "libraryFollow",
        // object -> object object site -> object
        .after = {STEP_DUP, STEP_SITE, STEP_CALL}},
    [PROBE_FOLLOW_ARRAY] = {"followArray", "(Ljava/lang/Object;I)V", "libraryFollowArray",
        // array -> array array site -> array
        .after = {STEP_DUP, STEP_SITE, STEP_CALL}},
    [PROBE_FOLLOW_BOX] = {"followBox", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_TYPED] = {"followTyped", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_TREE] = {"followTree", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_BACKTRACE] = {"followBacktrace", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_UNLESS_BODY_RAN] = {"followUnlessBodyRan", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_COPY] = {"followCopy", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_INTRINSIC_BYTES] = {"followIntrinsicBytes", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_FOLLOW_CHAIN] = {"followChain", ON_OBJECT, .after = {PASS_RESULT}},
    [PROBE_LINKED_INT] = {"linkedInt", "(ILjava/lang/Object;II)V",
        // value member -> value member value member site caller -> value member
        .before = {STEP_DUP2, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_LINKED_LONG] = {"linkedLong", "(JLjava/lang/Object;II)V",
        // long member -> long -> long long member site caller -> long -> long member
        .before = {STEP_STORE_OBJECT, STEP_DUP2, STEP_LOAD_OBJECT, STEP_SITE, STEP_CALLER, STEP_CALL,
                   STEP_LOAD_OBJECT}},
    [PROBE_LINKED_FLOATING] = {"linkedFloating", ON_OBJECT,
        // member -> member member site caller -> member
        .before = {STEP_DUP, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_LINKED_CLONE] = {"linkedClone", "(Ljava/lang/Object;Ljava/lang/Object;II)V",
        // member -> member member -> member
        .before = {STEP_DUP, STEP_STORE_OBJECT, STEP_EXPECT_INTRINSIC},
        // result -> result result member site caller -> result
        .after = {STEP_DUP, STEP_LOAD_OBJECT, STEP_SITE, STEP_CALLER, STEP_CALL}},

    // Around the constructor of an exception that the JVM also makes by itself.
    [PROBE_ANNOUNCE] = {"announce", "()V", .before = {STEP_CALL}},
    [PROBE_ANNOUNCE_WITH_CALLER] = {"announceWithCaller", "()V", .before = {STEP_CALL}},
    [PROBE_UNANNOUNCED] = {"unlessAnnounced", "(Ljava/lang/Class;Ljava/lang/Object;II)V",
        // -> class null site caller ->
        .before = {STEP_THIS_CLASS, STEP_NULL, STEP_SITE, STEP_CALLER, STEP_CALL}},
    [PROBE_UNANNOUNCED_MESSAGE] = {"unlessAnnounced", "(Ljava/lang/Class;Ljava/lang/Object;II)V",
        // -> class message site caller ->
        .before = {STEP_THIS_CLASS, STEP_LOAD_PARAMETER + 1, STEP_SITE, STEP_CALLER, STEP_CALL}},

    // Around the constructor of an object that code with no probes also makes.
    [PROBE_ANNOUNCE_CLASS] = {"announceClass", "(Ljava/lang/Class;)V",
        // -> class ->
        .before = {STEP_OWNER_CLASS, STEP_CALL}},
    // A box that is cached, or that C2 removes, runs no constructor that would clear the flag.
    [PROBE_ANNOUNCE_BOX] = {"announce", "()V", .before = {STEP_CALL}, .after = {STEP_EXPECT_INTRINSIC}},
    [PROBE_CONSTRUCTED] = {"constructed", "(Ljava/lang/Class;I)V", "libraryConstructed",
        // -> class site ->
        .before = {STEP_THIS_CLASS, STEP_SITE, STEP_CALL}},

    // Hand a class over to be rewritten, or a thread to be renamed.
    [PROBE_DEFINE_ANONYMOUS] = {"rewriteAnonymous", "(Ljava/lang/Class;[B)[B",
        // host bytes patches -> host bytes host bytes -> host bytes rewritten -> host rewritten patches
        .before = {STEP_STORE_OBJECT, STEP_DUP2, STEP_CALL, STEP_SWAP, STEP_POP, STEP_LOAD_OBJECT}},
    [PROBE_DEFINE_HIDDEN] = {"rewriteIfHidden", "(Ljava/lang/Class;[BI)[B",
        // -> host bytes flags -> rewritten ->
        .before = {STEP_LOAD_PARAMETER + 2, STEP_LOAD_PARAMETER + 4, STEP_LOAD_INT_PARAMETER + 7, STEP_CALL,
                   STEP_STORE_PARAMETER + 4}},
    // A lambda's class from the class data archive would have no probes, so the JDK is told that it holds none.
    [PROBE_UNARCHIVE] = {"unarchived", "(Ljava/lang/Class;)Ljava/lang/Class;",
        // class -> null
        .after = {STEP_CALL}},
    [PROBE_RENAMED] = {"renamed", "(Ljava/lang/Object;)V",
        // -> thread ->
        .before = {STEP_LOAD_PARAMETER + 0, STEP_CALL}},

    // Keep the thread's caller right.
    [PROBE_CALL] = {"at", "(I)V",
        // -> site ->
        .before = {STEP_SITE, STEP_CALL}},
    [PROBE_ENCLOSED_CALL] = {"at", "(I)V",
        // -> caller -> site ->
        .before = {STEP_OWN_CALLER, STEP_STORE_INT, STEP_SITE, STEP_CALL},
        // -> caller ->
        .after = {STEP_LOAD_INT, STEP_CALL}},
    [PROBE_CALL_UNLESS_PINNED] = {"atUnlessPinned", "(I)V",
        // -> site ->
        .before = {STEP_SITE, STEP_CALL}},
    [PROBE_SAVE] = {"caller", "()I", "libraryCaller",
        // -> caller ->
        .before = {STEP_CALL, STEP_STORE_SAVED}},
    [PROBE_RESTORE] = {"at", "(I)V", "libraryAt",
        // -> caller ->
        .before = {STEP_LOAD_SAVED, STEP_CALL}},
    [PROBE_FORGET] = {"forget", "()V", .before = {STEP_CALL}},
    // These steps are a handler, for all that is thrown from the marked instruction on.
    [PROBE_FORGET_ON_THROW] = {"forget", "()V", .before = {STEP_CALL, STEP_THROW}},
    [PROBE_FORGET_UNLESS_ANNOUNCED] = {"forgetUnlessAnnounced", "()V", .before = {STEP_CALL}},
    [PROBE_VERIFY_CALLER] = {"verifyCaller", "()V", .before = {STEP_CALL}},
    [PROBE_VERIFY_CALLER_UNLESS_ANNOUNCED] = {"verifyCallerUnlessAnnounced", "()V", .before = {STEP_CALL}},
    [PROBE_ASK_FOR_CLASS] = {"askForClass", "()V", .before = {STEP_CALL}, .after = {STEP_EXPECT_INTRINSIC}},
    [PROBE_FORGET_UNLESS_ASKED] = {"forgetUnlessAsked", "()V", .before = {STEP_CALL}},
    [PROBE_ASK_FOR_HEIRS] = {"askForHeirs", "(I)V",
        // -> slot ->
        .before = {STEP_CLASS_SLOT, STEP_CALL}},
    [PROBE_PIN] = {"pin", "()V", .before = {STEP_CALL}},
    [PROBE_CHAIN_CALLS] = {"enterChain", "(I)V",
        // -> site ->
        .before = {STEP_SITE, STEP_CALL}},
    [PROBE_NEXT_CALL] = {"nextCall", "()V", .before = {STEP_CALL}},
    [PROBE_NO_CALLER] = {"noCaller", "()V", .before = {STEP_CALL}},

    // Open and close the thread's line. Under track= they read the caller, and every method closes the line.
    [PROBE_LINE_ENTER] = {"enter", "()I", "enterTracking",
        // -> line ->
        .before = {STEP_CALL, STEP_STORE_SAVED}},
    // It calls nothing, but is of use only if the method that restores can be linked.
    [PROBE_LINE_SAVE_NONE] = {"restore", "(I)V", .before = {STEP_ZERO, STEP_STORE_SAVED}},
    [PROBE_LINE_PIN] = {"pinLine", "(I)V", .before = {STEP_LOAD_SAVED, STEP_CALL}},
    [PROBE_LINE_OPEN] = {"open", "(I)V", "openTracking", .before = {STEP_SITE, STEP_CALL}},
    [PROBE_LINE_OPEN_SAVING] = {"openSaving", "(I)I",
        // -> site -> line ->
        .before = {STEP_SITE, STEP_CALL, STEP_STORE_SAVED}},
    [PROBE_LINE_NEXT] = {"nextLine", "(I)V", "openTracking", .before = {STEP_SITE, STEP_CALL}},
    [PROBE_LINE_CLOSE] = {"close", "(I)V", "closeTracking", .after = {STEP_SITE, STEP_CALL}},
    [PROBE_LINE_REOPEN] = {"reopen", "(II)V", .after = {STEP_SITE, STEP_LOAD_SAVED, STEP_CALL}},
    [PROBE_LINE_CROSS] = {"cross", "(II)I",
        // -> slot site -> line ->
        .before = {STEP_CALL_SLOT, STEP_SITE, STEP_CALL, STEP_STORE_INT},
        .after = {STEP_LOAD_INT, STEP_RESTORE_LINE}},
    [PROBE_LINE_CROSS_SAVING] = {"cross", "(II)I",
        .before = {STEP_CALL_SLOT, STEP_SITE, STEP_CALL, STEP_STORE_SAVED},
        .after = {STEP_LOAD_SAVED, STEP_RESTORE_LINE}},
    [PROBE_LINE_FIRST_USE] = {"firstUse", "(I)I",
        // -> site -> line ->
        .before = {STEP_SITE, STEP_CALL, STEP_STORE_INT},
        .after = {STEP_LOAD_INT, STEP_RESTORE_LINE}},
    [PROBE_LINE_FIRST_USE_SAVING] = {"firstUse", "(I)I",
        .before = {STEP_SITE, STEP_CALL, STEP_STORE_SAVED},
        .after = {STEP_LOAD_SAVED, STEP_RESTORE_LINE}},
    [PROBE_LINE_FIRST_NEW] = {"firstUse", "(I)I",
        .before = {STEP_SITE, STEP_CALL, STEP_STORE_INT},
        .after = {STEP_LOAD_INT, STEP_AFTER_NEW}},
    [PROBE_LINE_CAUGHT] = {"caught", "()V", "closeTracking", .before = {STEP_CALL}},
    [PROBE_LINE_RESTORE] = {"restore", "(I)V", "restoreTracking", .before = {STEP_LOAD_SAVED, STEP_CALL}},
    // Handlers, like PROBE_FORGET_ON_THROW.
    [PROBE_LINE_RESTORE_ON_THROW] = {"restore", "(I)V", .before = {STEP_LOAD_SAVED, STEP_CALL, STEP_THROW}},
    [PROBE_LINE_LEAVE_ON_THROW] = {"thrown", "(I)V", "restoreTracking",
        .before = {STEP_LOAD_SAVED, STEP_CALL, STEP_THROW}},
};
// clang-format on
