#include "common/fs/remote/errands.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "common/fs/remote/http.h"

enum { MOST_THREADS = 32, LANES = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_result = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, errand) queue = TAILQ_HEAD_INITIALIZER(queue);
static pthread_t threads[MOST_THREADS];
static size_t started, idle, queued;
static atomic_bool cancelled;

/* Gives up the lock meanwhile. */
static void run_queued(struct errand *errand)
{
    TAILQ_REMOVE(&queue, errand, link);
    queued--;
    errand->state = ERRAND_RUNNING;
    pthread_mutex_unlock(&lock);
    errand->run(errand);
    pthread_mutex_lock(&lock);
    errand->state = ERRAND_DONE;
    pthread_cond_broadcast(&has_result);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!cancelled) {
        if (queued) {
            run_queued(TAILQ_FIRST(&queue));
            continue;
        }
        idle++;
        pthread_cond_wait(&has_work, &lock);
        idle--;
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

/* No thread may be inside libcurl or OpenSSL while those are torn down. */
static void stop_threads(void)
{
    pthread_mutex_lock(&lock);
    cancelled = true;
    pthread_cond_broadcast(&has_work);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}

/* Without a thread, whoever waits for an errand runs it. */
static void add_thread(void)
{
    http_initialise(); /* so that its exit handlers run after ours */
    if (started == 0 && atexit(stop_threads) != 0)
        return;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    started += pthread_create(&threads[started], NULL, serve, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void errand_start(struct errand *errand)
{
    pthread_mutex_lock(&lock);
    errand->state = ERRAND_QUEUED;
    TAILQ_INSERT_TAIL(&queue, errand, link);
    if (++queued > idle && started < MOST_THREADS && !cancelled)
        add_thread();
    pthread_cond_signal(&has_work);
    pthread_mutex_unlock(&lock);
}

void errand_wait(struct errand *errand)
{
    pthread_mutex_lock(&lock);
    if (errand->state == ERRAND_QUEUED)
        run_queued(errand);
    while (errand->state != ERRAND_DONE)
        pthread_cond_wait(&has_result, &lock);
    pthread_mutex_unlock(&lock);
}

bool errand_is_done(struct errand *errand)
{
    pthread_mutex_lock(&lock);
    bool is_done = errand->state == ERRAND_DONE;
    pthread_mutex_unlock(&lock);
    return is_done;
}

bool errands_are_cancelled(void)
{
    return cancelled;
}

struct round {
    size_t count;
    int (*each)(void *context, size_t index, struct error *err);
    void *context;
    struct error *err; /* the first */
    atomic_size_t next;
    atomic_bool failed;
};

struct lane {
    struct errand errand;
    struct round *round;
};

static void run_lane(struct errand *errand)
{
    struct round *round = ((struct lane *)errand)->round;
    struct error err;
    for (size_t index; !round->failed && (index = round->next++) < round->count;)
        if (round->each(round->context, index, &err) < 0 && !atomic_exchange(&round->failed, true))
            *round->err = err;
}

int errands_each(size_t count, bool overlaps,
                 int (*each)(void *context, size_t index, struct error *err), void *context,
                 struct error *err)
{
    struct round round = {count, each, context, .err = err};
    struct lane lanes[LANES];
    size_t width = overlaps ? MIN(count, LANES) : 1;
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = (struct lane){{.run = run_lane}, &round};
    for (size_t i = 1; i < width; i++)
        errand_start(&lanes[i].errand);
    run_lane(&lanes[0].errand);
    for (size_t i = 1; i < width; i++)
        errand_wait(&lanes[i].errand);
    return round.failed ? -1 : 0;
}
