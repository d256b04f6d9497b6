/* A client's connection, and the request that is on it now.
 *
 * connection.c takes a request through its phases; request.c reads it, and reply.c answers it. */
#pragma once

#include "server/server.h"

#include <microhttpd.h>

typedef enum {
    HG_PHASE_IDLE, /* until a request's headers are all in */
    HG_PHASE_UPLOADING,
    HG_PHASE_WAITING,  /* suspended, while a job has the call */
    HG_PHASE_ANSWERED, /* resumed, with a reply to queue when the library next calls */
    HG_PHASE_SENDING,
    HG_PHASE_STREAMING,
    HG_PHASE_CLOSING,
} hg_phase;

enum { HG_REQUEST_ID_SIZE = 65 };

/* One request and its reply. What is logged is kept here, since a job may keep the call. */
typedef struct {
    double began; /* when its headers were all in, by hg_now() */
    hg_call *call;
    char *query;     /* as sent, in the call's arena */
    size_t declared; /* Content-Length; SIZE_MAX for a chunked body */
    size_t received;
    double last_heard;
    bool routed;
    bool client_left;
    bool counted;     /* among the budget's jobs, while a large body arrives */
    bool body_unread; /* so the connection must be drained before it closes */

    struct {
        bool on, ended;
        size_t sent; /* of the call's response body, which holds the lines */
        double last_line;
        double progress;
        const char *stage;
    } stream;

    char id[HG_REQUEST_ID_SIZE];
    char method[16];
    char path[256];
    char name[HG_NAME_SIZE];
    char job[HG_JOB_ID_SIZE];
    const struct hg_route *route;
    int status;
    size_t sent;
} hg_exchange;

typedef struct hg_connection {
    hg_waiter waiter; /* first, so that it leads back here */
    hg_server *server;
    struct MHD_Connection *handle;
    int socket;
    char client[INET6_ADDRSTRLEN];
    TAILQ_ENTRY(hg_connection) link;

    hg_phase phase;
    double since;
    bool suspended;
    hg_watch *watch;
    hg_exchange exchange;
} hg_connection;

hg_connection *hg_connection_new(hg_server *server, struct MHD_Connection *handle);
void hg_connection_free(hg_connection *connection);
void hg_connection_enter(hg_connection *connection, hg_phase phase);
void hg_connection_suspend(hg_connection *connection);
void hg_connection_resume(hg_connection *connection);
/* The library finds the socket shut, and ends the connection in its own time. */
void hg_connection_close(hg_connection *connection);
/* The call must have failed. */
void hg_connection_abort_upload(hg_connection *connection);
void hg_connection_tick(hg_connection *connection, double now);

/* The library's callbacks. */
void *hg_connection_on_target(void *unused, const char *target, struct MHD_Connection *handle);
enum MHD_Result hg_connection_on_request(void *unused, struct MHD_Connection *handle,
                                         const char *path, const char *method, const char *version,
                                         const char *data, size_t *size, void **context);
void hg_connection_on_completed(void *unused, struct MHD_Connection *handle, void **context,
                                enum MHD_RequestTerminationCode how);

/* request.c. Each of these may fail the call. */
void hg_request_read_target(hg_connection *connection, const char *target);
/* Also routes the call, if access allows. */
void hg_request_read_head(hg_connection *connection, const char *path, const char *method);
void hg_request_read_body(hg_connection *connection, const char *data, size_t size);
void hg_request_end_body(hg_connection *connection);
void hg_request_refuse_as_stopping(hg_call *call);

/* reply.c */
struct MHD_Response *hg_reply_for_no_memory(void);
/* Queues the call's response, or its stream. */
enum MHD_Result hg_reply_queue(hg_connection *connection);
/* Writes the call's failure straight to the socket: the library cannot reply during an upload. */
void hg_reply_interrupt(hg_connection *connection);
/* Adds a line to the stream, if there is news. */
void hg_reply_progress(hg_connection *connection, const hg_job_info *job);
