// Paths through made-up heaps.
#include "runtime/survival/root_paths.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// The first objects are the classes.
enum {
    HOLDER = 1,
    NODE,
    ITEM,
    WEAK,
    CLASSES = WEAK
};

static struct heap_graph graph;
static char *text;

static const char *name_type(void *context, uint32_t type) {
    (void)context;
    static const char *const names[] = {"?", "Holder", "Node", "It\nem", "Weak"};
    return names[type <= CLASSES ? type : 0];
}

static const char *name_field(void *context, uint32_t type, uint32_t field) {
    (void)context;
    static const char *const names[][2] = {{"?", "?"},
                                           {"Holder.ALL", "Holder.OTHER"},
                                           {"Node.next", "Node.item"},
                                           {"Item.node", "Item.other"},
                                           {"Weak.referent", "Weak.queue"}};
    return names[type <= CLASSES ? type : 0][field];
}

static const char *name_method(void *context, uint32_t method) {
    (void)context;
    (void)method;
    return "Main.run";
}

static bool is_weak(void *context, uint32_t type, uint32_t field) {
    (void)context;
    return type == WEAK && field == 0;
}

static int set_up(void **state) {
    (void)state;
    for (int i = 0; i < CLASSES; i++)
        heap_graph_add_object(&graph, 0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    heap_graph_free(&graph);
    free(text);
    text = NULL;
    return 0;
}

static void join(uint32_t holder, uint32_t target, enum link_kind kind, bool second) {
    assert_true(heap_graph_add_link(&graph, holder, target, (struct heap_link){kind & 15, second}));
}

static uint32_t hang(uint32_t holder, uint32_t type, enum link_kind kind, bool second) {
    uint32_t object = heap_graph_add_object(&graph, type);
    join(holder, object, kind, second);
    return object;
}

static const char *path_to(uint32_t object) {
    static const struct heap_namer namer = {name_type, name_field, name_method, is_weak, NULL};
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_true(heap_graph_find_paths(&graph, is_weak, NULL));
    assert_true(root_paths_write(out, &graph, &namer, &(struct path_end){object, 2400, 100}, 1));
    fclose(out);
    return text;
}

static void a_long_chain_is_one_step(void **state) {
    (void)state;
    uint32_t node = hang(HOLDER, NODE, LINK_STATIC_FIELD, false);
    for (int i = 0; i < 200000; i++)
        node = hang(node, NODE, LINK_FIELD, false);
    assert_string_equal(path_to(hang(node, ITEM, LINK_FIELD, true)),
                        "\n100%: about 2,400 bytes in 100 objects of type It\\u000aem, held by\n"
                        "    static field Holder.ALL\n"
                        "    -> field Node.next, in a chain of up to 200,000\n"
                        "    -> field Node.item\n");
}

static void a_chain_of_two_classes_is_folded(void **state) {
    (void)state;
    uint32_t item = hang(HOLDER, ITEM, LINK_STATIC_FIELD, false);
    for (int i = 0; i < 1000; i++)
        item = hang(hang(item, NODE, LINK_FIELD, false), ITEM, LINK_FIELD, true);
    assert_in_range(strlen(path_to(item)), 100, 400);
    assert_non_null(strstr(text, "Item.node (the path comes round"));
}

static void a_lasting_strong_path_beats_shorter_ones(void **state) {
    (void)state;
    uint32_t item = hang(0, ITEM, LINK_LOCAL_VARIABLE, false);
    join(hang(HOLDER, WEAK, LINK_STATIC_FIELD, true), item, LINK_FIELD, false);
    join(hang(hang(HOLDER, NODE, LINK_STATIC_FIELD, false), NODE, LINK_FIELD, false), item, LINK_FIELD, true);
    assert_non_null(strstr(path_to(item), "static field Holder.ALL"));
}

static void a_weak_path_is_marked(void **state) {
    (void)state;
    uint32_t item = hang(hang(0, WEAK, LINK_LOCAL_VARIABLE, false), ITEM, LINK_FIELD, false);
    assert_non_null(strstr(path_to(item), "a local variable of Main.run\n    -> field Weak.referent (a soft, weak"));
}

static void an_object_with_no_path_is_left_out(void **state) {
    (void)state;
    assert_string_equal(path_to(heap_graph_add_object(&graph, ITEM)), "");
}

static void every_object_of_a_random_heap_has_a_short_path(void **state) {
    (void)state;
    for (long seed = 0; seed < 100; seed++) {
        srand48(seed);
        uint32_t last = hang(HOLDER, NODE, LINK_STATIC_FIELD, false);
        for (int i = 0; i < 500; i++) {
            last = hang(last, HOLDER + (uint32_t)lrand48() % CLASSES, LINK_FIELD + lrand48() % 2, lrand48() % 2);
            join(last, 1 + (uint32_t)lrand48() % last, LINK_FIELD, lrand48() % 2);
        }
        assert_in_range(strlen(path_to(last)), 50, 5000);
        tear_down(NULL);
        set_up(NULL);
    }
}

static void an_array_has_one_link_to_each_object(void **state) {
    (void)state;
    uint32_t array = hang(HOLDER, NODE, LINK_STATIC_FIELD, false), item = hang(array, ITEM, LINK_ELEMENT, false);
    size_t edges = graph.edge_count;
    for (int i = 0; i < 1000; i++)
        join(array, item, LINK_ELEMENT, false);
    assert_int_equal(graph.edge_count, edges);
    assert_non_null(strstr(path_to(item), "an element of Node"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_long_chain_is_one_step),
        TEST(a_chain_of_two_classes_is_folded),
        TEST(a_lasting_strong_path_beats_shorter_ones),
        TEST(a_weak_path_is_marked),
        TEST(an_array_has_one_link_to_each_object),
        TEST(an_object_with_no_path_is_left_out),
        TEST(every_object_of_a_random_heap_has_a_short_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
