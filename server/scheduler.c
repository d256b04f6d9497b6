#include "server/scheduler.h"

#include "server/heap.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_SHORT_WAITING = 1024, MEBIBYTE = 1 << 20 };

/* On Linux this touches one thread alone, and cannot be undone. */
static void give_way_to_loop(const hg_scheduler *scheduler) {
    static _Thread_local bool done;
    if (!done) {
        done = true;
        int ignored = nice(scheduler->nice);
        (void)ignored;
    }
}

static void help(uv_work_t *request) {
    hg_scheduler *scheduler = ((struct hg_helper *)request->data)->scheduler;
    give_way_to_loop(scheduler);
    hg_pool_help(&scheduler->pool);
}

static void send_helpers(hg_scheduler *scheduler);

static void helped(uv_work_t *request, int status) {
    (void)status;
    struct hg_helper *helper = request->data;
    hg_scheduler *scheduler = helper->scheduler;
    helper->scheduler = NULL;
    send_helpers(scheduler);
}

static void send_helpers(hg_scheduler *scheduler) {
    for (int i = 0; i < scheduler->pool.threads && atomic_load(&scheduler->summoned) > 0; i++) {
        struct hg_helper *helper = &scheduler->helpers[i];
        if (!helper->scheduler) {
            atomic_fetch_sub(&scheduler->summoned, 1);
            helper->scheduler = scheduler;
            helper->request.data = helper;
            uv_queue_work(scheduler->loop, &helper->request, help, helped);
        }
    }
}

static void answer_summons(uv_async_t *summons) {
    send_helpers(summons->data);
}

static void summon(void *host) {
    hg_scheduler *scheduler = host;
    atomic_fetch_add(&scheduler->summoned, 1);
    uv_async_send(&scheduler->summons);
}

static void init_lane(hg_work_lane *lane, size_t max_running, size_t max_waiting) {
    *lane = (hg_work_lane){.max_running = max_running, .max_waiting = max_waiting};
    TAILQ_INIT(&lane->queue);
}

bool hg_scheduler_init(hg_scheduler *scheduler, uv_loop_t *loop, const hg_settings *settings,
                       hg_budget *budget) {
    size_t threads = (size_t)settings->threads;
    *scheduler = (hg_scheduler){.loop = loop, .budget = budget, .nice = (int)settings->nice};
    init_lane(&scheduler->short_lane, hg_max(threads, 2), MAX_SHORT_WAITING);
    init_lane(&scheduler->long_lane, (size_t)settings->max_jobs, (size_t)settings->max_queue);
    hg_pool_init(&scheduler->pool, (int)threads, summon, scheduler);

    char size[32];
    snprintf(size, sizeof size, "%zu",
             scheduler->short_lane.max_running + scheduler->long_lane.max_running + threads);
    scheduler->summons.data = scheduler;
    return setenv("UV_THREADPOOL_SIZE", size, 1) == 0 &&
           uv_async_init(loop, &scheduler->summons, answer_summons) == 0;
}

static hg_work_lane *lane_of(hg_scheduler *scheduler, const hg_call *call) {
    return call->lane == HG_LANE_LONG ? &scheduler->long_lane : &scheduler->short_lane;
}

/* While other requests are at work, much of what is in use may soon be free. */
static bool check_memory(const hg_budget *budget, hg_call *call) {
    size_t needed = call->job.memory, used = atomic_load(&budget->used);
    size_t staying =
        atomic_load(&budget->jobs) > 1 ? hg_min(hg_arena_bytes(&call->arena), used) : used;
    return needed <= budget->limit - staying ||
           hg_fail(&call->ctx, HG_E_MEMORY_LIMIT,
                   "This job is expected to need %zu MiB, but --memory-limit allows %zu MiB, of "
                   "which %zu are in use. Send less data, choose lighter options, delete models or "
                   "data sets, or raise the limit.",
                   hg_ceil_div(hg_min(needed, SIZE_MAX / 2), MEBIBYTE), budget->limit / MEBIBYTE,
                   used / MEBIBYTE);
}

bool hg_scheduler_admit(hg_scheduler *scheduler, hg_call *call) {
    const hg_work_lane *lane = lane_of(scheduler, call);
    if (call->lane == HG_LANE_LONG && !check_memory(scheduler->budget, call)) {
        return false;
    }
    return lane->running + lane->waiting < lane->max_running + lane->max_waiting ||
           hg_fail(&call->ctx, HG_E_QUEUE_FULL,
                   "The queue is full, with %zu running and %zu waiting. Try again shortly%s.",
                   lane->running, lane->waiting,
                   call->lane == HG_LANE_LONG ? ", or raise --max-queue" : "");
}

static void run_step(uv_work_t *request) {
    hg_work *work = request->data;
    hg_call *call = work->call;
    give_way_to_loop(work->scheduler);
    if (call->lane == HG_LANE_LONG || call->request.body.size > MEBIBYTE) {
        hg_heap_trim_excess(work->scheduler->budget);
    }
    hg_pool_enter(&work->scheduler->pool);
    do {
        hg_call_step(call);
    } while (call->lane == HG_LANE_LONG && work->lane == &work->scheduler->long_lane);
    if (call->lane == HG_LANE_DONE) {
        hg_buffer_free(&call->request.body);
    }
    hg_pool_leave(&work->scheduler->pool);
}

static void dispatch(hg_scheduler *scheduler, hg_work_lane *lane);

static void step_done(uv_work_t *request, int status) {
    (void)status;
    hg_work *work = request->data;
    hg_scheduler *scheduler = work->scheduler;
    hg_work_lane *lane = work->lane;
    lane->running--;
    scheduler->promised -= work->memory;
    work->lane = NULL;
    work->running = false;
    work->stepped(work);
    dispatch(scheduler, lane);
}

/* What running jobs have already allocated is counted twice, which errs toward waiting. */
static bool has_room(const hg_scheduler *scheduler, const hg_work_lane *lane, const hg_work *work) {
    const hg_budget *budget = scheduler->budget;
    return lane->running == 0 ||
           (lane->running < lane->max_running &&
            (lane == &scheduler->short_lane ||
             scheduler->promised + work->memory <= budget->limit - atomic_load(&budget->used)));
}

static void dispatch(hg_scheduler *scheduler, hg_work_lane *lane) {
    hg_work *work;
    while ((work = TAILQ_FIRST(&lane->queue)) && has_room(scheduler, lane, work)) {
        TAILQ_REMOVE(&lane->queue, work, link);
        lane->waiting--;
        lane->running++;
        scheduler->promised += work->memory;
        work->running = true;
        if (lane == &scheduler->long_lane && work->started == 0) {
            work->started = hg_now();
        }
        work->request.data = work;
        uv_queue_work(scheduler->loop, &work->request, run_step, step_done);
    }
}

void hg_scheduler_submit(hg_scheduler *scheduler, hg_work *work) {
    hg_work_lane *lane = lane_of(scheduler, work->call);
    work->scheduler = scheduler;
    work->lane = lane;
    work->memory = lane == &scheduler->long_lane ? work->call->job.memory : 0;
    TAILQ_INSERT_TAIL(&lane->queue, work, link);
    lane->waiting++;
    dispatch(scheduler, lane);
}

bool hg_scheduler_withdraw(hg_scheduler *scheduler, hg_work *work) {
    hg_work_lane *lane = work->lane;
    if (!lane || work->running) {
        return false;
    }
    TAILQ_REMOVE(&lane->queue, work, link);
    lane->waiting--;
    work->lane = NULL;
    dispatch(scheduler, lane);
    return true;
}
