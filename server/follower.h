/* Keeps a read-only daemon up with the one that writes its directory. It polls, since network file
 * systems and mounted volumes send no notice of changes. */
#pragma once

#include "server/store.h"

#include <uv.h>

typedef struct {
    hg_store *store;
    hg_registry *registry;
    uv_timer_t timer;
    uv_work_t request;
    hg_task task;
    hg_ctx ctx;
    bool loaded;        /* by the poll that has just run */
    double last_loaded; /* by hg_now() */
    bool failing, stopped;
} hg_follower;

bool hg_follower_start(hg_follower *follower, uv_loop_t *loop, hg_store *store,
                       hg_registry *registry, hg_budget *budget);
/* Running the loop out then waits for a poll that is under way. */
void hg_follower_stop(hg_follower *follower);
