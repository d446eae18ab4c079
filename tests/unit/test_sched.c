/* Scripts of events, each with the trace that must follow. "2.1" is attempt 1 of task 2. A launch
 * reads "a:2.1@25!": on tracker a, from byte 25 (or "?" to guess), confirmed. */
#include <inttypes.h>

#include "common/base/message.h"
#include "common/job/counters.h"
#include "jobtracker/core/sched.h"
#include "tests/unit/sched_support.h"
#include "tests/unit/support.h"

enum { SPLIT = 10, EXPIRY_MS = 1000, NO_ENTRY = -1 };

static struct sched *sched;
static Pb__Plan *plan;
static uint32_t serial; /* of the job that events are about */

/* The effect names the verdict. */
static enum context_verdict fold(struct slice before, struct slice effect, struct buf *after)
{
    (void)before, (void)after;
    if (slice_is(effect, "stale"))
        return CONTEXT_STALE;
    return slice_is(effect, "broken") ? CONTEXT_BROKEN : CONTEXT_HOLDS;
}

static int setup(void **state)
{
    (void)state;
    sched = sched_new(&(struct sched_options){.fold = fold, .tracker_expiry_ms = EXPIRY_MS});
    plan = fake_plan(SPLIT);
    serial = 0;
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    sched_free(sched);
    message_free(plan);
    return 0;
}

static struct job_id job(void)
{
    return (struct job_id){202601010000, serial};
}

static struct attempt_id id(uint32_t task, uint32_t number)
{
    return (struct attempt_id){{job(), TASK_MAP, task}, number};
}

static void submit(struct sched_job_spec spec)
{
    serial++;
    spec.id = job();
    spec.plan = plan;
    spec.priority = PB__PRIORITY__PRIORITY_NORMAL;
    spec.maps.max_attempts = 2;
    sched_job_add(sched, &spec);
}

static void join(const char *name, uint32_t slots)
{
    sched_tracker_join(sched, &(struct sched_tracker_spec){.name = name, .map_slots = slots});
}

static void restore(struct sched *s, struct attempt_id attempt, const Pb__TaskReport *report)
{
    sched_job_restore(s, attempt, NULL, report);
}

/* One job over one file, on tracker a. */
static void start(uint64_t size, uint32_t slots)
{
    fake_input(plan, size, true);
    submit((struct sched_job_spec){0});
    join("a", slots);
}

static void trace_attempt(struct buf *trace, struct attempt_id attempt)
{
    if (attempt.task.job.serial > 1)
        buf_printf(trace, "%" PRIu32 "/", attempt.task.job.serial);
    buf_printf(trace, "%" PRIu32 ".%" PRIu32, attempt.task.index, attempt.number);
}

static void trace_launch(struct buf *trace, const struct sched_launch *launch)
{
    buf_printf(trace, " %s:", launch->tracker);
    trace_attempt(trace, launch->attempt);
    if (launch->task->map->entry)
        buf_printf(trace, "@%" PRIu64, launch->task->map->entry->block);
    if (launch->task->map->confirmed || !launch->task->map->entry)
        buf_add_char(trace, launch->task->map->confirmed ? '!' : '?');
}

static char *take_trace(void)
{
    static const char *const words[] = {
        [SCHED_KILL] = "kill ",      [SCHED_COMMIT] = "commit ", [SCHED_DISCARD] = "discard ",
        [SCHED_PUBLISH] = "publish", [SCHED_JOB_ENDED] = "end",  [SCHED_DROP_TRACKER] = "drop"};
    struct buf trace = {0};
    for (struct sched_action action; sched_next_action(sched, &action);) {
        if (action.kind == SCHED_TASK_FAILED)
            continue;
        buf_printf(&trace, " %s", words[action.kind]);
        if (action.kind <= SCHED_DISCARD)
            trace_attempt(&trace, action.attempt);
    }
    for (struct sched_launch launch; sched_next_launch(sched, &launch); message_free(launch.task))
        trace_launch(&trace, &launch);
    return buf_take(&trace);
}

#define EXPECT(expected)                                                                           \
    do {                                                                                           \
        char *trace = take_trace();                                                                \
        assert_string_equal(trace + (*trace != '\0'), expected);                                   \
        free(trace);                                                                               \
    } while (0)

static void tell_done(void (*event)(struct sched *, struct attempt_id, const Pb__TaskReport *),
                      struct attempt_id attempt, uint64_t entry, uint64_t exit, const char *effect)
{
    Pb__Position from = position_to_message((struct position){entry, 0});
    Pb__Position to = position_to_message((struct position){exit, 0});
    struct tally tally = {0};
    tally_add(&tally, COUNTER_MAP_OUTPUT_RECORDS, 1);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_DONE;
    report.has_rows = true;
    report.rows = 1;
    report.entry = &from;
    report.exit = &to;
    report.has_effect = true;
    report.effect = bytes_of_slice(slice_of(effect));
    report.tally = tally_to_message(&tally);
    event(sched, attempt, &report);
    message_free(report.tally);
    tally_free(&tally);
}

static void done(struct attempt_id attempt, uint64_t entry, uint64_t exit)
{
    tell_done(sched_attempt_ended, attempt, entry, exit, "");
}

static void reach(struct attempt_id attempt, uint64_t entry, uint64_t consumed)
{
    sched_attempt_progress(sched, attempt, (struct position){entry, 0}, consumed);
}

static void fails(struct attempt_id attempt, int entry, enum error_kind kind)
{
    if (entry != NO_ENTRY)
        reach(attempt, (uint64_t)entry, 0);
    struct error err;
    error_set(&err, kind, "task %" PRIu32, attempt.task.index);
    Pb__Failure failure = failure_of_error(&err);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_FAILED;
    report.failure = &failure;
    sched_attempt_ended(sched, attempt, &report);
}

static void assert_job(Pb__JobState state, uint32_t failed_attempts, const char *failure)
{
    Pb__JobStatus *status = sched_job_status(sched, job());
    assert_int_equal(status->state, state);
    assert_int_equal(status->maps->failed_attempts, failed_attempts);
    assert_string_equal(status->failure ? status->failure->text : "", failure);
    message_free(status);
}

static void right_guesses_commit_in_order(void **state)
{
    (void)state;
    start(30, 3);
    EXPECT("a:0.0! a:1.0? a:2.0?");
    done(id(2, 0), 21, 30);
    done(id(1, 0), 12, 21);
    EXPECT("");
    done(id(0, 0), 0, 12);
    done(id(0, 0), 0, 12);
    EXPECT("commit 0.0 commit 1.0 commit 2.0 publish");
    const struct output_manifest *manifest = sched_job_manifest(sched, job());
    assert_int_equal(manifest->rows, 3);
    assert_string_equal(manifest->attempts[2], "attempt_202601010000_0001_m_000002_0");
    sched_job_published(sched, job(), NULL, NULL);
    EXPECT("end");
    assert_job(PB__JOB_STATE__JOB_SUCCEEDED, 0, "");
}

static void a_wrong_guess_runs_again_before_new_work(void **state)
{
    (void)state;
    start(50, 2);
    EXPECT("a:0.0! a:1.0?");
    done(id(1, 0), 11, 22);
    EXPECT("a:2.0@22");
    done(id(0, 0), 0, 15);
    EXPECT("commit 0.0 discard 1.0 a:1.1@15!");
    assert_int_equal(tally_get(sched_job_tally(sched, job()), COUNTER_MAP_OUTPUT_RECORDS), 1);
    assert_job(PB__JOB_STATE__JOB_RUNNING, 0, "");
}

static void an_unconfirmed_exit_is_followed_once(void **state)
{
    (void)state;
    start(40, 4);
    EXPECT("a:0.0! a:1.0? a:2.0? a:3.0?");
    done(id(3, 0), 30, 40);
    done(id(2, 0), 20, 31);
    EXPECT("a:3.1@31");
    done(id(3, 1), 31, 40);
    done(id(1, 0), 10, 22);
    EXPECT("a:2.1@22");
    done(id(2, 1), 22, 32);
    EXPECT("");
    done(id(0, 0), 0, 10);
    EXPECT("commit 0.0 commit 1.0 commit 2.1 discard 2.0 discard 3.1 discard 3.0 a:3.2@32!");
}

static void splits_inside_a_record_are_empty(void **state)
{
    (void)state;
    start(60, 3);
    EXPECT("a:0.0! a:1.0? a:2.0?");
    done(id(1, 0), 55, 55);
    done(id(0, 0), 0, 55);
    EXPECT("discard 1.0 kill 2.0 commit 0.0 a:5.0@55!");
    done(id(5, 0), 55, 60);
    EXPECT("commit 5.0");
    fails(id(2, 0), NO_ENTRY, ERR_CANCELLED);
    EXPECT("discard 2.0 publish");
    assert_null(sched_job_manifest(sched, job())->attempts[1]);
}

static void a_stale_result_confirms_the_next_and_a_broken_one_does_not(void **state)
{
    (void)state;
    start(40, 4);
    EXPECT("a:0.0! a:1.0? a:2.0? a:3.0?");
    tell_done(sched_attempt_ended, id(1, 0), 10, 20, "stale");
    tell_done(sched_attempt_ended, id(2, 0), 20, 30, "broken");
    done(id(3, 0), 30, 40);
    done(id(0, 0), 0, 10);
    EXPECT("commit 0.0 discard 1.0 discard 2.0 a:1.1@10! a:2.1@20!");
    done(id(2, 1), 20, 30);
    EXPECT("commit 2.1 commit 3.0");
}

static void a_running_attempt_with_a_wrong_entry_is_killed(void **state)
{
    (void)state;
    start(20, 2);
    EXPECT("a:0.0! a:1.0?");
    done(id(0, 0), 0, 15);
    EXPECT("commit 0.0");
    reach(id(1, 0), 11, 0);
    EXPECT("kill 1.0 a:1.1@15!");
}

static void a_crash_counts_only_behind_a_right_entry_or_none(void **state)
{
    (void)state;
    start(50, 5);
    EXPECT("a:0.0! a:1.0? a:2.0? a:3.0? a:4.0?");
    fails(id(1, 0), 11, ERR_SYSTEM);
    fails(id(2, 0), 20, ERR_BAD_INPUT);
    fails(id(3, 0), 30, ERR_SYSTEM);
    fails(id(4, 0), NO_ENTRY, ERR_SYSTEM);
    EXPECT("");
    done(id(0, 0), 0, 10);
    EXPECT("commit 0.0 discard 1.0 a:1.1@10!");
    done(id(1, 1), 10, 20);
    EXPECT("commit 1.1 discard 2.0 a:2.1@20!");
    assert_job(PB__JOB_STATE__JOB_RUNNING, 0, "");
    done(id(2, 1), 20, 30);
    EXPECT("commit 2.1 discard 3.0 a:3.1@30!");
    done(id(3, 1), 30, 40);
    EXPECT("commit 3.1 discard 4.0 a:4.1@40!");
    fails(id(4, 1), 40, ERR_SYSTEM);
    EXPECT("end");
    assert_job(PB__JOB_STATE__JOB_FAILED, 3, "task 4");
}

static void a_retry_waits_for_another_tracker(void **state)
{
    (void)state;
    start(30, 1);
    join("b", 1);
    EXPECT("a:0.0! b:1.0?");
    fails(id(0, 0), 0, ERR_SYSTEM);
    EXPECT("discard 0.0 a:2.0?");
    done(id(1, 0), 10, 20);
    EXPECT("b:0.1!");
}

static void the_earliest_failure_is_the_jobs(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++)
        fake_input(plan, SPLIT, false);
    start(20, 3);
    EXPECT("a:0.0! a:1.0! a:2.0!");
    fails(id(1, 0), 0, ERR_BAD_INPUT);
    EXPECT("kill 2.0");
    fails(id(0, 0), 0, ERR_BAD_INPUT);
    EXPECT("");
    fails(id(2, 0), 0, ERR_CANCELLED);
    EXPECT("discard 2.0 end");
    assert_job(PB__JOB_STATE__JOB_FAILED, 2, "task 0");
}

static void what_has_streamed_is_not_retried(void **state)
{
    (void)state;
    start(20, 1);
    EXPECT("a:0.0!");
    sched_attempt_forbid_retry(sched, id(0, 0));
    fails(id(0, 0), 0, ERR_SYSTEM);
    EXPECT("end");
}

static void a_stream_is_read_in_its_turn_and_once(void **state)
{
    (void)state;
    fake_input(plan, 5, false);
    fake_input(plan, 0, false)->is_stream = true;
    start(20, 4);
    EXPECT("a:0.0!");
    done(id(0, 0), 0, 5);
    EXPECT("commit 0.0 a:1.0! a:2.0! a:3.0?");
    fails(id(1, 0), 0, ERR_SYSTEM);
    EXPECT("kill 3.0 kill 2.0");
}

static void a_lost_tracker_costs_no_attempt(void **state)
{
    (void)state;
    start(10, 1);
    EXPECT("a:0.0!");
    join("a", 1);
    EXPECT("discard 0.0 a:0.1!");
    sched_set_time(sched, EXPIRY_MS + 1);
    join("b", 1);
    sched_tick(sched);
    EXPECT("drop discard 0.1 b:0.2!");
    done(id(0, 1), 0, 10);
    EXPECT("");
    assert_job(PB__JOB_STATE__JOB_RUNNING, 0, "");
}

static void a_task_that_keeps_losing_its_tracker_fails(void **state)
{
    (void)state;
    start(10, 1);
    for (int i = 0; i < 1000; i++) {
        free(take_trace());
        join("a", 1);
    }
    EXPECT("end");
    assert_job(PB__JOB_STATE__JOB_FAILED, 1, "its tracker was lost");
}

static void a_malformed_report_fails_its_attempt(void **state)
{
    (void)state;
    start(20, 1);
    EXPECT("a:0.0!");
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_DONE;
    sched_attempt_ended(sched, id(0, 0), &report);
    sched_attempt_ended(sched, id(UINT32_MAX, 0), &report);
    EXPECT("discard 0.0 a:0.1!");
    assert_job(PB__JOB_STATE__JOB_RUNNING, 1, "");
}

static void a_killed_job_ends_once_its_attempts_have(void **state)
{
    (void)state;
    start(20, 1);
    EXPECT("a:0.0!");
    struct error why;
    error_set(&why, ERR_CANCELLED, "killed");
    assert_true(sched_job_abort(sched, job(), &why));
    assert_false(sched_job_abort(sched, job(), &why));
    EXPECT("kill 0.0");
    done(id(0, 0), 0, 10);
    EXPECT("discard 0.0 end");
    assert_job(PB__JOB_STATE__JOB_KILLED, 0, "killed");
    Pb__TaskStatus *task = sched_task_status(sched, id(0, 0).task);
    assert_int_equal(task->state, PB__TASK_STATE__TASK_KILLED);
    assert_string_equal(task->attempts[0]->tracker, "a");
    message_free(task);
    sched_job_forget(sched, job());
    assert_null(sched_job_status(sched, job()));
}

static void jobs_share_slots_within_a_priority(void **state)
{
    (void)state;
    start(100, 4);
    submit((struct sched_job_spec){0});
    EXPECT("a:0.0! a:2/0.0! a:1.0? a:2/1.0?");
    assert_true(sched_job_set_priority(sched, job(), PB__PRIORITY__PRIORITY_HIGH));
    join("b", 2);
    EXPECT("b:2/2.0? b:2/3.0?");
    Pb__ClusterStatus *cluster = sched_cluster_status(sched);
    assert_int_equal(cluster->running_maps, 6);
    assert_int_equal(cluster->active_jobs, 2);
    message_free(cluster);
}

static void the_window_follows_the_first_uncommitted_task(void **state)
{
    (void)state;
    fake_input(plan, 100, true);
    submit((struct sched_job_spec){.window = 2});
    join("a", 8);
    EXPECT("a:0.0! a:1.0?");
    done(id(1, 0), 10, 20);
    EXPECT("");
    done(id(0, 0), 0, 10);
    EXPECT("commit 0.0 commit 1.0 a:2.0@20! a:3.0?");
}

static void a_restart_redoes_no_commit_and_reuses_no_name(void **state)
{
    (void)state;
    fake_input(plan, 40, true);
    submit((struct sched_job_spec){.restarts = 1});
    tell_done(restore, id(2, 3), 20, 30, "");
    tell_done(restore, id(0, 0), 0, 10, "");
    join("a", 8);
    EXPECT("a:1.1000@10! a:3.1000@30");
    done(id(1, 1000), 10, 20);
    done(id(3, 1000), 30, 40);
    EXPECT("commit 1.1000 commit 3.1000 publish");
    assert_int_equal(sched_job_manifest(sched, job())->rows, 4);
}

static void progress_is_weighted_by_bytes(void **state)
{
    (void)state;
    fake_input(plan, 90, false);
    start(10, 2);
    EXPECT("a:0.0! a:1.0!");
    reach(id(0, 0), 0, 15);
    reach(id(1, 0), 0, 5000);
    Pb__JobStatus *status = sched_job_status(sched, job());
    assert_true(status->maps->progress == 0.25);
    message_free(status);
}

#define SCRIPT(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT(right_guesses_commit_in_order),
        SCRIPT(a_wrong_guess_runs_again_before_new_work),
        SCRIPT(an_unconfirmed_exit_is_followed_once),
        SCRIPT(splits_inside_a_record_are_empty),
        SCRIPT(a_stale_result_confirms_the_next_and_a_broken_one_does_not),
        SCRIPT(a_running_attempt_with_a_wrong_entry_is_killed),
        SCRIPT(a_crash_counts_only_behind_a_right_entry_or_none),
        SCRIPT(a_retry_waits_for_another_tracker),
        SCRIPT(the_earliest_failure_is_the_jobs),
        SCRIPT(what_has_streamed_is_not_retried),
        SCRIPT(a_stream_is_read_in_its_turn_and_once),
        SCRIPT(a_lost_tracker_costs_no_attempt),
        SCRIPT(a_task_that_keeps_losing_its_tracker_fails),
        SCRIPT(a_malformed_report_fails_its_attempt),
        SCRIPT(a_killed_job_ends_once_its_attempts_have),
        SCRIPT(jobs_share_slots_within_a_priority),
        SCRIPT(the_window_follows_the_first_uncommitted_task),
        SCRIPT(a_restart_redoes_no_commit_and_reuses_no_name),
        SCRIPT(progress_is_weighted_by_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
