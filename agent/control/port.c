#include "agent/control/port.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define METRICS_PATH "/metrics"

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

static bool render_metrics(struct reports *reports, char **text, size_t *size) {
    struct snapshot *total = reports_snapshot(reports);
    FILE *out = total ? open_memstream(text, size) : NULL;
    bool rendered = out && reports_write_metrics(reports, out, total);
    snapshot_free(total);
    return out && fclose(out) == 0 && rendered;
}

// The request line is all that matters, and the connection ends with the answer.
static void answer_http(const char *request, FILE *reply, struct reports *reports) {
    char *text = NULL;
    size_t size = 0;
    const char *status = "200 OK";
    const char *target = strchr(request, ' ') + 1;
    bool is_head = strncmp(request, "HEAD ", strlen("HEAD ")) == 0;
    if (!is_head && strncmp(request, "GET ", strlen("GET ")) != 0)
        status = "405 Method Not Allowed";
    else if (strncmp(target, METRICS_PATH, strlen(METRICS_PATH)) != 0 || !strchr(" ?", target[strlen(METRICS_PATH)]))
        status = "404 Not Found";
    else if (!render_metrics(reports, &text, &size))
        status = "503 Service Unavailable";
    size = *status == '2' ? size : 0;
    fprintf(reply,
            "HTTP/1.0 %s\r\nAllow: GET, HEAD\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
            "Content-Length: %zu\r\n\r\n%s",
            status, size, size && !is_head ? text : "");
    free(text);
}

static enum server_verdict answer(char *line, int connection, FILE *reply, void *reports) {
    (void)connection;
    const char *request = name_list_trim(line);
    if (strncmp(request, "GET /", strlen("GET /")) == 0 || strstr(request, " HTTP/")) {
        answer_http(request, reply, reports);
        return SERVER_REPLY_AND_CLOSE;
    }
    if (strcasecmp(request, "DUMP") != 0)
        return strcasecmp(request, "BYE") == 0 ? SERVER_REPLY_AND_CLOSE : SERVER_IGNORE;
    struct text_style style = reports_style(reports);
    // As aprof's client does.
    style.threshold = TEXT_DEFAULT_STYLE.threshold;
    style.level = TEXT_DEFAULT_STYLE.level;
    struct snapshot *total = reports_snapshot(reports);
    if (!total || !text_write_dump(reply, total, &style))
        fputs("jtally: out of memory\n", reply);
    snapshot_free(total);
    return SERVER_REPLY_AND_CLOSE;
}

struct server *port_serve(int listener, struct reports *reports) {
    return server_start(listener,
                        &(struct service){.thread_name = "jtally-port", .answer = answer, .context = reports});
}
