#include "core/base/parallel.h"

#include <sched.h>

/* A solver opens a loop every few hundred microseconds, and waking a thread costs about a hundred,
 * so an idle thread looks for more work this long before it sleeps or leaves. */
static const double LINGER_SECONDS = 500e-6;

/* Lives on its owner's stack, which unlinks it and waits until `present` is zero. */
typedef struct hg_loop {
    struct hg_loop *next;
    struct hg_loop *parent;
    hg_ctx ctx;
    hg_loop_body *body;
    void *arg;
    size_t count;
    atomic_size_t taken;
    int seats;
    int present; /* threads other than the owner */
    bool seated[HG_MAX_THREADS];
} hg_loop;

void hg_pool_init(hg_pool *pool, int threads, void (*summon)(void *host), void *host) {
    *pool = (hg_pool){.threads = threads, .summon = summon, .host = host};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
}

void hg_pool_destroy(hg_pool *pool) {
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
}

static void announce(hg_pool *pool) {
    atomic_fetch_add(&pool->events, 1);
    pthread_cond_broadcast(&pool->changed);
}

/* Drops the lock while it waits for an announcement. False if none came in time. */
static bool linger(hg_pool *pool) {
    unsigned seen = atomic_load(&pool->events);
    pthread_mutex_unlock(&pool->lock);
    double until = hg_now() + LINGER_SECONDS;
    while (atomic_load(&pool->events) == seen && hg_now() < until) {
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    return atomic_load(&pool->events) != seen;
}

static bool has_work(hg_loop *loop) {
    return atomic_load(&loop->taken) < loop->count && loop->present + 1 < loop->seats &&
           hg_ok(&loop->ctx);
}

static bool is_inside(const hg_loop *loop, const hg_loop *outer) {
    while (loop && loop != outer) {
        loop = loop->parent;
    }
    return loop == outer;
}

/* The oldest loop with work, which has the coarsest pieces; inside `outer`, if that is given. */
static hg_loop *find_work(hg_pool *pool, const hg_loop *outer) {
    hg_loop *found = NULL;
    for (hg_loop *loop = pool->loops; loop; loop = loop->next) {
        if (has_work(loop) && is_inside(loop, outer)) {
            found = loop;
        }
    }
    return found;
}

static bool crowded(hg_pool *pool) {
    return atomic_load(&pool->busy) > pool->threads;
}

static void run_indices(hg_loop *loop, int worker, bool gives_way) {
    while (hg_ok(&loop->ctx) && !(gives_way && crowded(loop->ctx.pool))) {
        size_t index = atomic_fetch_add(&loop->taken, 1);
        if (index >= loop->count) {
            return;
        }
        loop->body(&loop->ctx, loop->arg, index, worker);
    }
}

/* Called with the lock, which it drops while it works. Seat 0 is the owner's. */
static void join(hg_pool *pool, hg_loop *loop, bool gives_way) {
    int seat = 1;
    while (loop->seated[seat]) {
        seat++;
    }
    loop->seated[seat] = true;
    loop->present++;
    pthread_mutex_unlock(&pool->lock);
    run_indices(loop, seat, gives_way);
    pthread_mutex_lock(&pool->lock);
    loop->seated[seat] = false;
    loop->present--;
    announce(pool);
}

/* Releases the lock, then summons up to `wanted` helpers, as far as threads are free. */
static void unlock_and_summon(hg_pool *pool, int wanted) {
    int free_threads = pool->threads - atomic_load(&pool->busy) - pool->summoned;
    int count = wanted < free_threads ? wanted : free_threads;
    if (count > 0) {
        pool->summoned += count;
    }
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < count; i++) {
        pool->summon(pool->host);
    }
}

void hg_pool_help(hg_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->summoned--;
    atomic_fetch_add(&pool->busy, 1);
    while (!crowded(pool)) {
        hg_loop *loop = find_work(pool, NULL);
        if (loop) {
            join(pool, loop, true);
        } else if (!linger(pool)) {
            break;
        }
    }
    atomic_fetch_sub(&pool->busy, 1);
    pthread_mutex_unlock(&pool->lock);
}

void hg_pool_enter(hg_pool *pool) {
    atomic_fetch_add(&pool->busy, 1);
}

void hg_pool_leave(hg_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_sub(&pool->busy, 1);
    unlock_and_summon(pool, find_work(pool, NULL) ? 1 : 0);
}

/* While others finish their indices, the owner helps with the loops that those have opened. */
static void close_loop(hg_pool *pool, hg_loop *loop) {
    pthread_mutex_lock(&pool->lock);
    hg_loop **link = &pool->loops;
    while (*link != loop) {
        link = &(*link)->next;
    }
    *link = loop->next;
    while (loop->present > 0) {
        hg_loop *inner = find_work(pool, loop);
        if (inner) {
            join(pool, inner, false);
        } else if (!linger(pool)) {
            pthread_cond_wait(&pool->changed, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
}

bool hg_parallel_for_at_most(const hg_ctx *ctx, int workers, size_t count, hg_loop_body *body,
                             void *arg) {
    hg_ctx inner = hg_part(ctx, 1 / (double)hg_max(count, 1));
    inner.warnings = NULL;
    int seats = (int)hg_min(hg_min((size_t)workers, (size_t)hg_threads(ctx)), count);
    if (seats <= 1) {
        for (size_t index = 0; index < count && hg_ok(ctx); index++) {
            body(&inner, arg, index, 0);
        }
        return hg_ok(ctx);
    }

    hg_pool *pool = ctx->pool;
    hg_loop loop = {.parent = ctx->loop,
                    .ctx = inner,
                    .body = body,
                    .arg = arg,
                    .count = count,
                    .seats = seats};
    loop.ctx.loop = &loop;
    pthread_mutex_lock(&pool->lock);
    loop.next = pool->loops;
    pool->loops = &loop;
    announce(pool);
    unlock_and_summon(pool, seats - 1);

    run_indices(&loop, 0, false);
    close_loop(pool, &loop);
    return hg_ok(ctx);
}

bool hg_parallel_for(const hg_ctx *ctx, size_t count, hg_loop_body *body, void *arg) {
    return hg_parallel_for_at_most(ctx, HG_MAX_THREADS, count, body, arg);
}
