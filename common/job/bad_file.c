#include "common/job/bad_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/job/destination.h"
#include "common/job/output_file.h"
#include "common/job/paths.h"
#include "common/job/staging.h"
#include "common/records/options.h"

#define FILE_PROPERTY "tagmill.bad.file"
#define NOTES_BAD_FILES ".input.bad-files"

/* rows.csv.gz has rows.bad.jsonl beside it. */
static char *path_beside(const struct job *job)
{
    const char *path = job->output_path, *name = path_name(path);
    size_t len = strlen(name);
    if (job->compression && compression_for_path(name))
        len -= strlen(compression_extension(job->compression));
    const char *dot = memrchr(name, '.', len);
    return xasprintf("%.*s.bad.jsonl", (int)((dot ? dot : name + len) - path), path);
}

static int choose_given(struct job *job, const char *given, struct error *err)
{
    char *absolute = path_absolute(given, err);
    if (!absolute)
        return -1;
    conf_set(job->conf, FILE_PROPERTY, absolute);
    job->bad_path = path_behind_links(absolute);
    free(absolute);
    if (!job->output_path || strcmp(job->bad_path, job->output_path) != 0)
        return 0;
    return error_set(err, ERR_USAGE, "--bad-file names the output itself");
}

int bad_file_choose(struct job *job, struct error *err)
{
    struct input_options options;
    if (input_options_read(job->conf, &options, err) < 0)
        return -1;
    job->skips_bad = options.skips_bad;
    const char *given = conf_get(job->conf, FILE_PROPERTY);
    if (given)
        return choose_given(job, given, err);
    if (job->skips_bad && job->output_kind != OUTPUT_STDOUT)
        job->bad_path = job->output_kind == OUTPUT_FILE ? path_beside(job)
                                                        : xasprintf("%s/_bad", job->output_path);
    return 0;
}

static bool lies_in_output(const struct job *job)
{
    return job->bad_path && job->output_kind == OUTPUT_DIRECTORY &&
           path_is_within(job->bad_path, job->output_path);
}

/* Such as /dev/null or a pipe, which are written as they are. */
static bool is_device(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

static int check_name_in_output(const struct job *job, struct error *err)
{
    const char *name = job->bad_path + strlen(job->output_path) + 1;
    if (!strchr(name, '/') && strncmp(name, "part-", strlen("part-")) != 0 &&
        strcmp(name, "_SUCCESS") != 0)
        return 0;
    error_set(err, ERR_USAGE, "--bad-file cannot be \"%s\" in the output directory", name);
    return error_hint(err, "Leave it out, and the bad records go to _bad there.");
}

int bad_file_check(const struct job *job, const Pb__Plan *plan, struct error *err)
{
    if (lies_in_output(job))
        return check_name_in_output(job, err);
    if (!job->bad_path || is_device(job->bad_path))
        return 0;
    const struct job of_file = {.conf = job->conf,
                                .output_kind = OUTPUT_FILE,
                                .output_path = job->bad_path,
                                .overwrite = job->overwrite};
    char *parent = path_parent(job->bad_path), *inside = xasprintf("%s/", job->bad_path);
    int rc = destination_check(&of_file, plan, err);
    if (rc == 0 && access(inside, F_OK) == 0)
        rc = error_set(err, ERR_USAGE, "\"%s\" is a directory", job->bad_path);
    if (rc == 0 && (rc = files_make_dirs(parent, 0777, err)) == 0 && access(parent, W_OK) < 0)
        rc = error_errno(err, "could not write in \"%s\"", parent);
    free(inside);
    free(parent);
    return rc < 0 ? error_wrap(err, "cannot keep bad records") : 0;
}

static int write_line(struct sink *sink, struct slice line, struct error *err)
{
    struct bad_lines *lines = (struct bad_lines *)sink;
    if (!lines->staging)
        return 0;
    if (!lines->file) {
        char *path = xasprintf("%s/%s" ATTEMPT_BAD, lines->staging, lines->attempt);
        lines->file = output_open_framed(&lines->plain, path, err);
        free(path);
    }
    return lines->file ? sink_write(output_sink(lines->file), line, err) : -1;
}

void bad_lines_init(struct bad_lines *lines, const struct job *job, const char *staging,
                    const char *attempt)
{
    char *shown = job->bad_path ? job->bad_path : (char *)staging;
    *lines = (struct bad_lines){{write_line}, staging, attempt, .plain.output_path = shown};
}

int bad_lines_finish(struct bad_lines *lines, struct tally *tally, struct error *err)
{
    struct output_file *file = lines->file;
    if (!file)
        return 0;
    lines->file = NULL;
    tally_add(tally, NOTES_BAD_FILES, lines->attempt, 1);
    return output_finish(file, err);
}

void bad_lines_free(struct bad_lines *lines)
{
    output_discard(lines->file);
}

void bad_lines_rename(Pb__Tally *tally, const char *attempt)
{
    for (size_t i = 0; i < tally->n_entries; i++) {
        if (strcmp(tally->entries[i]->group, NOTES_BAD_FILES) == 0) {
            free(tally->entries[i]->name);
            tally->entries[i]->name = xstrdup(attempt);
        }
    }
}

static bool names_piece(const struct tally_entry *entry)
{
    return strcmp(entry->group, NOTES_BAD_FILES) == 0;
}

/* A file that the user has named is always made, so that a script can count on it. */
static bool is_wanted(const struct job *job, const struct tally *tally)
{
    for (size_t i = 0; i < tally->count; i++)
        if (names_piece(&tally->entries[i]))
            return true;
    return conf_get(job->conf, FILE_PROPERTY);
}

static int write_pieces(const Pb__Plan *plan, const struct tally *tally, int fd, const char *name,
                        struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < tally->count; i++) {
        if (!names_piece(&tally->entries[i]))
            continue;
        char *piece = xasprintf("%s/%s" ATTEMPT_BAD, plan->staging, tally->entries[i].name);
        rc = files_copy_to(piece, fd, name, err);
        free(piece);
    }
    return rc;
}

static int write_file(const Pb__Plan *plan, const struct tally *tally, const char *path,
                      struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_errno(err, "could not create \"%s\"", path);
    int rc = write_pieces(plan, tally, fd, path, err);
    if (rc == 0 && !is_device(path) && fsync(fd) < 0)
        rc = error_errno(err, "could not sync \"%s\"", path);
    if (close(fd) < 0 && rc == 0)
        rc = error_errno(err, "could not close \"%s\"", path);
    return rc;
}

int bad_file_add_to(const struct job *job, const Pb__Plan *plan, const struct tally *tally,
                    const char *draft, struct error *err)
{
    if (!lies_in_output(job) || !is_wanted(job, tally))
        return 0;
    char *path = xasprintf("%s/%s", draft, path_name(job->bad_path));
    int rc = write_file(plan, tally, path, err);
    free(path);
    return rc;
}

static int replace_file(const Pb__Plan *plan, const struct tally *tally, const char *path,
                        struct error *err)
{
    char *parent = path_parent(path);
    char *draft = xasprintf("%s/.tagmill-bad-%08" PRIx32, parent, arc4random());
    int rc = write_file(plan, tally, draft, err);
    if (rc == 0 && rename(draft, path) < 0)
        rc = error_errno(err, "could not publish \"%s\"", path);
    if (rc == 0)
        rc = files_sync(parent, err);
    else
        unlink(draft); /* the error above is the one to report */
    free(draft);
    free(parent);
    return rc;
}

int bad_file_publish(const struct job *job, const Pb__Plan *plan, const struct tally *tally,
                     struct error *err)
{
    const char *path = job->bad_path;
    if (!job->skips_bad || lies_in_output(job))
        return 0;
    if (!path)
        return write_pieces(plan, tally, STDERR_FILENO, "standard error", err);
    if (is_device(path))
        return write_file(plan, tally, path, err);
    if (is_wanted(job, tally))
        return replace_file(plan, tally, path, err);
    if (job->overwrite && unlink(path) < 0 && errno != ENOENT) /* it tells of the old output */
        return error_errno(err, "could not remove \"%s\"", path);
    return 0;
}
