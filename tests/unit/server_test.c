// The connections that the agent's server keeps, and the command's reading of its replies.
#include "agent/control/server.h"
#include "tools/jvm/exchange.h"

#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    PATIENCE_SECONDS = 60,
    MORE_THAN_THE_SERVER_HOLDS = 40,
};

static int listener;
static _Atomic int closed;

static enum server_verdict echo(char *line, int connection, FILE *reply, void *context) {
    (void)connection;
    (void)context;
    fprintf(reply, "%s%c%c", line, '\0', CHANNEL_DONE);
    return SERVER_REPLY_AND_KEEP;
}

static void count_closing(int connection) {
    (void)connection;
    closed++;
}

static struct server *start(unsigned kept_seconds) {
    closed = 0;
    listener = channel_listen();
    struct server *server = server_start(
        listener, &(struct service){
                      .thread_name = "test", .answer = echo, .closing = count_closing, .kept_seconds = kept_seconds});
    assert_non_null(server);
    return server;
}

static void assert_answers(int connection) {
    struct reply reply = {0};
    assert_true(exchange_send(connection, "hello\n", strlen("hello\n")));
    assert_true(exchange_await(connection, -1, PATIENCE_SECONDS, &reply));
    assert_int_equal(reply.status, CHANNEL_DONE);
    assert_string_equal(reply.text, "hello");
    free(reply.text);
}

static void await_close(int connection) {
    char byte;
    assert_int_equal(poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, PATIENCE_SECONDS * 1000 / 2), 1);
    assert_int_equal(recv(connection, &byte, 1, 0), 0);
}

static void a_kept_connection_lapses_in_silence(void **state) {
    (void)state;
    struct server *server = start(1);
    int connection = channel_connect(getpid(), getpid());
    assert_answers(connection);
    await_close(connection);
    assert_int_equal(closed, 1);
    server_stop(server);
    close(connection);
    close(listener);
}

static void a_kept_connection_outlasts_idle_ones(void **state) {
    (void)state;
    struct server *server = start(PATIENCE_SECONDS);
    int kept = channel_connect(getpid(), getpid());
    assert_answers(kept);
    int idle[MORE_THAN_THE_SERVER_HOLDS];
    for (size_t i = 0; i < MORE_THAN_THE_SERVER_HOLDS; i++)
        idle[i] = channel_connect(getpid(), getpid());
    await_close(idle[0]);
    for (size_t sent = 0; sent <= CHANNEL_MAX_REQUEST; sent += strlen("hello\n"))
        assert_answers(kept);
    server_stop(server);
    for (size_t i = 0; i < MORE_THAN_THE_SERVER_HOLDS; i++)
        close(idle[i]);
    close(kept);
    close(listener);
}

static void a_reply_is_whole_only_with_its_status(void **state) {
    (void)state;
    static const char whole[] = {'n', 'o', '\0', CHANNEL_EXITING};
    for (size_t cut = 0; cut < sizeof whole; cut++) {
        for (int dies = 0; dies < 2; dies++) {
            int ends[2];
            struct reply reply = {0};
            assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
            assert_int_equal(write(ends[0], whole, cut), cut);
            assert_false(exchange_receive(ends[1], &reply));
            assert_int_equal(errno, EAGAIN);
            if (!dies)
                assert_int_equal(write(ends[0], whole + cut, sizeof whole - cut), sizeof whole - cut);
            close(ends[0]);
            assert_true(exchange_receive(ends[1], &reply));
            assert_int_equal(reply.status, dies ? 0 : CHANNEL_EXITING);
            assert_int_equal(reply.size, dies ? cut : strlen("no"));
            free(reply.text);
            close(ends[1]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_connection_lapses_in_silence),
        cmocka_unit_test(a_kept_connection_outlasts_idle_ones),
        cmocka_unit_test(a_reply_is_whole_only_with_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
