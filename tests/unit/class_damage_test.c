// Sweeps over one real class: every truncation, every failed allocation, and seeded damage.
#include "runtime/base/embed.h"
#include "tests/unit/support/exact_arena.h"
#include "tests/unit/support/stress.h"
#include "tools/jars/compare.h"
#include "tools/jars/offline.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

EMBED_FILE(syntax_class, "tests/classes/Syntax.class");

static struct bytes sample(void) {
    return (struct bytes){(const uint8_t *)syntax_class, EMBED_SIZE(syntax_class)};
}

static void refuses_every_truncation_and_any_excess(void **state) {
    (void)state;
    for (size_t length = 0; length <= sample().length + 1; length++) {
        struct class_file file;
        enum class_status status = class_parse(&file, (struct bytes){sample().data, length});
        assert_int_equal(status, length == sample().length ? CLASS_OK : CLASS_MALFORMED);
        assert_true(file.error.offset <= length);
        class_release(&file);
    }
}

// A failure must either be reported or make no difference.
static void survives_each_failed_allocation_in_the_rewriter(void **state) {
    (void)state;
    struct offline expected = {.sites_numbered = 40000};
    assert_int_equal(offline_rewrite(&expected, sample()), CLASS_OK);
    size_t failing = 0;
    do {
        struct offline offline = {.sites_numbered = 40000};
        exact_arena_countdown = ++failing;
        enum class_status status = offline_rewrite(&offline, sample());
        assert_true(status == CLASS_OK ? bytes_same(offline.rewritten, expected.rewritten) : status == CLASS_NO_MEMORY);
        class_release(&offline.file);
    } while (exact_arena_countdown == 0);
    exact_arena_countdown = 0;
    class_release(&expected.file);
    assert_true(failing > 50);
    assert_int_equal(exact_arena_live_blocks, 0);
}

static void assert_faithful(struct bytes source, struct bytes patched) {
    struct class_file original;
    struct problem problem;
    if (class_parse(&original, source) == CLASS_OK && compare_is_sound(&original) &&
        !compare_rewritten(&original, patched, &problem))
        fail_msg("%s", problem.text);
    class_release(&original);
}

static void survives_each_failed_allocation_while_widening(void **state) {
    (void)state;
    bool failed = true;
    for (size_t failing = 1; failed; failing++) {
        struct class_file file;
        exact_arena_countdown = failing;
        enum class_status status =
            class_parse(&file, sample()) == CLASS_OK ? stress_class(&file, 1) : file.error.status;
        failed = exact_arena_countdown == 0;
        exact_arena_countdown = 0;
        if (status == CLASS_OK)
            assert_faithful(sample(), class_bytes(&file));
        else
            assert_int_equal(status, CLASS_NO_MEMORY);
        class_release(&file);
    }
    assert_int_equal(exact_arena_live_blocks, 0);
}

static void rewriting_twice_changes_nothing_more(void **state) {
    (void)state;
    struct offline once = {0};
    struct offline twice = {0};
    assert_int_equal(offline_rewrite(&once, sample()), CLASS_OK);
    assert_int_equal(offline_rewrite(&twice, once.rewritten), CLASS_OK);
    assert_true(once.result.changed && !twice.result.changed);
    class_release(&once.file);
    class_release(&twice.file);
}

static void random_damage_is_refused_or_rewritten_faithfully(void **state) {
    (void)state;
    size_t outcomes[CLASS_NO_MEMORY + 1] = {0};
    uint64_t random = 20240229;
    uint8_t *copy = malloc(sample().length);
    struct bytes damaged = {copy, sample().length};
    for (uint64_t round = 0; round < 5000; round++) {
        memcpy(copy, sample().data, damaged.length);
        for (uint32_t left = stress_random(&random) % 4; left > 0; left--)
            copy[stress_random(&random) % damaged.length] = (uint8_t)stress_random(&random);
        struct offline offline = {.live = true};
        enum class_status status = offline_rewrite(&offline, damaged);
        outcomes[status]++;
        if (status == CLASS_OK)
            assert_faithful(damaged, offline.rewritten);
        class_release(&offline.file);
        struct class_file file;
        if (class_parse(&file, damaged) == CLASS_OK && stress_class(&file, round) == CLASS_OK)
            assert_faithful(damaged, class_bytes(&file));
        class_release(&file);
    }
    free(copy);
    assert_true(outcomes[CLASS_OK] > 1000 && outcomes[CLASS_MALFORMED] > 500);
    assert_int_equal(outcomes[CLASS_OK] + outcomes[CLASS_MALFORMED], 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_every_truncation_and_any_excess),
        cmocka_unit_test(survives_each_failed_allocation_in_the_rewriter),
        cmocka_unit_test(survives_each_failed_allocation_while_widening),
        cmocka_unit_test(rewriting_twice_changes_nothing_more),
        cmocka_unit_test(random_damage_is_refused_or_rewritten_faithfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
