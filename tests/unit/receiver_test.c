// What a container can and cannot make the receiver of its reports write.
#include "runtime/base/channel.h"
#include "tools/container/receiver.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void only_placeholders_may_differ(void **state) {
    (void)state;
    assert_true(receiver_path_fits("/a/r-%p-###.txt", "/a/r-17-004.txt"));
    assert_true(receiver_path_fits("/a#/%t/100%%%x", "/a#/2026-12-25_10-37-56/100%%x"));
    static const char *const strays[] = {"/a/../r.txt", "/a//r.txt", "/a/1/r.txt/x", "/a/1/r.tx", "/a/1/../r.txt", ""};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        assert_false(receiver_path_fits("/a/%p/r.txt", strays[i]));
        assert_false(receiver_path_fits("/a/##/r.txt", strays[i]));
        assert_false(receiver_path_fits("/a/%t/r.txt", strays[i]));
    }
}

// Serves these bytes, and returns the answer, or -1 for none.
static int32_t serve(const char *pattern, const void *bytes, size_t size) {
    int ends[2];
    struct name_list patterns = {0};
    assert_true(name_list_add(&patterns, pattern));
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[0], bytes, size), size);
    shutdown(ends[0], SHUT_WR);
    receiver_serve(ends[1], &patterns);
    int32_t answer = -1;
    recv(ends[0], &answer, sizeof answer, MSG_DONTWAIT);
    close(ends[0]);
    close(ends[1]);
    name_list_clear(&patterns);
    return answer;
}

static void damaged_parcels_write_no_other_file(void **state) {
    (void)state;
    char folder[] = "/tmp/jtally-receiver.XXXXXX";
    char path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/report", folder);
    struct {
        struct channel_parcel parcel;
        char text[8];
    } sound = {{.size = 8, .action = CHANNEL_REPLACE}, "report\n"}, damaged;
    snprintf(sound.parcel.path, sizeof sound.parcel.path, "%s", path);

    assert_int_equal(serve(path, &sound, sizeof sound - 1), -1);
    assert_int_equal(serve("/elsewhere", &sound, sizeof sound), EPERM);
    assert_int_equal(access(path, F_OK), -1);
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        damaged = sound;
        ((char *)&damaged)[rand_r(&seed) % 64] = (char)rand_r(&seed);
        serve(path, &damaged, sizeof damaged);
    }
    struct stat status;
    assert_int_equal(serve(path, &sound, sizeof sound), 0);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_size, 8);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_placeholders_may_differ),
        cmocka_unit_test(damaged_parcels_write_no_other_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
