#include "client/job_print.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/follow.h"

/* Users' text must neither break a row nor steer the terminal. */
static void print_text(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' || *text == '\x7f' ? ' ' : *text);
}

/* As Java prints a float: 0.0, 0.5, 1.0. */
static void print_completion(const char *phase, double share)
{
    char text[16];
    int len = snprintf(text, sizeof text, "%.6f", share);
    while (text[len - 1] == '0' && text[len - 2] != '.')
        len--;
    printf("%s() completion: %.*s\n", phase, len, text);
}

static void print_counters(const Pb__JobView *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->n_counter_groups; i++)
        count += view->counter_groups[i]->n_counters;
    printf("Counters: %zu\n", count);
    for (size_t i = 0; i < view->n_counter_groups; i++) {
        const Pb__CounterGroup *group = view->counter_groups[i];
        putchar('\t');
        print_text(group->title);
        for (size_t j = 0; j < group->n_counters; j++) {
            fputs("\n\t\t", stdout);
            print_text(group->counters[j]->title);
            printf("=%" PRId64, group->counters[j]->value);
        }
        putchar('\n');
    }
}

void job_print_status(const Pb__JobView *view)
{
    printf("\nJob: %s\nfile: %s\ntracking URL: %s\n", view->job->id, view->file, view->url);
    print_completion("map", view->job->maps->progress);
    print_completion("reduce", job_reduce_progress(view->job));
    if (job_has_ended(view->job) && view->job->failure) {
        fputs("Failure Info: ", stdout);
        print_text(view->job->failure->text);
    }
    putchar('\n');
    print_counters(view);
}

static void print_row(const Pb__JobStatus *job)
{
    const ProtobufCEnumValue *priority =
        protobuf_c_enum_descriptor_get_value(&pb__priority__descriptor, (int)job->priority);
    printf("%s\t%d\t%" PRIu64 "\t", job->id, (int)job->state, job->submit_time);
    print_text(job->user);
    printf("\t%s\tNA\n", priority ? priority->name + strlen("PRIORITY_") : "UNKNOWN");
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp((*(Pb__JobStatus *const *)a)->id, (*(Pb__JobStatus *const *)b)->id);
}

static size_t gather(Pb__JobStatus **to, Pb__JobStatus *const *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
    return count;
}

void job_print_list(const Pb__JobTrackerView *view, bool all)
{
    Pb__JobStatus **jobs = xcalloc(
        view->n_running_jobs + view->n_completed_jobs + view->n_failed_jobs + 1, sizeof *jobs);
    size_t count = gather(jobs, view->running_jobs, view->n_running_jobs);
    count += gather(jobs + count, view->completed_jobs, view->n_completed_jobs);
    count += gather(jobs + count, view->failed_jobs, view->n_failed_jobs);
    qsort(jobs, count, sizeof *jobs, compare_ids);
    if (all) /* the spelling is Hadoop's */
        printf(
            "%zu jobs submitted\nStates are:\n\tRunning : 1\tSucceded : 2\tFailed : 3\tPrep : 4\n",
            count);
    else
        printf("%zu jobs currently running\n", count);
    puts("JobId\tState\tStartTime\tUserName\tPriority\tSchedulingInfo");
    for (size_t i = 0; i < count; i++)
        print_row(jobs[i]);
    free(jobs);
}
