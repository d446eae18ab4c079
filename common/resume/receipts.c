#include "common/resume/receipts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/codec/position.h"
#include "common/job/bad_file.h"
#include "common/job/counters.h"
#include "common/job/ids.h"
#include "common/job/paths.h"
#include "common/job/staging.h"
#include "common/records/context.h"
#include "common/resume/frames.h"

int64_t report_counter(const Pb__TaskReport *report, const char *group, const char *name)
{
    for (size_t i = 0; report->tally && i < report->tally->n_entries; i++) {
        const Pb__TallyEntry *entry = report->tally->entries[i];
        if (strcmp(entry->name, name) == 0 && strcmp(entry->group, group) == 0)
            return entry->value;
    }
    return 0;
}

bool report_shows_work(const Pb__TaskReport *report)
{
    return !report->entry || (report->exit && report_counter(report, COUNTER_MAP_INPUT_RECORDS));
}

Pb__TaskReport *report_as_resumed(const Pb__TaskReport *report)
{
    struct tally tally = {0};
    tally_add_message(&tally, report->tally);
    tally_add(&tally, COUNTER_RESUMED_TASKS, 1);
    Pb__TaskReport counted = *report;
    counted.tally = tally_to_message(&tally);
    Pb__TaskReport *copy = message_copy(&counted);
    message_free(counted.tally);
    tally_free(&tally);
    return copy;
}

/* Below, a stem is the path of an attempt's files without their suffixes. */

static int add_size(void *sum, const char *path, const char *name, struct error *err)
{
    (void)name;
    struct stat info;
    if (lstat(path, &info) < 0)
        return error_errno(err, "could not look at \"%s\"", path);
    *(uint64_t *)sum += 1 + (S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0);
    return S_ISDIR(info.st_mode) ? files_each(path, add_size, sum, err) : 0;
}

/* A failed publishing may have taken some files out of a directory, so those count too. */
static int measure(const char *stem, const char *suffix, uint64_t *size)
{
    char *path = xasprintf("%s%s", stem, suffix);
    struct error ignored;
    *size = 0;
    bool is_absent = access(path, F_OK) < 0 && errno == ENOENT;
    int rc = is_absent ? 0 : add_size(size, path, suffix, &ignored);
    free(path);
    return rc;
}

void receipt_write(const Pb__Task *task, const Pb__TaskReport *report)
{
    static const char *const suffixes[] = {ATTEMPT_OUTPUT_SUFFIXES};
    Pb__ReceiptFile files[ARRAY_LEN(suffixes)], *present[ARRAY_LEN(suffixes)];
    Pb__Receipt receipt = PB__RECEIPT__INIT;
    receipt.report = (Pb__TaskReport *)report;
    receipt.confirmed = !task->map || task->map->confirmed;
    receipt.files = present;
    for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
        pb__receipt_file__init(&files[i]);
        files[i].suffix = (char *)suffixes[i];
        if (measure(task->output, suffixes[i], &files[i].size) < 0)
            return;
        if (files[i].size)
            present[receipt.n_files++] = &files[i];
    }
    char *path = xasprintf("%s" ATTEMPT_RECEIPT, task->output);
    struct error err;
    if (frames_save(path, &receipt, &err) < 0)
        remove(path); /* if it stays, it is torn, and is not believed */
    free(path);
}

/* NULL unless the receipt and all its files are whole. */
static Pb__Receipt *load(const char *stem)
{
    char *path = xasprintf("%s" ATTEMPT_RECEIPT, stem);
    Pb__Receipt *receipt = frames_load(path, &pb__receipt__descriptor);
    free(path);
    for (size_t i = 0; receipt && i < receipt->n_files; i++) {
        uint64_t size;
        if (measure(stem, receipt->files[i]->suffix, &size) < 0 ||
            size != receipt->files[i]->size) {
            message_free(receipt);
            return NULL;
        }
    }
    return receipt;
}

static int move_file(const char *from, const char *to, const char *suffix, struct error *err)
{
    char *old_path = xasprintf("%s%s", from, suffix), *new_path = xasprintf("%s%s", to, suffix);
    int rc =
        rename(old_path, new_path) < 0 ? error_errno(err, "could not move \"%s\"", old_path) : 0;
    free(old_path);
    free(new_path);
    return rc;
}

/* The receipt goes first, so that of two attempts only one gets the files. */
static int move(const Pb__Receipt *receipt, const char *from, const char *to, struct error *err)
{
    int rc = move_file(from, to, ATTEMPT_RECEIPT, err);
    for (size_t i = 0; rc == 0 && i < receipt->n_files; i++)
        rc = move_file(from, to, receipt->files[i]->suffix, err);
    return rc;
}

/* Where the files of this attempt's task are kept between runs. NULL if it is no attempt. */
static char *kept_stem(const char *stem)
{
    struct attempt_id id;
    if (!attempt_id_parse(path_name(stem), &id))
        return NULL;
    return xasprintf("%.*s" STAGING_KEPT "/%c_%06" PRIu32, (int)(path_name(stem) - stem), stem,
                     id.task.kind, id.task.index);
}

/* The scheduler checks the result of an unconfirmed map, and trusts that of a confirmed one. */
static bool answers(const Pb__Receipt *receipt, const Pb__MapTask *map)
{
    const Pb__TaskReport *report = receipt->report;
    if (!report->entry || !report->exit || (map->has_row_limit && report->rows >= map->row_limit))
        return false;
    if (map->entry &&
        !position_equal(position_of_message(map->entry), position_of_message(report->entry)))
        return false;
    if (!map->confirmed || receipt->confirmed)
        return true;
    struct buf after = {0};
    enum context_verdict verdict =
        context_fold(slice_of_bytes(map->context), slice_of_bytes(report->effect), &after);
    buf_free(&after);
    return verdict == CONTEXT_HOLDS;
}

Pb__TaskReport *receipt_redeem(const Pb__Task *task)
{
    char *kept = kept_stem(task->output);
    Pb__Receipt *receipt = kept ? load(kept) : NULL;
    Pb__TaskReport *report = NULL;
    struct error ignored;
    if (receipt && (!task->map || answers(receipt, task->map))) {
        if (move(receipt, kept, task->output, &ignored) == 0)
            report = report_as_resumed(receipt->report);
        else
            output_remove_attempt(task->output);
    }
    if (report)
        bad_lines_rename(report->tally, path_name(task->output));
    message_free(receipt);
    free(kept);
    return report;
}

/* The stems of the receipts in dir, in order. */
static int list_stems(const char *dir, struct names *stems, struct error *err)
{
    struct names names = {0};
    int rc = files_list(dir, "", &names, err);
    for (size_t i = 0; i < names.count; i++) {
        struct slice name = names.items[i];
        if (!slice_ends_with(name, SLICE(ATTEMPT_RECEIPT)))
            continue;
        char *stem =
            xasprintf("%s/%.*s", dir, (int)(name.len - strlen(ATTEMPT_RECEIPT)), name.data);
        names_add(stems, slice_of(stem));
        free(stem);
    }
    names_free(&names);
    return rc;
}

static bool holds_work(const char *dir)
{
    struct names stems = {0};
    struct error ignored;
    bool found = false, listed = list_stems(dir, &stems, &ignored) == 0;
    for (size_t i = 0; listed && !found && i < stems.count; i++) {
        Pb__Receipt *receipt = load(stems.items[i].data);
        found = receipt && report_shows_work(receipt->report);
        message_free(receipt);
    }
    names_free(&stems);
    return found;
}

bool receipts_hold_work(const char *staging)
{
    char *kept = xasprintf("%s/" STAGING_KEPT, staging);
    bool found = holds_work(staging) || holds_work(kept);
    free(kept);
    return found;
}

static int keep(const char *stem, struct error *err)
{
    char *kept = kept_stem(stem);
    Pb__Receipt *receipt = kept ? load(stem) : NULL;
    int rc = 0;
    if (receipt) {
        output_remove_attempt(kept);
        rc = move(receipt, stem, kept, err);
    }
    message_free(receipt);
    free(kept);
    return rc;
}

int receipts_keep(const char *staging, struct error *err)
{
    char *dir = xasprintf("%s/" STAGING_KEPT, staging);
    struct names stems = {0};
    int rc = files_make_dirs(dir, 0777, err) < 0 ? -1 : list_stems(staging, &stems, err);
    for (size_t i = 0; rc == 0 && i < stems.count; i++)
        rc = keep(stems.items[i].data, err);
    names_free(&stems);
    free(dir);
    return rc;
}
