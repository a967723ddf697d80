#include "runtime/options/options_parse.h"
#include "runtime/options/rules.h"
#include "runtime/options/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/jtally-options-XXXXXX";
static char typed_file[64];
static struct options *options;

static const struct options *parse(const char *text) {
    struct problem problem;
    options_free(options);
    if (!(options = options_parse(text, folder, &problem)))
        fail_msg("%s: %s", text, problem.text);
    return options;
}

static void assert_refused(const char *text, const char *message) {
    struct problem problem;
    if (options_parse(text, folder, &problem))
        fail_msg("%s was accepted", text);
    if (!strstr(problem.text, message))
        fail_msg("%s: no '%s' in: %s", text, message, problem.text);
}

static void assert_alike(const char *first, const char *second) {
    char *expected = options_describe(parse(first));
    char *actual = options_describe(parse(second));
    assert_string_equal(expected, actual);
    free(expected);
    free(actual);
}

// As the file `f` of the options' directory.
static void save_bytes(const char *bytes, size_t size) {
    FILE *file = fopen(typed_file, "w");
    assert_non_null(file);
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void save(const char *text) {
    save_bytes(text, strlen(text));
}

static void reads_each_spelling(void **state) {
    (void)state;
    assert_false(parse(NULL)->lines);
    assert_true(parse("+lines")->lines);
    const char *const on[] = {"lines+",    " + LINES ", "Lines = TRUE", "-lines:+lines",
                              "::+lines:", "+lines,",   "+size,lines+"};
    for (size_t i = 0; i < sizeof on / sizeof *on; i++)
        assert_alike("+lines", on[i]);
    const char *const off[] = {"size-", "size=false", "size=no", "size=", "file=aprof.txt,-size"};
    for (size_t i = 0; i < sizeof off / sizeof *off; i++)
        assert_alike("-size", off[i]);
}

static void reads_values(void **state) {
    (void)state;
    assert_int_equal(parse("")->interval_ns, 60000000000);
    assert_int_equal(parse("time=1500")->interval_ns, 1500000000);
    assert_int_equal(parse("interval=0.5h")->interval_ns, 1800000000000);
    assert_int_equal(parse("time=-1")->interval_ns, 0);
    assert_int_equal(parse("timeline=50us")->timeline_ns, 50000);
    assert_int_equal(parse("stacks=512k")->stacks_bytes, 524288);
    assert_true(parse("threshold=1.0E-4")->threshold == 0.0001);
    assert_true(parse("level=-1")->level == -1);
}

static void tells_lists_from_items(void **state) {
    (void)state;
    assert_alike("time=500ms:file=b.txt", "interval=500ms,file=b.txt");
    assert_alike("histogram=4,16:+lines:file=x", "histogram=4, 16,+lines, file = x");
    assert_int_equal(parse("histogram=4,16")->histogram.count, 2);
    assert_int_equal(parse("exclude=a,b:exclude=c")->exclude.count, 1);
    assert_int_equal(parse("exclude=a,size,b+")->exclude.count, 3);
    assert_string_equal(parse("file=a,b.txt")->file, "a,b.txt");
    assert_string_equal(parse("include=(?:a|b){1,2}[(:,]\\(,c:+lines")->include.items[0], "(?:a|b){1,2}[(:,]\\(");
    assert_int_equal(options->include.count, 2);
    assert_true(options->lines);
}

static void reads_back_its_own_description(void **state) {
    (void)state;
    const char *text = "time=2s:timeline=10us:stacks=1m:threshold=0.3:track=A.b,C.*:-callers:port=5";
    char *described = options_describe(parse(text));
    assert_non_null(strstr(described, ":time=2s:"));
    assert_alike(text, described);
    free(described);
}

static void refuses_with_the_cause(void **state) {
    (void)state;
    assert_refused("file=a,intreval=1s", "unknown option 'intreval'; the nearest is 'interval'");
    assert_refused("=1", "unknown option ''");
    assert_refused("verbose", "write +verbose or -verbose");
    assert_refused("file=a,verbose", "write +verbose or -verbose");
    assert_refused("+file", "needs a value");
    const char *const bad[] = {"size=yes",      "time=",          "time=1x",       "time=1us",
                               "time=9999999h", "timeline=1us",   "threshold=nan", "threshold=0,5",
                               "threshold=101", "port=65536",     "filecount=1.5", "level=99999999999999999999",
                               "stacks=2g",     "histogram=4,-5", "track=Foo",     "signature=Foo.",
                               "include=(",     "library=*"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_refused(bad[i], "bad value");
}

static void anchors_patterns(void **state) {
    (void)state;
    static const struct {
        const char *options, *rewritten, *left;
    } cases[] = {
        {"include=com\\.acme\\..*", "com.acme.a.B", "org.com.acme.B"},
        {"include=^com\\.acme", "com.acme.B", "org.com.acme.B"},
        {"include=acme", "com.acme.B", "com.other.B"},
        {"include=Main$Inner", "a.Main$Inner", "a.Main"},
        {"include=Test$", "a.MyTest", "a.TestData"},
        {"include=.*Test", "a.MyTest", "a.TestData"},
        {"include=.*\\.internal\\.", "a.internal.B", "a.internals.B"},
        {"include=a\\..*|b\\..*", "b.C", "ab.C"},
        {"exclude=Foo", "FooBar", "Foo"},
        {"exclude=Foo", "a.Foo", "Foo"},
        {"exclude=a.Foo", "a.Foo$1", "a.Foo"},
        {"exclude=a.Foo$1,a.Bar$", "a.Bar", "a.Bar$"},
        {"exclude=com.acme", "com.acmes.B", "com.acme.a.B"},
        {"exclude=com.acme.*", "org.com.acme.B", "com.acme.B"},
        {"include=^a:exclude=a.B", "a.C", "a.B"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!rules_rewrites(parse(cases[i].options), cases[i].rewritten) || rules_rewrites(options, cases[i].left))
            fail_msg("%s", cases[i].options);
    }
    assert_false(rules_is_library(options, "a.C"));
    assert_true(rules_is_library(parse("library=x,jackson"), "com.fasterxml.jackson.A"));
}

static void aggregates_names(void **state) {
    (void)state;
    static const char *const names[][2] = {
        {"jdk.proxy2.$Proxy17", "jdk.proxy.$Proxy"},
        {"jdk.internal.reflect.GeneratedMethodAccessor3", "jdk.internal.reflect.GeneratedMethodAccessor"},
        {"a.Gen12$In3", "a.Gen$In3"},
        {"b.a.Gen12", "b.a.Gen12"},
    };
    parse("aggregate=a.Gen");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s", names[i][0]);
        rules_aggregate(options, name);
        assert_string_equal(name, names[i][1]);
    }
}

static void reads_a_config_file(void **state) {
    (void)state;
    save("\xef\xbb\xbf  # note\r\n\r\n FILE = x.txt : +lines \rlevel=5\nconfig.file=other");
    assert_string_equal(parse("config.file=f:level=7")->file, "x.txt");
    assert_true(options->lines);
    assert_int_equal(options->level, 7);
    assert_int_equal(options->notes.count, 0);
    assert_int_equal(parse("config.file=missing")->notes.count, 1);
    save("+lines\r\n\r\ninclude=(\r\n");
    assert_refused("config.file=f", "/f:3: bad value");
    save_bytes("\xff\xfe+\0l\0", 6);
    assert_refused("config.file=f", "UTF-16");
    assert_refused("config.file=/dev/zero", "larger than the limit");
    assert_refused("config.file=.", "Is a directory");
}

static void reads_a_track_file(void **state) {
    (void)state;
    assert_false(rules_tracks_any(parse("")));
    assert_true(rules_shows_signature(options, "java.lang.String", "<init>"));
    save("A \r\n\tone \r\n\r\n  a.B\r\n  *\r\nA\r\n # no\r\n two");
    assert_true(rules_tracks_any(parse("track.file=f:track=C.<init>")));
    assert_true(rules_tracks(options, "A", "one") && rules_tracks(options, "A", "two"));
    assert_true(rules_tracks(options, "a.B", "any") && rules_tracks(options, "C", "<init>"));
    assert_false(rules_tracks(options, "A", "three") || rules_tracks(options, "B", "one"));
    save("# note\n\tmethod\n");
    assert_refused("track.file=f", "/f:2: method 'method' comes before any class");
}

static void reads_a_histogram_file(void **state) {
    (void)state;
    const int32_t *bounds;
    assert_int_equal(rules_histogram(parse(""), "int[]", &bounds), 0);
    assert_int_equal(rules_histogram(parse("histogram=9,1,9"), "int[]", &bounds), 3);
    save("char[]=1\nchar[] = 8, 2 ,8,\nbyte[]=\n5\n");
    assert_int_equal(rules_histogram(parse("histogram=1,2,3:histogram.file=f"), "char[]", &bounds), 2);
    assert_memory_equal(bounds, ((int32_t[]){2, 8}), 2 * sizeof(int32_t));
    assert_int_equal(rules_histogram(options, "byte[]", &bounds), 0);
    assert_int_equal(rules_histogram(options, "int[]", &bounds), 1);
    save("\nchar[]=1;2\n");
    assert_refused("histogram.file=f", "/f:2: expected array lengths");
    save("char=1\n");
    assert_refused("histogram.file=f", "/f:1: expected an array type");
}

static void fills_buckets_as_aprof_does(void **state) {
    (void)state;
    const int32_t bounds[] = {4, 16, 64};
    const int32_t lengths[] = {0, 3, 4, 5, 16, 17, 64, 65};
    const size_t buckets[] = {0, 0, 1, 1, 1, 2, 2, 3};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        assert_int_equal(rules_bucket(bounds, 3, lengths[i]), buckets[i]);
        assert_int_equal(rules_bucket(bounds, 1, lengths[i]), lengths[i] >= 4);
    }
}

static void accepts_or_explains_any_text(void **state) {
    (void)state;
    static const char *const pieces[] = {"include", "histogram", "lines", "time", "track", "=",  "=",  ",", ":", "+",
                                         "-",       " ",         "(",     ")",    "[",     "\\", ".*", "4", "$"};
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[128] = "";
        char *end = text;
        for (int count = rand_r(&seed) % 10; count > 0; count--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % (sizeof pieces / sizeof *pieces)]);
        struct problem problem = {""};
        struct options *parsed = options_parse(text, folder, &problem);
        assert_true(parsed ? !*problem.text : strstr(problem.text, "option") != NULL);
        options_free(parsed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_spelling),
        cmocka_unit_test(reads_values),
        cmocka_unit_test(tells_lists_from_items),
        cmocka_unit_test(reads_back_its_own_description),
        cmocka_unit_test(refuses_with_the_cause),
        cmocka_unit_test(anchors_patterns),
        cmocka_unit_test(aggregates_names),
        cmocka_unit_test(reads_a_config_file),
        cmocka_unit_test(reads_a_track_file),
        cmocka_unit_test(reads_a_histogram_file),
        cmocka_unit_test(fills_buckets_as_aprof_does),
        cmocka_unit_test(accepts_or_explains_any_text),
    };
    if (!mkdtemp(folder))
        return 1;
    snprintf(typed_file, sizeof typed_file, "%s/f", folder);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    options_free(options);
    unlink(typed_file);
    rmdir(folder);
    return failed;
}
