#include "agent/control/port.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int port_listen(uint16_t port, struct problem *problem) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int on = 1;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    problem_set(problem, "cannot listen on port %u (option 'port'): %s", port, strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool answer(char *line, FILE *reply, void *reports) {
    const char *request = name_list_trim(line);
    if (strcasecmp(request, "DUMP") != 0)
        return strcasecmp(request, "BYE") == 0;
    struct text_style style = reports_style(reports);
    // As aprof's client does.
    style.threshold = TEXT_DEFAULT_STYLE.threshold;
    style.level = TEXT_DEFAULT_STYLE.level;
    struct snapshot *total = reports_snapshot(reports);
    if (!total || !text_write_dump(reply, total, &style))
        fputs("jtally: out of memory\n", reply);
    snapshot_free(total);
    return true;
}

struct server *port_serve(int listener, struct reports *reports) {
    return server_start(listener,
                        &(struct service){.thread_name = "jtally-port", .answer = answer, .context = reports});
}
