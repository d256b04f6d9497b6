/* Keeps a read-only daemon up with the one that writes its directory. It polls, since network file
 * systems and mounted volumes send no notice of changes; and on a thread of its own, since in
 * the short lane it would wait behind predictions. */
#pragma once

#include "server/store/store.h"

#include <uv.h>

/* All zeros is one that has not started. */
typedef struct {
    hg_store *store;
    hg_registry *registry;
    hg_budget *budget;
    _Atomic double last_loaded; /* by hg_now() */

    bool running;
    uv_thread_t thread;
    hg_task life; /* fails when it is to stop, which also ends a load */
    uv_mutex_t lock;
    uv_cond_t stopping;
} hg_follower;

bool hg_follower_start(hg_follower *follower, hg_store *store, hg_registry *registry,
                       hg_budget *budget);
void hg_follower_stop(hg_follower *follower);
