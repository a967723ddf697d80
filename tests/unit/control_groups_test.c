// Mock trees of /proc and /sys/fs/cgroup, as Linux shows them to a reader in each kind of namespace.
#include "runtime/base/control_groups.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define V2(root) "30 20 0:26 " root " /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1(root, names) "31 20 0:27 " root " /cg/" names " rw - cgroup cgroup rw," names "\n"

enum {
    JVM = 77,
    OTHER = 7
};

static char scratch[PATH_MAX];

static int set_up(void **state) {
    (void)state;
    strcpy(scratch, "/tmp/jtally-groups-XXXXXX");
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    (void)state;
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

// Each group uses 100 bytes, so that its limit tells which was read.
static void group(const char *folder, const char *limit, int member) {
    char members[32];
    (void)snprintf(members, sizeof members, "1\n%d\n", member);
    put(folder, "cgroup.procs", members);
    bool first_version = strstr(folder, "memory") != NULL;
    put(folder, first_version ? "memory.limit_in_bytes" : "memory.max", limit);
    put(folder, first_version ? "memory.usage_in_bytes" : "memory.current", "100\n");
}

static void views(const char *groups, const char *jvm_mounts, const char *own_mounts) {
    put("jvm", "cgroup", groups);
    put("jvm", "mountinfo", jvm_mounts);
    put("self", "mountinfo", own_mounts);
}

static uint64_t left(enum group_resource resource) {
    return allowance_left(control_groups_tightest("jvm", "self", JVM, resource));
}

static void a_sidecar_reads_the_jvms_group_and_not_its_own(void **state) {
    (void)state;
    views("0::/../app\n", V2("/../app"), V2("/"));
    group("jvm/root/cg", "900\n", JVM);
    group("self/root/cg", "101\n", OTHER);
    assert_int_equal(left(GROUP_MEMORY), 800);
    put("jvm", "mountinfo", "");
    assert_int_equal(left(GROUP_MEMORY), NO_FIGURE);
}

static void so_does_one_under_version_1(void **state) {
    (void)state;
    views("5:pids:/pod/app\n4:cpu,memory:/pod/app\n0::/\n", V1("/pod/app", "pids") V1("/pod/app", "cpu,memory"),
          V1("/pod/ap", "cpu,memory"));
    group("jvm/root/cg/cpu,memory", "900\n", JVM);
    group("self/root/cg/cpu,memory", "101\n", OTHER);
    assert_int_equal(left(GROUP_MEMORY), 800);
    put("jvm/root/cg/cpu,memory", "memory.stat", "hierarchical_memory_limit 500\ntotal_inactive_file 30\n");
    assert_int_equal(left(GROUP_MEMORY), 430);
    group("jvm/root/cg/pids", "max\n", JVM);
    put("jvm/root/cg/pids", "pids.max", "50\n");
    put("jvm/root/cg/pids", "pids.current", "45\n");
    assert_int_equal(left(GROUP_THREADS), 5);
}

static void the_host_sees_the_ancestors_too(void **state) {
    (void)state;
    views("0::/pod/app\n", V2("/pod/app"), V2("/"));
    group("jvm/root/cg", "900\n", JVM);
    group("self/root/cg/pod/app", "900\n", JVM);
    group("self/root/cg/pod", "300\n", OTHER);
    group("self/root", "101\n", OTHER);
    assert_int_equal(left(GROUP_MEMORY), 200);
    put("self/root/cg/pod/app", "memory.high", "50\n");
    assert_int_equal(left(GROUP_MEMORY), 0);
}

static void a_mount_above_the_namespace_is_searched(void **state) {
    (void)state;
    views("0::/../app\n", "", V2("/../.."));
    group("self/root/cg/pod1/app", "101\n", OTHER);
    group("self/root/cg/pod2/app", "900\n", JVM);
    group("self/root/cg/pod2", "max\n", OTHER);
    assert_int_equal(left(GROUP_MEMORY), 800);
}

static void escaped_names_and_damaged_lines_are_read(void **state) {
    (void)state;
    views("junk\n\n0::/a\\x2db c/job\n", "\n1 2\n1 2 3 4 5 - \n" V2("/a\\134x2db\\040c"), "1 2 3 / /cg rw - cgroup2");
    group("jvm/root/cg/job", "900\n", JVM);
    assert_int_equal(left(GROUP_MEMORY), 800);
}

static void no_damage_to_a_mount_leads_to_another_group(void **state) {
    (void)state;
    group("jvm/root/cg", "900\n", JVM);
    group("self/root/cg", "101\n", OTHER);
    srand48(1);
    for (int round = 0; round < 1000; round++) {
        char texts[][96] = {"0::/../app\n", V2("/../app"), V2("/")};
        for (int i = 0; i < 2; i++) {
            char *text = texts[lrand48() % 3];
            text[(size_t)lrand48() % (strlen(text) + 1)] = "/. -\\:,0\n"[lrand48() % 10];
        }
        views(texts[0], texts[1], texts[2]);
        uint64_t found = left(GROUP_MEMORY);
        assert_true(found == 800 || found == NO_FIGURE);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_sidecar_reads_the_jvms_group_and_not_its_own),
        TEST(so_does_one_under_version_1),
        TEST(the_host_sees_the_ancestors_too),
        TEST(a_mount_above_the_namespace_is_searched),
        TEST(escaped_names_and_damaged_lines_are_read),
        TEST(no_damage_to_a_mount_leads_to_another_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
