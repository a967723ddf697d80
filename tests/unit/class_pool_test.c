#include "classfile/format/descriptor.h"
#include "classfile/format/pool.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static struct arena arena;

static int release_arena(void **state) {
    (void)state;
    arena_release(&arena);
    return 0;
}

// Entries 1 and 2 are the class "A", 3 is a long, and integers fill the rest.
static struct pool pool_of(uint32_t count) {
    struct buffer bytes = {.arena = &arena};
    buffer_u2(&bytes, count);
    buffer_append(&bytes, LITERAL("\1\0\1A\7\0\1\5\0\0\0\0\0\0\0\0"));
    for (uint32_t index = 5; index < count; index++) {
        buffer_u1(&bytes, POOL_INTEGER);
        buffer_u4(&bytes, index);
    }
    struct pool pool;
    assert_true(pool_parse(&pool, &arena, &(struct cursor){.source = buffer_bytes(&bytes)}));
    return pool;
}

static uint16_t add_method(struct pool *pool, const char *name) {
    return pool_add_methodref(pool, bytes_of("B"), bytes_of(name), bytes_of("()V"));
}

static void looks_up_only_the_right_kind(void **state) {
    (void)state;
    struct pool pool = pool_of(6);
    assert_true(bytes_equal(pool_class_name(&pool, 2), "A"));
    assert_null(pool_class_name(&pool, 1).data);
    assert_int_equal(pool_tag(&pool, 0), POOL_NONE);
    assert_int_equal(pool_tag(&pool, 4), POOL_NONE);
    assert_int_equal(pool_tag(&pool, 6), POOL_NONE);
    assert_false(pool_member(&pool, 2, &(struct member){0}));
}

static void reuses_and_rolls_back_appended_entries(void **state) {
    (void)state;
    struct pool pool = pool_of(6);
    uint16_t first = add_method(&pool, "first");
    uint32_t mark = pool_mark(&pool);
    for (int round = 0; round < 2; round++)
        for (int32_t value = 0; value < 5000; value++)
            assert_int_equal(pool_add_integer(&pool, value), mark + (uint32_t)value);
    pool_rollback(&pool, mark);
    assert_int_equal(add_method(&pool, "first"), first);
    assert_int_equal(pool_add_integer(&pool, 4999), mark);
    struct member member;
    assert_true(pool_member(&pool, add_method(&pool, "second"), &member));
    assert_true(bytes_equal(member.owner, "B") && bytes_equal(member.name, "second"));
    assert_int_equal(pool.count, mark + 4);
}

static void a_full_pool_refuses_whole_entries_and_reuses_its_own(void **state) {
    (void)state;
    struct pool pool = pool_of(65530);
    assert_int_equal(add_method(&pool, "needs six"), 0);
    assert_int_equal(pool_free_slots(&pool), 5);
    assert_int_equal(add_method(&pool, "A"), 65534);
    assert_int_equal(pool_add_integer(&pool, -1), 0);
    assert_int_equal(pool_add_class(&pool, bytes_of("A")), 2);
    assert_false(pool.out_of_memory);
}

static void converts_modified_utf8(void **state) {
    (void)state;
    assert_string_equal(bytes_to_utf8(&arena, LITERAL("größe€")), "größe€");
    assert_string_equal(bytes_to_utf8(&arena, LITERAL("\xED\xA0\xB5\xED\xB2\xB3")), "𝒳");
    assert_string_equal(bytes_to_utf8(&arena, LITERAL("x\xC0\x80y")), "x\uFFFDy");
    assert_string_equal(bytes_to_utf8(&arena, LITERAL("\xED\xA0\xB5x\xED\xB2\xB3")), "\uFFFDx\uFFFD");
    assert_string_equal(bytes_to_utf8(&arena, LITERAL("\xFF\xE2\x82x\xC3")), "\uFFFD\uFFFDx\uFFFD");
    char cut[5];
    bytes_copy_as_utf8(cut, sizeof cut, LITERAL("a€b"));
    assert_string_equal(cut, "a€");
    bytes_copy_as_utf8(cut, sizeof cut, LITERAL("ab€"));
    assert_string_equal(cut, "ab");
}

static void walks_descriptors(void **state) {
    (void)state;
    struct cursor cursor = {.source = bytes_of("(J[[La)b;Z)[D")};
    unsigned slots = 0;
    for (struct bytes type; descriptor_next_parameter(&cursor, &type);)
        slots += descriptor_slots(type);
    assert_int_equal(slots, 4);
    assert_true(bytes_equal(descriptor_take_type(&cursor), "[D"));
    assert_true(cursor_finished(&cursor));
    assert_null(descriptor_take_type(&(struct cursor){.source = bytes_of("[Lunended")}).data);
}

static void arena_keeps_allocations_apart_and_refuses_impossible_ones(void **state) {
    (void)state;
    uint8_t *blocks[200];
    for (size_t i = 0; i < 200; i++)
        blocks[i] = memset(arena_alloc(&arena, 1 + 37 * i), (int)i, 1 + 37 * i);
    assert_null(arena_alloc(&arena, SIZE_MAX));
    assert_null(arena_zeroed(&arena, SIZE_MAX / 2, 4));
    for (size_t i = 0; i < 200; i++)
        assert_true((uintptr_t)blocks[i] % 8 == 0 && blocks[i][0] == i && blocks[i][37 * i] == i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looks_up_only_the_right_kind),
        cmocka_unit_test(reuses_and_rolls_back_appended_entries),
        cmocka_unit_test(a_full_pool_refuses_whole_entries_and_reuses_its_own),
        cmocka_unit_test(converts_modified_utf8),
        cmocka_unit_test(walks_descriptors),
        cmocka_unit_test(arena_keeps_allocations_apart_and_refuses_impossible_ones),
    };
    return cmocka_run_group_tests(tests, NULL, release_arena);
}
