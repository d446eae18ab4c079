#include "client/follow.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/message.h"

enum { LONG_WAIT_MS = 3000 };

struct follower {
    struct progress *progress;
    struct tally *survey;         /* takes the job's tally in place of a closing report; or NULL */
    struct names failed_attempts; /* those that are reported */
    int map_percent, reduce_percent;
    bool introduced, explained_wait;
};

/* A line in the form of Hadoop's job client, which scripts look for. */
PRINTF_LIKE(2, 3) static void say(const struct follower *follower, const char *format, ...)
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
        say(follower, "Task Id : %s, Status : FAILED", attempt->id);
        /* Bad input is not tried again, so its message is about to be the job's. */
        if (attempt->failure && attempt->failure->kind == ERR_SYSTEM)
            say(follower, "on %s: %s", attempt->tracker ? attempt->tracker : "a TaskTracker",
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
    int map = (int)(job->maps->progress * 100), reduce = (int)(job_reduce_progress(job) * 100);
    if (map != follower->map_percent || reduce != follower->reduce_percent)
        say(follower, " map %d%% reduce %d%%", map, reduce);
    follower->map_percent = map;
    follower->reduce_percent = reduce;
}

static void show(struct follower *follower, const Pb__JobView *view)
{
    if (!follower->introduced) {
        say(follower, "Running job: %s", view->job->id);
        say(follower, "Tracking URL: %s", view->url);
        follower->introduced = true;
    }
    if (view->job->waits_for && !follower->explained_wait &&
        clock_steady_ms() - follower->progress->start_ms > LONG_WAIT_MS) {
        say(follower, "Waiting for %s", view->job->waits_for);
        follower->explained_wait = true;
    }
    report_failed_attempts(follower, view->job);
    show_progress(follower, view->job);
}

static int conclude(struct follower *follower, const Pb__JobStatus *job, struct error *err)
{
    progress_clear(follower->progress);
    for (size_t i = 0; !follower->survey && i < job->n_warnings; i++)
        warning_report(job->warnings[i]);
    if (job->failure)
        return error_from_failure(err, job->failure);
    if (!follower->progress->has_bar)
        say(follower, "Job complete: %s", job->id);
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

int follow_job(struct connection *connection, const char *id, struct progress *progress,
               struct error *err)
{
    return follow_survey(connection, id, progress, NULL, err);
}

int follow_survey(struct connection *connection, const char *id, struct progress *progress,
                  struct tally *tally, struct error *err)
{
    struct follower follower = {.progress = progress, .survey = tally, .map_percent = -1};
    connection_ask(connection, TO_JOBTRACKER(WATCH_JOB, .watch_job = (char *)id));
    const Pb__JobView *view;
    while ((view = answer_job(connection_answer(connection, err), err))) {
        show(&follower, view);
        if (job_has_ended(view->job))
            break;
    }
    int rc = view ? conclude(&follower, view->job, err) : -1;
    progress_clear(progress);
    names_free(&follower.failed_attempts);
    return rc;
}
