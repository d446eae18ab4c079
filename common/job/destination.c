#include "common/job/destination.h"

#include <errno.h>
#include <glob.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/conf/inputs.h"
#include "common/job/hadoop_codecs.h"
#include "common/job/paths.h"

#define OUTPUT_PROPERTY "mapred.output.dir"
#define FORMAT_PROPERTY "tagmill.output.format"

static const char *const refused_extensions[] = {".json", ".parquet", ".xlsx"};

static bool is_extension(struct slice extension, const char *known)
{
    return extension.len == strlen(known) && strncasecmp(extension.data, known, extension.len) == 0;
}

/* The extension before that of the compression, with its dot; empty if there is none. */
static struct slice format_extension(const char *name, const struct compression *compression)
{
    size_t len = strlen(name) - (compression ? strlen(compression_extension(compression)) : 0);
    const char *dot = memrchr(name, '.', len);
    return dot ? slice_between(dot, name + len) : SLICE("");
}

/* Makes the output one file, if its name says so. */
static int read_extension(struct job *job, const char *name, struct error *err)
{
    const struct compression *compression = compression_for_path(name);
    struct slice extension = format_extension(name, compression);
    for (size_t i = 0; i < ARRAY_LEN(refused_extensions); i++) {
        if (is_extension(extension, refused_extensions[i])) {
            error_set(err, ERR_USAGE, "cannot write \"%s\": there is no %s format", name,
                      refused_extensions[i]);
            return error_hint(err, "Use .jsonl for JSON lines, or .csv, .tsv or .xml.");
        }
    }
    bool is_any_text = is_extension(extension, ".txt");
    const struct row_format *format = is_any_text ? NULL : row_format_for_extension(extension);
    if (!format && !is_any_text)
        return 0;
    if (format && job->format && !is_extension(extension, job->format->extension)) {
        error_set(err, ERR_USAGE, "%s asks for %s, but \"%s\" is named as %s",
                  conf_get(job->conf, FORMAT_PROPERTY) ? conf_label(job->conf, FORMAT_PROPERTY)
                                                       : "--template",
                  job->format->name, name, format->name);
        return error_hint(err, "Leave the format to the extension, or make the two agree.");
    }
    job->output_kind = OUTPUT_FILE;
    job->compression = compression;
    job->format = job->format ? job->format : format;
    return 0;
}

static int make_absolute(struct conf *conf, const char *path, struct error *err)
{
    if (slice_starts_with(slice_of(path), SLICE("file:///"))) {
        conf_set(conf, OUTPUT_PROPERTY, path + strlen("file://"));
        return 0;
    }
    if (strncmp(path + strcspn(path, ":/"), "://", 3) == 0) {
        error_set(err, ERR_USAGE, "cannot write to the URL \"%s\"", path);
        return error_hint(err, "Give the output a path on a local or mounted disk.");
    }
    char *absolute = path_absolute(path, err);
    if (!absolute)
        return -1;
    conf_set(conf, OUTPUT_PROPERTY, absolute);
    free(absolute);
    return 0;
}

static int choose_path(struct job *job, const char *given, struct error *err)
{
    size_t len = strlen(given);
    while (len > 1 && given[len - 1] == '/')
        len--;
    char *path = xstrndup(given, len);
    job->output_kind = OUTPUT_DIRECTORY;
    job->output_path = path_behind_links(path);
    int rc = given[len] ? 0 : read_extension(job, path_name(path), err);
    free(path);
    const char *name = path_name(job->output_path);
    if (rc == 0 && (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)) {
        error_set(err, ERR_USAGE, "the output \"%s\" has no name of its own", given);
        return error_hint(err, "Name a new file or directory, as in -o rows.csv or -o out.");
    }
    return rc;
}

static int choose_format(struct job *job, struct error *err)
{
    const char *format = conf_get(job->conf, FORMAT_PROPERTY);
    if (format && !(job->format = row_format_named(format, err)))
        return -1;
    if (!conf_get(job->conf, "tagmill.output.template"))
        return 0;
    if (job->format && job->format != &text_format)
        return error_set(err, ERR_USAGE, "--template is for the format text, not %s", format);
    job->format = &text_format;
    return 0;
}

int destination_choose(struct job *job, struct error *err)
{
    if (choose_format(job, err) < 0)
        return -1;
    const char *path = conf_get(job->conf, OUTPUT_PROPERTY);
    if (path && !*path)
        return error_set(err, ERR_USAGE, "%s is empty", conf_label(job->conf, OUTPUT_PROPERTY));
    if (path && strcmp(path, "-") != 0 &&
        (make_absolute(job->conf, path, err) < 0 ||
         choose_path(job, conf_get(job->conf, OUTPUT_PROPERTY), err) < 0))
        return -1;
    if (!job->format)
        job->format = &csv_format;
    if (job->output_kind == OUTPUT_DIRECTORY &&
        (hadoop_codec_read(job->conf, &job->compression, err) < 0 ||
         conf_get_bool(job->conf, "tagmill.output.lazy", &job->is_lazy, err) < 0))
        return -1;
    return 0;
}

static int overlap(const struct job *job, const char *input, struct error *err)
{
    error_set(err, ERR_USAGE, "the output \"%s\" overlaps the input \"%s\"", job->output_path,
              input);
    return error_hint(err, "Put the output somewhere else.");
}

/* True if path, or a directory on the way to it, leads into dir. */
static bool leads_through(const char *path, const char *dir)
{
    char *prefix = xstrdup(path);
    bool found = false;
    for (char *end = prefix + strlen(prefix); !found && end > prefix; end = strrchr(prefix, '/')) {
        *end = '\0';
        char *resolved = path_resolved(prefix);
        found = path_is_within(resolved, dir);
        free(resolved);
    }
    free(prefix);
    return found;
}

static int check_input_files(const struct job *job, const Pb__Plan *plan, const char *output,
                             struct error *err)
{
    if (access(output, F_OK) < 0)
        return 0;
    for (size_t i = 0; i < plan->n_inputs; i++)
        if (plan->inputs[i]->path[0] == '/' && leads_through(plan->inputs[i]->path, output))
            return overlap(job, plan->inputs[i]->name, err);
    return 0;
}

static bool names_directory_around(const char *pattern, const char *output)
{
    glob_t matches = {0};
    bool literal = access(pattern, F_OK) == 0, found = false;
    if (!literal && glob(pattern, GLOB_BRACE | GLOB_NOSORT | GLOB_ONLYDIR, NULL, &matches) != 0)
        matches.gl_pathc = 0;
    for (size_t i = 0; !found && i < (literal ? 1 : matches.gl_pathc); i++) {
        char *dir = realpath(literal ? pattern : matches.gl_pathv[i], NULL);
        found = dir && path_is_within(output, dir);
        free(dir);
    }
    globfree(&matches);
    return found;
}

/* The next run of the same command would read this one's output. */
static int check_input_directories(const struct job *job, const char *output, struct error *err)
{
    char **patterns = conf_get_inputs(job->conf, err);
    int rc = patterns ? 0 : -1;
    for (size_t i = 0; rc == 0 && patterns[i]; i++)
        if (names_directory_around(patterns[i], output))
            rc = overlap(job, patterns[i], err);
    free(patterns);
    return rc;
}

static int check_working_directory(const struct job *job, const char *output, struct error *err)
{
    char *here = getcwd(NULL, 0);
    bool inside = here && path_is_within(here, output);
    free(here);
    if (!inside)
        return 0;
    error_set(err, ERR_USAGE, "the output \"%s\" holds the working directory", job->output_path);
    return error_hint(err, "Name a new file or directory inside it.");
}

int destination_check_existing(const struct job *job, struct error *err)
{
    struct stat info;
    if (lstat(job->output_path, &info) < 0)
        return errno == ENOENT ? 0 : error_errno(err, "cannot write \"%s\"", job->output_path);
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
        error_set(err, ERR_USAGE, "the output \"%s\" is neither a file nor a directory",
                  job->output_path);
        return error_hint(err, "To write to a device or a pipe, leave out -o and redirect.");
    }
    if (job->overwrite)
        return 0;
    error_set(err, ERR_BAD_INPUT, "the output \"%s\" already exists", job->output_path);
    return error_hint(err, "Choose another name, or replace it with --overwrite.");
}

int destination_check(const struct job *job, const Pb__Plan *plan, struct error *err)
{
    char *output = path_resolved(job->output_path);
    bool refused = check_input_files(job, plan, output, err) < 0 ||
                   check_input_directories(job, output, err) < 0 ||
                   check_working_directory(job, output, err) < 0;
    free(output);
    return refused ? -1 : destination_check_existing(job, err);
}
