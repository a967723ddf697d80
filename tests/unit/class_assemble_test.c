#include "classfile/format/assemble.h"
#include "tools/jars/compare.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define BYTES(...) ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})
#define U2(value) (uint8_t)((value) >> 8), (uint8_t)(value)
#define U4(value) U2((value) >> 16), U2(value)

enum {
    THIS_CLASS = 2, // in the pool
    FULL_FRAME = 255,
    INT = 1,
    LONG = 4,
    UNINITIALIZED = 8,
};

// A class with one method, static void run(int, long).
struct sample {
    uint16_t version, max_locals;
    struct bytes bytecode, handler;
    const char *attribute;
    struct bytes body;
};

static struct arena arena;
static struct class_file file, patched_file;
static struct code code, patched;
static const uint8_t zeros[70000];

static struct bytes nops(size_t count) {
    return (struct bytes){zeros, count};
}

static struct bytes build(struct sample sample) {
    struct pool pool;
    assert_true(pool_parse(&pool, &arena, &(struct cursor){.source = BYTES(U2(1))}));
    assert_int_equal(pool_add_class(&pool, bytes_of("A")), THIS_CLASS);
    uint16_t name = pool_add_utf8(&pool, bytes_of("run"));
    uint16_t descriptor = pool_add_utf8(&pool, bytes_of("(IJ)V"));
    uint16_t code_name = pool_add_utf8(&pool, bytes_of("Code"));
    uint16_t attribute = pool_add_utf8(&pool, bytes_of(sample.attribute ? sample.attribute : "Unknown"));
    struct buffer out = {.arena = &arena};
    buffer_append(&out, BYTES(U4(0xCAFEBABE), U4(sample.version ? sample.version : 52), U2(pool.count)));
    buffer_append(&out, buffer_bytes(&pool.appended));
    buffer_append(&out, BYTES(U2(0), U2(THIS_CLASS), U2(0), U2(0), U2(0), U2(1), U2(ACCESS_STATIC), U2(name),
                              U2(descriptor), U2(1), U2(code_name)));
    buffer_u4(&out, 18 + sample.bytecode.length + sample.handler.length + sample.body.length);
    buffer_append(&out, BYTES(U2(4), U2(sample.max_locals ? sample.max_locals : 4), U4(sample.bytecode.length)));
    buffer_append(&out, sample.bytecode);
    buffer_u2(&out, sample.handler.length / 8);
    buffer_append(&out, sample.handler);
    buffer_append(&out, BYTES(U2(1), U2(attribute), U4(sample.body.length)));
    buffer_append(&out, sample.body);
    buffer_u2(&out, 0);
    return buffer_bytes(&out);
}

static enum class_status decode(struct sample sample) {
    class_release(&file);
    assert_int_equal(class_parse(&file, build(sample)), CLASS_OK);
    return code_decode(&file, file.methods, &code);
}

static void assemble(void) {
    assert_int_equal(code_assemble(&code, NULL), CLASS_OK);
    class_release(&patched_file);
    assert_int_equal(class_parse(&patched_file, class_bytes(&file)), CLASS_OK);
    assert_int_equal(code_decode(&patched_file, patched_file.methods, &patched), CLASS_OK);
}

static void assert_bytes(struct bytes actual, struct bytes expected) {
    assert_int_equal(actual.length, expected.length);
    assert_memory_equal(actual.data, expected.data, expected.length);
}

static void assert_attribute(const char *name, struct bytes expected) {
    assert_bytes(class_find_attribute(&patched_file, patched.attributes, name), expected);
}

// if (first argument == 0) skip a nop; with an uninitialized object on the stack.
#define BRANCH BYTES(OP_NEW, U2(THIS_CLASS), OP_ILOAD_0, OP_IFEQ, U2(4), OP_NOP, OP_RETURN)
#define BRANCH_FRAMES BYTES(U2(1), 64 + 8, UNINITIALIZED, U2(0))

static void widens_a_conditional_only_past_its_reach(void **state) {
    (void)state;
    decode((struct sample){.bytecode = BRANCH, .attribute = "StackMapTable", .body = BRANCH_FRAMES});
    code.instructions[0].before = nops(2);
    code.instructions[3].after = nops(INT16_MAX - 4);
    assemble();
    assert_memory_equal(patched.bytecode.data + 6, BYTES(OP_IFEQ, U2(INT16_MAX)).data, 3);

    code.instructions[3].after.length++;
    assemble();
    assert_memory_equal(patched.bytecode.data + 6, BYTES(OP_IFNE, U2(8), OP_GOTO_W, U4(32770)).data, 8);
    assert_attribute("StackMapTable", BYTES(U2(2), FULL_FRAME, U2(14), U2(2), INT, LONG, U2(1), UNINITIALIZED, U2(2),
                                            FULL_FRAME, U2(32764), U2(2), INT, LONG, U2(1), UNINITIALIZED, U2(2)));
}

static void needs_no_frames_where_the_jvm_ignores_them(void **state) {
    (void)state;
    const struct sample samples[] = {
        {.version = 49, .bytecode = BRANCH, .attribute = "StackMapTable", .body = BRANCH_FRAMES},
        {.version = 50, .bytecode = BRANCH, .attribute = "StackMapTable", .body = BYTES(U2(1), 200)},
        {.version = 61, .bytecode = BRANCH},
    };
    for (size_t i = 0; i < 3; i++) {
        decode(samples[i]);
        code.instructions[3].after = nops(40000);
        assemble();
        assert_int_equal(patched.instructions[3].opcode, OP_GOTO_W);
        assert_null(class_find_attribute(&patched_file, patched.attributes, "StackMapTable").data);
    }
}

// Each jump is just within reach until the one after it is widened.
static void settles_a_long_cascade_of_widenings(void **state) {
    (void)state;
    enum {
        JUMPS = 40
    };
    struct buffer bytecode = {.arena = &arena};
    for (size_t i = 0; i < JUMPS; i++)
        buffer_append(&bytecode, BYTES(OP_GOTO, U2(INT16_MAX - 2 * (JUMPS - 1 - i))));
    buffer_append(&bytecode, nops(33000));
    decode((struct sample){.bytecode = buffer_bytes(&bytecode)});
    code.instructions[JUMPS].before = nops(1);
    assemble();
    for (size_t i = 0; i < JUMPS; i++) {
        assert_int_equal(patched.instructions[i].opcode, OP_GOTO_W);
        assert_int_equal(patched.instructions[i].operand, code.instructions[i].operand + 1);
    }
}

static void repads_a_switch_and_keeps_the_prologue_out_of_loops_and_handlers(void **state) {
    (void)state;
    decode(
        (struct sample){.bytecode = BYTES(OP_ILOAD_0, OP_LOOKUPSWITCH, 0, 0, U4(~0U), U4(1), U4(7), U4(19), OP_RETURN),
                        .handler = BYTES(U2(0), U2(1), U2(20), U2(0))});
    code.prologue = nops(1);
    code.instructions[0].before = code.instructions[0].after = code.instructions[2].before = nops(1);
    assemble();
    assert_bytes(patched.bytecode,
                 BYTES(0, 0, OP_ILOAD_0, 0, OP_LOOKUPSWITCH, 0, 0, 0, U4(~2U), U4(1), U4(7), U4(20), 0, OP_RETURN));
    assert_memory_equal(patched.handlers, (&(struct handler){1, 4, 5, 0}), sizeof(struct handler));
}

static void appends_the_saved_int_to_every_frame(void **state) {
    (void)state;
    decode((struct sample){.bytecode = nops(3), .attribute = "StackMapTable", .body = BYTES(U2(3), 0, 0, 250, U2(0))});
    code.prologue = nops(2);
    code.saved_int_local = true;
    code.extra_locals = 2;
    assemble();
    assert_int_equal(patched.max_locals, 7);
    assert_attribute("StackMapTable", BYTES(U2(3), FULL_FRAME, U2(2), U2(4), INT, LONG, 0, INT, U2(0), 0, FULL_FRAME,
                                            U2(0), U2(5), INT, 0, 0, 0, INT, U2(0)));
}

static void keeps_lines_that_repeat_or_are_zero(void **state) {
    (void)state;
    decode((struct sample){.bytecode = BRANCH,
                           .attribute = "LineNumberTable",
                           .body =
                               BYTES(U2(5), U2(0), U2(10), U2(0), U2(11), U2(7), U2(0), U2(7), U2(13), U2(5), U2(12))});
    code.prologue = code.instructions[3].before = code.instructions[3].after = nops(1);
    assemble();
    const uint16_t original[] = {10, 11, 11, 0, 13};
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(code.instructions[i].line, original[i]);
    const size_t moved_to[] = {1, 2, 3, 5, 7};
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(patched.instructions[moved_to[i]].line, original[i]);
}

static void relocates_locals_and_annotations(void **state) {
    (void)state;
#define LOCAL(start, length) U2(start), U2(length), U2(1), U2(1), U2(0)
#define ON_NEW(offset) 0x44, U2(offset), 0, U2(1), U2(1), U2(1), '[', U2(2), 'e', U4(0), '@', U2(1), U2(0)
#define ON_LOCAL(start, length) 0x40, U2(1), U2(start), U2(length), U2(0), 0, U2(1), U2(0)
    const struct {
        const char *name;
        struct bytes before, after;
    } tables[] = {
        {"LocalVariableTable", BYTES(U2(2), LOCAL(0, 9), LOCAL(3, 4)), BYTES(U2(2), LOCAL(0, 15), LOCAL(7, 6))},
        {"RuntimeVisibleTypeAnnotations", BYTES(U2(3), ON_NEW(0), ON_NEW(999), ON_LOCAL(3, 4)),
         BYTES(U2(3), ON_NEW(4), ON_NEW(999), ON_LOCAL(7, 6))},
        {"RuntimeVisibleTypeAnnotations", BYTES(U2(9), ON_NEW(0)), {0}},
        {"Unknown", BYTES(1, 2, 3), BYTES(1, 2, 3)},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        decode((struct sample){.bytecode = BRANCH, .attribute = tables[i].name, .body = tables[i].before});
        code.prologue = code.instructions[0].before = code.instructions[1].before = nops(2);
        assemble();
        assert_attribute(tables[i].name, tables[i].after);
    }
}

static void refuses_past_each_limit_and_can_try_again(void **state) {
    (void)state;
    decode((struct sample){.bytecode = BYTES(OP_RETURN), .max_locals = UINT16_MAX});
    size_t length;
    code.prologue = nops(UINT16_MAX);
    assert_int_equal(code_assemble(&code, &length), CLASS_TOO_LARGE);
    assert_int_equal(length, UINT16_MAX + 1);
    code.prologue.length--;
    code.saved_int_local = true;
    assert_int_equal(code_assemble(&code, NULL), CLASS_TOO_LARGE);
    code.saved_int_local = false;
    code.extra_stack = UINT16_MAX - 3;
    assert_int_equal(code_assemble(&code, NULL), CLASS_TOO_LARGE);
    assert_bytes(class_bytes(&file), file.source);
    code.extra_stack--;
    assemble();
    assert_int_equal(patched.bytecode.length, UINT16_MAX);
}

static void names_the_method_and_offset_of_damage(void **state) {
    (void)state;
    const struct bytes damaged[] = {
        BYTES(0, 0, 0xFE),           BYTES(0, 0, OP_SIPUSH, 0),
        BYTES(0, 0, OP_GOTO, U2(1)), BYTES(0, 0, OP_GOTO, U2(~2U)),
        BYTES(0, 0, OP_NEW, U2(1)),  BYTES(0, 0, OP_WIDE, OP_NOP, U2(0)),
        BYTES(0, 0, OP_ILOAD, 4),    BYTES(0, 0, OP_TABLESWITCH, 0, U4(0), U4(0x80000000), U4(0x7FFFFFFF)),
    };
    for (size_t i = 0; i < sizeof damaged / sizeof *damaged; i++) {
        assert_int_equal(decode((struct sample){.bytecode = damaged[i]}), CLASS_MALFORMED);
        assert_true(bytes_start_with(bytes_of(class_error_text(&file)), "method run(IJ)V, offset 2: "));
    }
}

static void comparison_notices_a_wrong_rewrite(void **state) {
    (void)state;
    struct problem problem;
    decode((struct sample){.bytecode = BYTES(OP_ICONST_0, OP_RETURN)});
    assert_true(
        compare_rewritten(&file, build((struct sample){.bytecode = BYTES(0, OP_ICONST_0, OP_RETURN)}), &problem));
    const struct sample wrong[] = {
        {.bytecode = BYTES(OP_ICONST_1, OP_RETURN)},
        {.bytecode = BYTES(OP_ICONST_0, OP_RETURN, 0xFE)},
        {.bytecode = BYTES(OP_ICONST_0, OP_RETURN), .version = 53},
        {.bytecode = BYTES(OP_ICONST_0, OP_RETURN), .attribute = "UNKNOWN"},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(compare_rewritten(&file, build(wrong[i]), &problem));
}

static int release_all(void **state) {
    (void)state;
    class_release(&file);
    class_release(&patched_file);
    arena_release(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widens_a_conditional_only_past_its_reach),
        cmocka_unit_test(needs_no_frames_where_the_jvm_ignores_them),
        cmocka_unit_test(settles_a_long_cascade_of_widenings),
        cmocka_unit_test(repads_a_switch_and_keeps_the_prologue_out_of_loops_and_handlers),
        cmocka_unit_test(appends_the_saved_int_to_every_frame),
        cmocka_unit_test(keeps_lines_that_repeat_or_are_zero),
        cmocka_unit_test(relocates_locals_and_annotations),
        cmocka_unit_test(refuses_past_each_limit_and_can_try_again),
        cmocka_unit_test(names_the_method_and_offset_of_damage),
        cmocka_unit_test(comparison_notices_a_wrong_rewrite),
    };
    return cmocka_run_group_tests(tests, NULL, release_all);
}
