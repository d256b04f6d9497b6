/* libmicrohttpd, run from the libuv loop through its epoll descriptor. */
#pragma once

#include "core/base/error.h"
#include "server/http/listener.h"
#include "server/http/watch.h"

typedef struct {
    struct hg_server *server;
    struct MHD_Daemon *daemon;
    struct MHD_Response *no_memory; /* made in advance, for when no other reply can be */
    int listener;
    char *certificate, *key;

    uv_poll_t poll;
    uv_check_t check;
    uv_idle_t idle;
    bool run_again;

    TAILQ_HEAD(, hg_connection) connections; /* oldest first */
    size_t n_connections, max_connections;
    size_t n_busy; /* from a request's headers until its reply has left */
    hg_drains drains;
    uint64_t next_request_id;
} hg_http;

/* Logs why it cannot. */
bool hg_http_start(hg_http *http, struct hg_server *server, int listener);
/* No job may be active, since the library aborts if a connection is still suspended. */
void hg_http_stop(hg_http *http);

/* Has the library run before the loop next sleeps. */
void hg_http_wake(hg_http *http);
/* Enforces deadlines and writes progress. Call it a few times a second. */
void hg_http_tick(hg_http *http);
void hg_http_abort_uploads(hg_http *http, hg_code code, const char *detail);
