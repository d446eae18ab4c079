#include "common/job/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/base/files.h"

enum { WRITEBACK_STEP = 8 << 20 };

struct output_file {
    struct sink rows;
    const struct job *job;
    char *path; /* NULL for standard output */
    int fd;
    bool framed, begun;
    uint64_t size, written_back;
};

/* Takes bytes as they are to be stored. */
struct stored_sink {
    struct sink sink;
    struct output_file *file;
};

static const char *name_of(const struct output_file *file)
{
    return file->path ? file->job->output_path : "standard output";
}

/* Starting the disk early keeps the last fsync short. That fsync also reports any failure. */
static void note_written(struct output_file *file, size_t len)
{
    file->size += len;
    if (file->path && file->size - file->written_back >= WRITEBACK_STEP) {
        sync_file_range(file->fd, (off_t)file->written_back,
                        (off_t)(file->size - file->written_back), SYNC_FILE_RANGE_WRITE);
        file->written_back = file->size;
    }
}

static int store(struct output_file *file, struct slice bytes, struct error *err)
{
    if (files_write_all(file->fd, bytes, name_of(file), err) < 0)
        return -1;
    note_written(file, bytes.len);
    return 0;
}

static int write_stored(struct sink *sink, struct slice bytes, struct error *err)
{
    return store(((struct stored_sink *)sink)->file, bytes, err);
}

/* Writes text as a compressed stream of its own, if the job compresses. */
static int encode(struct output_file *file, struct slice text, struct error *err)
{
    struct stored_sink out = {{write_stored}, file};
    struct encoder *encoder = encoder_new(file->job->compression, &out.sink);
    int rc = sink_write(encoder_sink(encoder), text, err) < 0 ? -1 : encoder_finish(encoder, err);
    encoder_free(encoder);
    return rc;
}

static int begin(struct output_file *file, struct error *err)
{
    bool wants_header = file->framed && !file->begun && file->job->header.len;
    file->begun = true;
    return wants_header ? encode(file, buf_slice(&file->job->header), err) : 0;
}

static int end(struct output_file *file, struct error *err)
{
    if (begin(file, err) < 0)
        return -1;
    /* A file of no bytes is no valid compressed file, so even an empty footer may be needed. */
    bool wants_footer = file->framed && (file->job->footer.len || file->size == 0);
    return wants_footer ? encode(file, buf_slice(&file->job->footer), err) : 0;
}

static int write_rows(struct sink *sink, struct slice bytes, struct error *err)
{
    struct output_file *file = (struct output_file *)sink;
    return begin(file, err) < 0 ? -1 : store(file, bytes, err);
}

static struct output_file *open_file(const struct job *job, const char *path, int flags,
                                     bool framed, struct error *err)
{
    int fd = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666) : STDOUT_FILENO;
    if (fd < 0) {
        bool unseen = errno == ENOENT;
        error_errno(err, "could not create \"%s\"", path);
        if (unseen)
            error_hint(err, "The output's directory must be one that every host shares, and its "
                            "hidden staging directory must stay until the job ends.");
        return NULL;
    }
    struct output_file *file = xmalloc(sizeof *file);
    *file = (struct output_file){.rows = {write_rows},
                                 .job = job,
                                 .path = path ? xstrdup(path) : NULL,
                                 .fd = fd,
                                 .framed = framed};
    return file;
}

struct output_file *output_open_attempt(const struct job *job, const char *path, struct error *err)
{
    return open_file(job, path, O_EXCL, job->output_kind == OUTPUT_DIRECTORY, err);
}

struct output_file *output_open_framed(const struct job *job, const char *path, struct error *err)
{
    return open_file(job, path, O_TRUNC, true, err);
}

struct output_file *output_open_begun(const struct job *job, const char *path, struct error *err)
{
    struct output_file *file = output_open_framed(job, path, err);
    if (!file || begin(file, err) == 0)
        return file;
    output_discard(file);
    return NULL;
}

struct output_file *output_open_behind(const struct job *job, const char *path, uint64_t size,
                                       struct error *err)
{
    struct output_file *file = open_file(job, path, O_APPEND, true, err);
    if (!file)
        return NULL;
    file->begun = true;
    file->size = file->written_back = size;
    if (ftruncate(file->fd, (off_t)size) == 0)
        return file;
    error_errno(err, "could not cut \"%s\" to size", path);
    output_leave(file);
    return NULL;
}

uint64_t output_size(const struct output_file *file)
{
    return file->size;
}

struct sink *output_sink(struct output_file *file)
{
    return &file->rows;
}

int output_add_text(struct output_file *file, struct slice text, struct error *err)
{
    return begin(file, err) < 0 ? -1 : encode(file, text, err);
}

/* copy_file_range lets the file system share blocks, or copy on its server. Not all can. */
static ssize_t copy_some(int from, int to)
{
    ssize_t copied = TEMP_FAILURE_RETRY(copy_file_range(from, NULL, to, NULL, WRITEBACK_STEP, 0));
    if (copied < 0 && (errno == EXDEV || errno == EINVAL || errno == ENOSYS || errno == ENOTSUP))
        return TEMP_FAILURE_RETRY(sendfile(to, from, NULL, WRITEBACK_STEP));
    return copied;
}

int output_add_piece(struct output_file *file, const char *path, struct error *err)
{
    if (begin(file, err) < 0)
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "could not open \"%s\"", path);
    ssize_t copied;
    while ((copied = copy_some(fd, file->fd)) > 0)
        note_written(file, (size_t)copied);
    int rc = copied < 0 ? error_errno(err, "could not copy \"%s\" to the output", path) : 0;
    if (close(fd) < 0 && rc == 0)
        rc = error_errno(err, "could not close \"%s\"", path);
    return rc;
}

int output_sync(struct output_file *file, struct error *err)
{
    if (fsync(file->fd) == 0)
        return 0;
    error_errno(err, "could not sync \"%s\"", name_of(file));
    unlink(file->path); /* the error above is the one to report */
    return -1;
}

static int make_durable(struct output_file *file, struct error *err)
{
    if (output_sync(file, err) < 0)
        return -1;
    int fd = file->fd;
    file->fd = -1;
    return close(fd) < 0 ? error_errno(err, "could not close \"%s\"", name_of(file)) : 0;
}

int output_finish(struct output_file *file, struct error *err)
{
    if (end(file, err) < 0 || (file->path && make_durable(file, err) < 0)) {
        output_discard(file);
        return -1;
    }
    free(file->path);
    free(file);
    return 0;
}

void output_leave(struct output_file *file)
{
    if (!file)
        return;
    /* NFS reports here that a write has failed. */
    if (file->path && file->fd >= 0 && close(file->fd) < 0)
        unlink(file->path);
    free(file->path);
    free(file);
}

void output_discard(struct output_file *file)
{
    if (file && file->path)
        unlink(file->path); /* if that fails, it goes with the staging directory */
    output_leave(file);
}
