/* Puts the winners' files together, inside the staging directory. */
#include "common/job/staging.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/job/bad_file.h"
#include "common/job/output_file.h"
#include "common/job/side_files.h"
#include "common/schema/schema.h"

enum { LEAST_PART_DIGITS = 5 };

static int finish_after(int rc, struct output_file *file, struct error *err)
{
    if (rc == 0)
        return output_finish(file, err);
    output_discard(file);
    return -1;
}

int staging_write_count(const struct job *job, const char *path, int64_t rows, struct error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRId64 "\n", rows);
    struct output_file *file = output_open_framed(job, path, err);
    return finish_after(file ? output_add_text(file, slice_of(text), err) : -1, file, err);
}

static int join_pieces(const struct job *job, const Pb__Plan *plan,
                       const struct output_manifest *manifest, const char *path, struct error *err)
{
    struct output_file *file = output_open_framed(job, path, err);
    int rc = file ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < manifest->count; i++) {
        if (!manifest->attempts[i])
            continue;
        char *piece = output_attempt_path(plan, manifest->attempts[i]);
        rc = output_add_piece(file, piece, err);
        free(piece);
    }
    return finish_after(rc, file, err);
}

/* All have the same width, so that they sort in order. */
static char *part_path(const struct job *job, const char *dir, size_t index, size_t count)
{
    int digits = snprintf(NULL, 0, "%zu", count - 1);
    return xasprintf("%s/part-%0*zu%s%s", dir, MAX(digits, LEAST_PART_DIGITS), index,
                     job->extension ? job->extension : job->format->extension,
                     job->compression ? compression_extension(job->compression) : "");
}

static int place_part(const struct job *job, const char *path, const char *part, struct error *err)
{
    if (!path) {
        struct output_file *file = output_open_framed(job, part, err);
        return file ? output_finish(file, err) : -1;
    }
    if (access(part, F_OK) == 0) /* it was moved before a crash */
        return 0;
    return rename(path, part) < 0 ? error_errno(err, "could not publish \"%s\"", path) : 0;
}

/* With its side files; a lazy job leaves out a part of no bytes. */
static int place_task(const struct job *job, const Pb__Plan *plan, const char *attempt,
                      const char *suffix, const char *dir, const char *part, struct error *err)
{
    char *path = attempt ? xasprintf("%s/%s%s", plan->staging, attempt, suffix) : NULL;
    struct stat info;
    bool is_left_out = job->is_lazy && (!path || (stat(path, &info) == 0 && info.st_size == 0));
    int rc = path ? side_files_publish(path, dir, err) : 0;
    if (rc == 0 && !is_left_out)
        rc = place_part(job, path, part, err);
    free(path);
    return rc;
}

static int add_note(const struct job *job, const char *dir, const char *name, struct slice text,
                    struct error *err)
{
    const struct job bare = {.output_path = job->output_path};
    char *path = xasprintf("%s/%s", dir, name);
    struct output_file *file = output_open_framed(&bare, path, err);
    free(path);
    return finish_after(file ? output_add_text(file, text, err) : -1, file, err);
}

static int add_hive_schema(const struct job *job, const char *dir, struct error *err)
{
    if (job->format != &hive_format || !job->column_count)
        return 0;
    struct buf text = {0};
    struct warnings none = {0};
    int rc = schema_write(job, "hive", &text, &none, err);
    if (rc == 0)
        rc = add_note(job, dir, "_schema.hql", buf_slice(&text), err);
    warnings_free(&none);
    buf_free(&text);
    return rc;
}

static int mark_success(const struct job *job, const char *dir, struct error *err)
{
    if (add_hive_schema(job, dir, err) < 0 || add_note(job, dir, "_SUCCESS", SLICE(""), err) < 0)
        return -1;
    return files_sync(dir, err);
}

/* The parts are the attempts' files with this suffix. */
static int place_parts(const struct job *job, const Pb__Plan *plan,
                       const struct output_manifest *manifest, const char *suffix, const char *dir,
                       struct error *err)
{
    size_t count = job->counts ? 1 : manifest->count;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        char *part = part_path(job, dir, i, count);
        rc = job->counts ? staging_write_count(job, part, manifest->rows, err)
                         : place_task(job, plan, manifest->attempts[i], suffix, dir, part, err);
        free(part);
    }
    return rc;
}

static int gather_table(const struct job_table *table, const Pb__Plan *plan,
                        const struct output_manifest *manifest, const char *parent,
                        struct error *err)
{
    char *dir = xasprintf("%s/%s", parent, table->name);
    char *suffix = xasprintf(ATTEMPT_TABLES "/%s", table->name);
    bool failed = files_make_dirs(dir, 0777, err) < 0 ||
                  place_parts(table->job, plan, manifest, suffix, dir, err) < 0 ||
                  mark_success(table->job, dir, err) < 0;
    free(suffix);
    free(dir);
    return failed ? -1 : 0;
}

static int gather_parts(const struct job *job, const Pb__Plan *plan,
                        const struct output_manifest *manifest, const char *dir, struct error *err)
{
    if (files_make_dirs(dir, 0777, err) < 0 ||
        bad_file_add_to(job, plan, manifest->tally, dir, err) < 0 ||
        side_files_publish_noted(plan->staging, manifest->tally, dir, err) < 0)
        return -1;
    int rc = job->table_count ? 0 : place_parts(job, plan, manifest, "", dir, err);
    for (size_t i = 0; rc == 0 && i < job->table_count; i++)
        rc = gather_table(&job->tables[i], plan, manifest, dir, err);
    return rc < 0 ? -1 : mark_success(job, dir, err);
}

static int make_draft(const struct job *job, const Pb__Plan *plan,
                      const struct output_manifest *manifest, struct error *err)
{
    char *draft = staging_path(plan, STAGING_DRAFT);
    int rc;
    if (job->output_kind == OUTPUT_DIRECTORY)
        rc = gather_parts(job, plan, manifest, draft, err);
    else if (job->counts)
        rc = staging_write_count(job, draft, manifest->rows, err);
    else
        rc = join_pieces(job, plan, manifest, draft, err);
    free(draft);
    return rc;
}

int staging_assemble(const struct job *job, const Pb__Plan *plan,
                     const struct output_manifest *manifest, struct error *err)
{
    char *result = staging_path(plan, STAGING_RESULT);
    uint64_t inode;
    int rc = staging_inode(result, &inode, err);
    free(result);
    /* The whole file of a job that counts is empty, and gives way to the number. */
    bool needs_count = job->counts && job->output_kind == OUTPUT_FILE;
    if (rc < 0 || (inode && !needs_count))
        return rc;
    if (make_draft(job, plan, manifest, err) < 0)
        return -1;
    return staging_rename(plan, STAGING_DRAFT, STAGING_RESULT, err);
}
