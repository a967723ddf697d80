#include "classfile/format/source_map.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define KOTLIN_LINES                                                                                         \
    "SMAP\nMain.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Main.kt\nMainKt\n+ 2 _Collections.kt\nkotlin/CollectionsKt\n" \
    "+ 3 fake.kt\nkotlin/jvm/internal/FakeKt\n*L\n1#1,12:1\n1557#2:13\n1628#2,3:14\n1#3:17\n"
#define KOTLIN_CALLS "*S KotlinDebug\n*F\n+ 1 Main.kt\nMainKt\n*L\n"

// `lines` holds pairs, of a class's line and the source's, and ends with 0.
static void assert_maps(const char *class_name, const char *text, const uint16_t *lines) {
    struct arena arena = {0};
    struct source_map map;
    assert_true(source_map_parse(&arena, bytes_of(text), bytes_of(class_name), &map));
    for (; *lines; lines += 2)
        assert_int_equal(source_map_line(&map, lines[0]), lines[1]);
    arena_release(&arena);
}

static void inlined_code_gets_the_line_that_called_it(void **state) {
    (void)state;
    static const uint16_t lines[] = {1, 1, 12, 12, 13, 4, 14, 4, 16, 4, 17, 0, 18, 0, 0};
    assert_maps("MainKt", KOTLIN_LINES KOTLIN_CALLS "4#1:13\n4#1:14,3\n*E\n", lines);
    assert_maps("MainKt", KOTLIN_LINES "*E\n" KOTLIN_CALLS "4#1:13\n4#1,3:14\n*E\n", lines);
}

static void a_copied_class_gets_the_line_of_its_lambda(void **state) {
    (void)state;
#define COPIED "SMAP\nComparisons.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Comparisons.kt\nkotlin/ComparisonsKt$compareBy$2\n"
    assert_maps("MainKt$sort$$inlined$sortedBy$1", COPIED "+ 2 Main.kt\nMainKt\n*L\n1#1,328:1\n5#2,2:329\n*E\n",
                (const uint16_t[]){102, 5, 329, 5, 330, 6, 0});
    assert_maps("MainKt$sort$$inlined$sortedBy$1", COPIED "*L\n1#1,328:1\n*E\n", (const uint16_t[]){102, 0, 0});
}

static void a_page_has_only_its_own_lines(void **state) {
    (void)state;
    assert_maps("org/apache/jsp/my_002dpage_jsp",
                "SMAP\r\nmy_002dpage_jsp.java\r\nJSP\r\n*S JSP\r\n*F\r\n+ 0 head.jspf\r\nhead.jspf\r\n"
                "+ 1 my-page.jsp\r\nmy-page.jsp\r\n*L\r\n1,2:120\r\n2#1,3:122\r\n5,2:125,2\r\n9:129,0\r\n*E\r\n",
                (const uint16_t[]){80, 0, 121, 0, 122, 2, 124, 4, 126, 5, 127, 6, 129, 9, 130, 0, 0});
}

static void other_texts_leave_the_lines_alone(void **state) {
    (void)state;
    static const char *const texts[] = {
        "",
        "built on Tuesday",
        "SMAP\nMain.kt\nKotlin\n",
        "SMAP\ncore.java\nClojure\n*S Clojure\n*F\n+ 1 core.clj\nshop/core.clj\n*L\n7#1,9:7\n*E",
        KOTLIN_LINES "4#1\n",
        KOTLIN_LINES "4#1:-3\n",
    };
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++) {
        struct arena arena = {0};
        struct source_map map;
        assert_false(source_map_parse(&arena, bytes_of(texts[i]), bytes_of("MainKt"), &map));
        arena_release(&arena);
    }
}

static void huge_numbers_do_not_wrap(void **state) {
    (void)state;
    assert_maps("Page", "SMAP\nPage.java\nT\n*S T\n*F\n0 page.t\n*L\n7:4294967297\n65535,99999999999:10\n",
                (const uint16_t[]){1, 0, 10, 65535, 11, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_code_gets_the_line_that_called_it),
        cmocka_unit_test(a_copied_class_gets_the_line_of_its_lambda),
        cmocka_unit_test(a_page_has_only_its_own_lines),
        cmocka_unit_test(other_texts_leave_the_lines_alone),
        cmocka_unit_test(huge_numbers_do_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
