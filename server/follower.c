#include "server/follower.h"

#include "server/log.h"

static void poll_directory(uv_work_t *request) {
    hg_follower *follower = request->data;
    follower->loaded = hg_store_load(&follower->ctx, follower->store, follower->registry);
}

static void polled(uv_work_t *request, int status);

static void begin_poll(uv_timer_t *timer) {
    hg_follower *follower = timer->data;
    follower->task = (hg_task){0};
    uv_queue_work(timer->loop, &follower->request, poll_directory, polled);
}

static void wait_for_next(hg_follower *follower) {
    uint64_t ms = (uint64_t)(follower->store->settings->poll_interval * 1e3);
    uv_timer_start(&follower->timer, begin_poll, ms, 0);
}

static void polled(uv_work_t *request, int status) {
    (void)status;
    hg_follower *follower = request->data;
    if (follower->stopped) {
        return;
    }
    const hg_error *error = hg_task_error(&follower->task);
    if (error && !follower->failing) {
        hg_log(HG_LOG_WARNING,
               "Changes are not being picked up, so what is served may be stale. %s",
               error->detail);
    }
    follower->failing = error != NULL;
    if (follower->loaded) {
        follower->last_loaded = hg_now();
    }
    wait_for_next(follower);
}

bool hg_follower_start(hg_follower *follower, uv_loop_t *loop, hg_store *store,
                       hg_registry *registry, hg_budget *budget) {
    *follower = (hg_follower){.store = store,
                              .registry = registry,
                              .timer.data = follower,
                              .request.data = follower,
                              .ctx = {.task = &follower->task, .budget = budget}};
    if (uv_timer_init(loop, &follower->timer) != 0) {
        return false;
    }
    wait_for_next(follower);
    return true;
}

void hg_follower_stop(hg_follower *follower) {
    if (follower->store) {
        follower->stopped = true;
        hg_fail(&follower->ctx, HG_E_SHUTTING_DOWN, "The daemon is stopping.");
    }
}
