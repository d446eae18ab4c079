#include "client/follow.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/message.h"

enum { LONG_WAIT_MS = 3000 };

static volatile sig_atomic_t is_interrupted;

struct follower follower_start(struct progress *progress)
{
    return (struct follower){.progress = progress, .map_percent = -1};
}

void follower_end(struct follower *follower)
{
    progress_clear(follower->progress);
    names_free(&follower->failed_attempts);
}

void follower_say(const struct follower *follower, const char *format, ...)
{
    if (follower->progress->quiet)
        return;
    char text[4096], date[32];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    for (char *p = text; *p; p++) /* a task's output must not steer the terminal */
        if (((unsigned char)*p < ' ' && *p != '\n' && *p != '\t') || *p == '\x7f')
            *p = '?';
    struct tm local = {0};
    localtime_r(&(time_t){time(NULL)}, &local);
    strftime(date, sizeof date, "%Y/%m/%d %T", &local);
    progress_clear(follower->progress);
    fprintf(stderr, "%s INFO mapred.JobClient: %s\n", date + strlen("20"), text);
}

static void report_failed_attempts(struct follower *follower, const Pb__JobStatus *job)
{
    for (size_t i = 0; i < job->n_recent_failures; i++) {
        const Pb__AttemptStatus *attempt = job->recent_failures[i];
        size_t known = follower->failed_attempts.count;
        if (names_add(&follower->failed_attempts, slice_of(attempt->id)) != known)
            continue;
        follower_say(follower, "Task Id : %s, Status : FAILED", attempt->id);
        /* Bad input is not tried again, so its message is about to be the job's. */
        if (attempt->failure && attempt->failure->kind == ERR_SYSTEM)
            follower_say(follower, "on %s: %s",
                         attempt->tracker ? attempt->tracker : "a TaskTracker",
                         attempt->failure->text);
    }
}

static void show_progress(struct follower *follower, const Pb__JobStatus *job)
{
    if (follower->progress->has_bar) {
        if (job->reduces && job->reduces->progress > 0)
            progress_show_reduces(follower->progress, job->reduces->progress);
        else
            progress_show(follower->progress, job->maps->bytes_done, job->maps->bytes_total);
        return;
    }
    int map = (int)(job->maps->progress * 100), reduce = (int)(job->reduces->progress * 100);
    if (map != follower->map_percent || reduce != follower->reduce_percent)
        follower_say(follower, " map %d%% reduce %d%%", map, reduce);
    follower->map_percent = map;
    follower->reduce_percent = reduce;
}

void follower_show(struct follower *follower, const Pb__JobStatus *job)
{
    report_failed_attempts(follower, job);
    show_progress(follower, job);
}

static void show(struct follower *follower, const Pb__JobView *view)
{
    if (!follower->introduced) {
        follower_say(follower, "Running job: %s", view->job->id);
        follower_say(follower, "Tracking URL: %s", view->url);
        follower->introduced = true;
    }
    if (view->job->waits_for && !follower->explained_wait &&
        clock_steady_ms() - follower->progress->start_ms > LONG_WAIT_MS) {
        follower_say(follower, "Waiting for %s", view->job->waits_for);
        follower->explained_wait = true;
    }
    follower_show(follower, view->job);
}

static int conclude(struct follower *follower, const Pb__JobStatus *job, struct error *err)
{
    progress_clear(follower->progress);
    for (size_t i = 0; !follower->survey && i < job->n_warnings; i++)
        warning_report(job->warnings[i]);
    if (job->failure)
        return error_from_failure(err, job->failure);
    if (!follower->progress->has_bar)
        follower_say(follower, "Job complete: %s", job->id);
    if (follower->survey) {
        tally_add_message(follower->survey, job->tally);
        return 0;
    }
    struct tally tally = {0};
    tally_add_message(&tally, job->tally);
    progress_summarize(follower->progress, &tally);
    tally_free(&tally);
    return 0;
}

static int follow(struct connection *connection, char *id, struct follower follower,
                  struct error *err)
{
    const Pb__ToJobTracker *watch = TO_JOBTRACKER(WATCH_JOB, .watch_job = id);
    const Pb__ToJobTracker *kill = TO_JOBTRACKER(KILL_JOB, .kill_job = id);
    connection_ask(connection, watch);
    const Pb__JobView *view;
    while ((view = answer_job(connection_answer(connection, err), err))) {
        show(&follower, view);
        if (job_has_ended(view->job))
            break;
        if (is_interrupted && !follower.asked_to_kill) {
            follower_say(&follower, "Killing job: %s", id);
            follower.asked_to_kill = true;
            connection_ask(connection, kill);
            if (!(view = answer_job(connection_answer(connection, err), err)))
                break;
            connection_ask(connection, watch);
        }
    }
    int rc = view ? conclude(&follower, view->job, err) : -1;
    follower_end(&follower);
    return rc;
}

int follow_job(struct connection *connection, const char *id, struct progress *progress,
               struct error *err)
{
    return follow(connection, (char *)id, follower_start(progress), err);
}

static void note_interruption(int number)
{
    (void)number;
    is_interrupted = true;
}

/* The JobTracker sends news several times a second, so the flag is soon seen. */
int follow_own_job(struct connection *connection, const char *id, struct progress *progress,
                   struct tally *survey, struct error *err)
{
    struct sigaction previous,
        once = {.sa_handler = note_interruption, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    if (sigaction(SIGINT, NULL, &previous) < 0 ||
        (previous.sa_handler != SIG_IGN && sigaction(SIGINT, &once, NULL) < 0))
        return error_errno(err, "could not watch for Ctrl-C");
    struct follower follower = follower_start(progress);
    follower.survey = survey;
    int rc = follow(connection, (char *)id, follower, err);
    signal(SIGINT, previous.sa_handler);
    return rc;
}

void follow_end_if_interrupted(void)
{
    if (!is_interrupted)
        return;
    raise(SIGINT);
    _exit(EXIT_FAILURE); /* process 1, as in a container, survives its own signals */
}
