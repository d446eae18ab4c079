#include "common/resume/ledger.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/job/counters.h"
#include "common/job/output_file.h"
#include "common/job/staging.h"
#include "common/resume/frames.h"
#include "common/resume/receipts.h"

enum { SYNC_INTERVAL_MS = 10 * 1000 };

struct ledger {
    struct sink rows;
    struct output_file *file;
    int fd;
    uint64_t next_sync;
};

/* What an earlier run has left. */
struct history {
    Pb__LedgerEntry **commits; /* by task */
    size_t count, capacity;
    uint64_t rows_start, trusted_size;
};

/* The caller frees it. NULL if it is unknown. */
static char *boot_id(void)
{
    struct buf text = {0};
    struct error ignored;
    if (files_read_all("/proc/sys/kernel/random/boot_id", &text, &ignored) == 0 && text.len)
        return buf_take(&text);
    buf_free(&text);
    return NULL;
}

/* Publishing may have put the old output in the file's place, or have linked the file. */
static uint64_t size_of_own_file(const char *staging, const Pb__LedgerHead *head)
{
    char *path = xasprintf("%s/" STAGING_RESULT, staging);
    struct stat info;
    bool is_own = lstat(path, &info) == 0 && info.st_ino == head->inode && info.st_nlink == 1;
    free(path);
    return is_own ? (uint64_t)info.st_size : 0;
}

static int compare_tasks(const void *left, const void *right)
{
    const Pb__LedgerEntry *const *a = left, *const *b = right;
    return ((*a)->task > (*b)->task) - ((*a)->task < (*b)->task);
}

/* Returns how many bytes are known to be durable. */
static uint64_t read_entries(struct history *history, struct slice rest)
{
    uint64_t synced = 0;
    for (Pb__LedgerEntry *entry; (entry = frames_next(&rest, &pb__ledger_entry__descriptor));) {
        synced = MAX(synced, entry->synced);
        if (!entry->report) {
            message_free(entry);
            continue;
        }
        ARRAY_RESERVE(history->commits, history->capacity, history->count + 1);
        history->commits[history->count++] = entry;
    }
    if (history->count)
        qsort(history->commits, history->count, sizeof *history->commits, compare_tasks);
    return synced;
}

/* A ledger that cannot be read has no commits. */
static struct history read_history(const char *staging)
{
    struct history history = {0};
    char *path = xasprintf("%s/" STAGING_LEDGER, staging), *boot = boot_id();
    struct buf bytes = {0};
    struct error ignored;
    struct slice rest = files_read_all(path, &bytes, &ignored) == 0 ? buf_slice(&bytes) : SLICE("");
    Pb__LedgerEntry *first = frames_next(&rest, &pb__ledger_entry__descriptor);
    uint64_t size = first && first->head ? size_of_own_file(staging, first->head) : 0;
    if (size) {
        uint64_t synced = read_entries(&history, rest);
        history.rows_start = first->head->rows_start;
        history.trusted_size =
            boot && strcmp(boot, first->head->boot) == 0 ? size : MIN(size, synced);
    }
    message_free(first);
    buf_free(&bytes);
    free(boot);
    free(path);
    return history;
}

static void free_history(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        message_free(history->commits[i]);
    free(history->commits);
}

/* Moves *end behind the map's rows, if the file has them all. */
static bool is_written(const struct history *history, const Pb__TaskReport *report, uint64_t *end)
{
    *end += (uint64_t)report_counter(report, COUNTER_BYTES_WRITTEN);
    return report->exit && *end <= history->trusted_size;
}

bool ledger_holds_work(const char *staging)
{
    struct history history = read_history(staging);
    uint64_t end = history.rows_start;
    bool found = false;
    for (size_t i = 0; !found && i < history.count && history.commits[0]->task == 0 &&
                       is_written(&history, history.commits[i]->report, &end);
         i++)
        found = report_shows_work(history.commits[i]->report);
    free_history(&history);
    return found;
}

/* Appends the entries of the maps that reader takes to `kept`. Returns where their rows end. */
static uint64_t restore(const struct history *history, struct ledger_reader *reader,
                        struct buf *kept)
{
    uint64_t end = history->rows_start;
    for (size_t i = 0; i < history->count; i++) {
        const Pb__LedgerEntry *entry = history->commits[i];
        uint64_t next = end;
        Pb__TaskReport *report = report_as_resumed(entry->report);
        bool taken =
            is_written(history, report, &next) && reader->restore(reader, entry->task, report);
        message_free(report);
        if (!taken)
            break;
        frames_add(kept, entry);
        end = next;
    }
    return end;
}

static void append(const struct ledger *ledger, const Pb__LedgerEntry *entry)
{
    struct buf bytes = {0};
    struct error ignored;
    frames_add(&bytes, entry);
    int rc = files_write_all(ledger->fd, buf_slice(&bytes), STAGING_LEDGER, &ignored);
    (void)rc; /* a torn entry ends the ledger, and a missing one ends the maps that are kept */
    buf_free(&bytes);
}

static int sync_rows(struct ledger *ledger, struct error *err)
{
    if (output_sync(ledger->file, err) < 0)
        return -1;
    Pb__LedgerEntry entry = PB__LEDGER_ENTRY__INIT;
    entry.has_synced = true;
    entry.synced = output_size(ledger->file);
    append(ledger, &entry);
    return 0;
}

static int write_rows(struct sink *sink, struct slice bytes, struct error *err)
{
    struct ledger *ledger = (struct ledger *)sink;
    if (sink_write(output_sink(ledger->file), bytes, err) < 0)
        return -1;
    if (clock_steady_ms() < ledger->next_sync)
        return 0;
    ledger->next_sync = clock_steady_ms() + SYNC_INTERVAL_MS;
    return sync_rows(ledger, err);
}

static int add_head(struct buf *out, const char *result, uint64_t rows_start, struct error *err)
{
    char *boot = boot_id();
    Pb__LedgerHead head = PB__LEDGER_HEAD__INIT;
    head.boot = boot ? boot : "";
    head.rows_start = rows_start;
    Pb__LedgerEntry entry = PB__LEDGER_ENTRY__INIT;
    entry.head = &head;
    int rc = staging_inode(result, &head.inode, err);
    frames_add(out, &entry);
    free(boot);
    return rc;
}

/* An old ledger must be gone for good before new rows take the place of those it vouches for. */
static int replace_ledger(struct ledger *ledger, const Pb__Plan *plan, struct slice content,
                          bool had_one, struct error *err)
{
    char *path = staging_path(plan, had_one ? STAGING_LEDGER STAGING_DRAFT : STAGING_LEDGER);
    ledger->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    int rc = ledger->fd < 0 ? error_errno(err, "could not create \"%s\"", path)
                            : files_write_all(ledger->fd, content, path, err);
    free(path);
    if (rc < 0 || !had_one)
        return rc;
    if (staging_rename(plan, STAGING_LEDGER STAGING_DRAFT, STAGING_LEDGER, err) < 0)
        return -1;
    return sync_rows(ledger, err);
}

static int begin(struct ledger *ledger, const struct job *job, const Pb__Plan *plan,
                 struct ledger_reader *reader, struct error *err)
{
    struct history history = job->resumes ? read_history(plan->staging) : (struct history){0};
    struct buf kept = {0}, content = {0};
    uint64_t end = restore(&history, reader, &kept);
    char *result = staging_path(plan, STAGING_RESULT);
    ledger->file =
        kept.len ? output_open_behind(job, result, end, err) : output_open_begun(job, result, err);
    int rc = ledger->file ? add_head(&content, result,
                                     kept.len ? history.rows_start : output_size(ledger->file), err)
                          : -1;
    buf_add(&content, buf_slice(&kept));
    if (rc == 0)
        rc = replace_ledger(ledger, plan, buf_slice(&content), job->resumes, err);
    free(result);
    buf_free(&content);
    buf_free(&kept);
    free_history(&history);
    return rc;
}

struct ledger *ledger_open(const struct job *job, const Pb__Plan *plan,
                           struct ledger_reader *reader, struct error *err)
{
    struct ledger *ledger = xmalloc(sizeof *ledger);
    *ledger =
        (struct ledger){{write_rows}, .fd = -1, .next_sync = clock_steady_ms() + SYNC_INTERVAL_MS};
    if (begin(ledger, job, plan, reader, err) == 0)
        return ledger;
    ledger_leave(ledger);
    return NULL;
}

struct sink *ledger_sink(struct ledger *ledger)
{
    return &ledger->rows;
}

void ledger_note_commit(struct ledger *ledger, uint32_t task, const Pb__TaskReport *report)
{
    Pb__LedgerEntry entry = PB__LEDGER_ENTRY__INIT;
    entry.has_task = true;
    entry.task = task;
    entry.report = (Pb__TaskReport *)report;
    append(ledger, &entry);
}

int ledger_finish(struct ledger *ledger, struct error *err)
{
    int rc = output_finish(ledger->file, err);
    ledger->file = NULL;
    ledger_leave(ledger);
    return rc;
}

void ledger_leave(struct ledger *ledger)
{
    output_leave(ledger->file);
    if (ledger->fd >= 0)
        close(ledger->fd); /* if that fails, less is kept */
    free(ledger);
}
