// jtally dump.
#include "runtime/base/channel.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/remote.h"
#include "tools/text/reader.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define CONNECT_SECONDS 10
#define PATIENCE_SECONDS 60
#define PORT_REQUEST "DUMP\r\n"

static int connect_to_port(const char *host, const char *port, struct problem *problem) {
    struct addrinfo *addresses;
    // The agent listens on this address, and a minimal system has no /etc/hosts to name it.
    const char *node = strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    int error = getaddrinfo(node, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        cli_fail("cannot find host '%s': %s", host, gai_strerror(error));
    int connection = -1;
    for (const struct addrinfo *address = addresses; address && connection < 0; address = address->ai_next) {
        connection = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS},
                   sizeof(struct timeval));
        if (connect(connection, address->ai_addr, address->ai_addrlen) != 0) {
            problem_set(problem, "cannot connect to port %s of %s: %s", port, host,
                        strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
            close(connection);
            connection = -1;
        }
    }
    freeaddrinfo(addresses);
    return connection;
}

// aprof's protocol marks no end, so only the sums show that a JVM died while it answered.
static void check_whole(const char *dump, const char *address) {
    struct problem problem;
    char *copy = strdup(dump);
    cli_need_memory(copy != NULL);
    struct snapshot *snapshot = text_reader_parse(copy, &problem);
    if (!snapshot)
        cli_fail("the answer of %s: %s", address, problem.text);
    snapshot_free(snapshot);
    free(copy);
}

// Anything may be listening on a port, so what it says is checked and reaches the terminal as text only.
static void print_from_port(int connection, const char *address, const char *path) {
    struct reply reply;
    if (!exchange(connection, PORT_REQUEST, strlen(PORT_REQUEST), PATIENCE_SECONDS, &reply))
        cli_fail("%s did not answer: %s", address, exchange_failure(errno));
    if (strlen(reply.text) != reply.size || !strstr(reply.text, "\nDUMP allocation dump for "))
        cli_fail("what listens on %s is not a jtally agent", address);
    check_whole(reply.text, address);
    FILE *out = cli_open_output(path);
    for (char *line = reply.text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        size_t tabs = fwrite(line, 1, strspn(line, "\t"), out);
        spell_name(out, line + tabs, "");
        fputc('\n', out);
    }
    cli_close_output();
    free(reply.text);
}

static bool is_port(const char *text) {
    uint64_t number;
    return units_parse_count(text, &number) && number >= 1 && number <= UINT16_MAX;
}

// `not_a_jvm` says why a bare number was not taken as a process id.
static void dump_port(const char *address, const char *not_a_jvm, const char *path) {
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    if (!is_port(port))
        cli_fail("'%s' is not a port number", port);
    size_t brackets = colon && *address == '[' && colon[-1] == ']';
    char *host = colon && colon != address ? strndup(address + brackets, (size_t)(colon - address) - 2 * brackets)
                                           : strdup("localhost");
    cli_need_memory(host != NULL);
    struct problem problem;
    int connection = connect_to_port(host, port, &problem);
    if (connection < 0)
        cli_fail("%s%s%s", not_a_jvm, *not_a_jvm ? "; and " : "", problem.text);
    print_from_port(connection, address, path);
    free(host);
}

// A number that can be either is a process id if that process is a JVM. A thread's id is neither.
static bool names_jvm(const char *number, struct problem *problem) {
    struct target target;
    if (!process_find(process_parse_id(number), &target, problem))
        return false;
    return process_is_hotspot(target.pid) ||
           problem_set(problem, "process %d (%s) is not a JVM", target.pid, target.name);
}

int dump_main(int argc, char **argv) {
    const char *path = NULL;
    const char *json = NULL;
    const struct cli_flag flags[] = {
        {"json", 0, NULL, "the whole profile, for `jtally report` and the rest (PID only)", &json},
        {"output", 'o', "FILE", "write here instead of standard output", &path},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "dump PID|[HOST:]PORT [FLAGS]",
        .description =
            "Prints the totals so far, without disturbing LAST. A bare number is the JVM with that process id\n"
            "if there is one, and otherwise a port of localhost that an agent serves with port=.",
        .flags = flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *source = cli_parse(argc, argv, &usage).items[0];
    struct problem not_a_jvm = {""};
    if (json || (!strchr(source, ':') && (!is_port(source) || names_jvm(source, &not_a_jvm)))) {
        struct target target = remote_find(source);
        remote_print(&target, json ? CHANNEL_PROFILE "\n" : CHANNEL_DUMP "\n", path);
    } else {
        dump_port(source, not_a_jvm.text, path);
    }
    return CLI_OK;
}
