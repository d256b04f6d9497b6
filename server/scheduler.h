/* Runs the steps of calls on libuv's pool. Everything here belongs to the loop.
 *
 * That pool is a single queue, so nothing is handed to it until a thread is known to be free: it
 * has one for each place in the two lanes and for each helper of a parallel loop. Short work is
 * therefore never stuck behind long work, and what is still waiting can be withdrawn. */
#pragma once

#include "api/call.h"
#include "config/settings.h"

#include <sys/queue.h>
#include <uv.h>

typedef struct hg_scheduler hg_scheduler;

typedef struct hg_work {
    hg_call *call;
    void (*stepped)(struct hg_work *work); /* called on the loop once the step has run */
    double started;                        /* when a long step first began, by hg_now(); or 0 */

    hg_scheduler *scheduler;
    struct hg_work_lane *lane; /* NULL unless it is waiting or running */
    bool running;
    size_t memory;
    TAILQ_ENTRY(hg_work) link;
    uv_work_t request;
} hg_work;

typedef struct hg_work_lane {
    TAILQ_HEAD(, hg_work) queue;
    size_t waiting, running;
    size_t max_waiting, max_running;
} hg_work_lane;

struct hg_scheduler {
    uv_loop_t *loop;
    hg_budget *budget;
    int nice;
    hg_work_lane short_lane, long_lane;
    size_t promised; /* the memory that running jobs expect to need */

    hg_pool pool;
    uv_async_t summons;
    atomic_int summoned;
    struct hg_helper {
        uv_work_t request;
        hg_scheduler *scheduler; /* NULL while it is free */
    } helpers[HG_MAX_THREADS];
};

/* Must come before any other use of libuv's pool, whose size it sets. */
bool hg_scheduler_init(hg_scheduler *scheduler, uv_loop_t *loop, const hg_settings *settings,
                       hg_budget *budget);

/* Whether the call's next lane can take it. If not, this fails the call. */
bool hg_scheduler_admit(hg_scheduler *scheduler, hg_call *call);
void hg_scheduler_submit(hg_scheduler *scheduler, hg_work *work);
/* Takes back work that has not begun. */
bool hg_scheduler_withdraw(hg_scheduler *scheduler, hg_work *work);
