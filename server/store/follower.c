/* The thread that loads the store again at each --poll-interval. */
#include "server/store/follower.h"

#include "server/log.h"

static bool wait_for_next_poll(hg_follower *follower, const hg_ctx *life) {
    uv_mutex_lock(&follower->lock);
    if (hg_ok(life)) {
        uv_cond_timedwait(&follower->stopping, &follower->lock,
                          (uint64_t)(follower->store->settings->poll_interval * 1e9));
    }
    uv_mutex_unlock(&follower->lock);
    return hg_ok(life);
}

static void follow(void *context) {
    hg_follower *follower = context;
    hg_ctx life = {.task = &follower->life, .budget = follower->budget};
    bool failing = false;
    while (wait_for_next_poll(follower, &life)) {
        hg_task task;
        hg_ctx poll = hg_attempt(&life, &task);
        if (hg_store_load(&poll, follower->store, follower->registry)) {
            follower->last_loaded = hg_now();
        }
        const hg_error *error = hg_task_error(&task);
        if (error && !failing) {
            hg_log(HG_LOG_WARNING,
                   "Changes are not being picked up, so what is served may be stale. %s",
                   error->detail);
        }
        failing = error != NULL;
    }
}

bool hg_follower_start(hg_follower *follower, hg_store *store, hg_registry *registry,
                       hg_budget *budget) {
    *follower = (hg_follower){.store = store, .registry = registry, .budget = budget};
    follower->running = uv_mutex_init(&follower->lock) == 0 &&
                        uv_cond_init(&follower->stopping) == 0 &&
                        uv_thread_create(&follower->thread, follow, follower) == 0;
    return follower->running;
}

void hg_follower_stop(hg_follower *follower) {
    if (!follower->running) {
        return;
    }
    uv_mutex_lock(&follower->lock);
    hg_fail(&(hg_ctx){.task = &follower->life}, HG_E_SHUTTING_DOWN, "The daemon is stopping.");
    uv_cond_signal(&follower->stopping);
    uv_mutex_unlock(&follower->lock);
    uv_thread_join(&follower->thread);
    uv_cond_destroy(&follower->stopping);
    uv_mutex_destroy(&follower->lock);
}
