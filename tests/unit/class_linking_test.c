// The JVM's verdict can go against the rewriter, and only when the rewriter is at fault.
#include "classfile/format/assemble.h"
#include "runtime/base/embed.h"
#include "tools/jars/libjvm.h"
#include "tools/jars/linking.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

EMBED_FILE(syntax_class, "tests/classes/Syntax.class");

static void blames_the_side_that_fails(void **state) {
    (void)state;
    struct bytes sound = {(const uint8_t *)syntax_class, EMBED_SIZE(syntax_class)};
    struct class_file file;
    struct code code;
    assert_int_equal(class_parse(&file, sound), CLASS_OK);
    assert_int_equal(code_decode(&file, file.methods, &code), CLASS_OK);
    code.prologue = (struct bytes){(const uint8_t[]){OP_POP}, 1};
    assert_int_equal(code_assemble(&code, NULL), CLASS_OK);
    struct bytes broken = class_bytes(&file);

    // All in one container, as the versions of a multi-release jar are.
    struct spool spool = {0};
    spool_add(&spool, &(struct input_class){"", "", 0, sound}, file.name, sound);
    spool_add(&spool, &(struct input_class){"", "", 0, sound}, file.name, broken);
    spool_add(&spool, &(struct input_class){"", "", 0, broken}, file.name, broken);
    spool_seal(&spool);
    class_release(&file);
    char *library = libjvm_find(NULL);
    assert_non_null(library);
    struct problem problem;
    struct link_result *results = linking_check(&spool, library, &problem);
    assert_non_null(results);
    assert_int_equal(results[0].verdict, LINK_PASSED);
    assert_int_equal(results[1].verdict, LINK_FAILED_AFTER);
    assert_non_null(strstr(results[1].error, "VerifyError"));
    assert_non_null(strstr(results[1].error, "Syntax.<init>(Z)V @0"));
    assert_int_equal(results[2].verdict, LINK_FAILED_BEFORE);
    free(results);
    free(library);
    spool_free(&spool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(blames_the_side_that_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
