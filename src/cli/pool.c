#include "cli/pool.h"

#include <string.h>

/* The library has work for no more, and reserves about this much for each. */
enum { MOST_HELPERS = 7, BYTES_FOR_EACH = 10 << 20 };

void pool_open(cli_pool *pool, bool is_wanted) {
    size_t helpers = is_wanted ? usable_cores(BYTES_FOR_EACH) - 1 : 0;
    *pool = (cli_pool){.most_threads = helpers < MOST_HELPERS ? helpers : MOST_HELPERS};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_progress, NULL);
}

void pool_close(cli_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    while (pool->thread_count > 0)
        pthread_join(pool->threads[--pool->thread_count], NULL);
}

size_t pool_memory(const cli_pool *pool) {
    return pool->most_threads * STACK_BYTES;
}

/* From here to work(), the lock is held. */
static cli_posting *find(cli_pool *pool, const normclock_task *task) {
    for (size_t i = 0; i < pool->unfinished_count; i++)
        if (pool->unfinished[i].task == task)
            return &pool->unfinished[i];
    return NULL;
}

static bool is_ready(const cli_pool *pool, const cli_posting *posting) {
    const void *strand = posting->task->strand;
    for (const cli_posting *older = pool->unfinished; strand && older < posting; older++)
        if (older->task->strand == strand)
            return false;
    return !posting->is_running;
}

static cli_posting *oldest_ready(cli_pool *pool) {
    for (size_t i = 0; i < pool->unfinished_count; i++)
        if (is_ready(pool, &pool->unfinished[i]))
            return &pool->unfinished[i];
    return NULL;
}

static void wake_if_needed(cli_pool *pool) {
    if (pool->idle_threads > 0 && oldest_ready(pool))
        pthread_cond_signal(&pool->has_work);
}

static void run(cli_pool *pool, cli_posting *posting) {
    normclock_task *task = posting->task;
    posting->is_running = true;
    wake_if_needed(pool);
    pthread_mutex_unlock(&pool->lock);
    task->run(task);
    pthread_mutex_lock(&pool->lock);
    posting = find(pool, task);
    size_t later = (size_t)(&pool->unfinished[--pool->unfinished_count] - posting);
    memmove(posting, posting + 1, later * sizeof *posting);
    pthread_cond_signal(&pool->has_progress);
}

static void see_through(cli_pool *pool, const normclock_task *task) {
    for (cli_posting *awaited; (awaited = find(pool, task));) {
        cli_posting *next = is_ready(pool, awaited) ? awaited : oldest_ready(pool);
        if (next)
            run(pool, next);
        else
            pthread_cond_wait(&pool->has_progress, &pool->lock);
    }
    wake_if_needed(pool);
}

static void *work(void *context) {
    cli_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        cli_posting *next = oldest_ready(pool);
        if (next) {
            run(pool, next);
            continue;
        }
        pool->idle_threads++;
        pthread_cond_wait(&pool->has_work, &pool->lock);
        pool->idle_threads--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start(void *context, normclock_task *task) {
    cli_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    if (pool->unfinished_count == MOST_TASKS)
        see_through(pool, pool->unfinished[0].task);
    cli_posting *posting = &pool->unfinished[pool->unfinished_count++];
    *posting = (cli_posting){.task = task};
    if (pool->is_worth_threads && pool->idle_threads == 0 &&
        pool->thread_count < pool->most_threads && is_ready(pool, posting))
        pool->thread_count += start_thread(&pool->threads[pool->thread_count], work, pool);
    if (pool->thread_count == 0)
        see_through(pool, task);
    wake_if_needed(pool);
    pthread_mutex_unlock(&pool->lock);
}

static void wait_for(void *context, normclock_task *task) {
    cli_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    see_through(pool, task);
    pthread_mutex_unlock(&pool->lock);
}

normclock_helpers pool_offer(cli_pool *pool) {
    return (normclock_helpers){start, wait_for, pool, (unsigned)pool->most_threads};
}
