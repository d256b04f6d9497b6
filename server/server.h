/* The running daemon. Its parts all live on one thread, the loop. */
#pragma once

#include "server/http/access.h"
#include "server/http/http.h"
#include "server/jobs.h"
#include "server/metrics.h"
#include "server/store/follower.h"
#include "server/store/store.h"

typedef enum {
    HG_SERVING,
    HG_LEAVING,    /* after a signal: /readyz is off, and all else goes on */
    HG_DRAINING,   /* after the delay: work that has begun may finish, and predictions go on */
    HG_CANCELLING, /* after the grace period: only replies are left to send */
} hg_server_state;

typedef struct hg_server {
    hg_host host; /* first, so that it leads back here */
    const hg_settings *settings;
    hg_server_state state;
    double state_began;
    double started; /* seconds since 1970 */

    hg_budget budget;
    hg_budget reserve; /* for probes, small predictions and deletes, once `budget` is spent */
    hg_service service;
    hg_store store;
    hg_follower follower;
    hg_access access;
    hg_scheduler scheduler;
    hg_jobs jobs;
    hg_http http;
    hg_metrics metrics;

    uv_loop_t loop;
    uv_timer_t tick;
    uv_signal_t signals[2];
    double last_upload; /* by hg_now(): when a large one ended */
    double trimmed;     /* the latest work whose memory has been given back */
} hg_server;

/* Serves until a signal. Returns the exit status, having logged why if it is not 0. */
int hg_serve(const hg_settings *settings);
