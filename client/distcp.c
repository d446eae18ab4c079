/* tagmill distcp: copies files and trees, as a job of maps. */
#include "client/command.h"
#include "client/fs/shell.h"
#include "client/launch.h"
#include "client/submission.h"
#include "common/base/message.h"
#include "common/conf/inputs.h"
#include "common/fs/paths.h"
#include "common/job/copy_job.h"

/* Hadoop's. */
enum status { SUCCEEDED = 0, FAILED = 25, TWO_SOURCES = 254, WRONG_USAGE = 255 };

#define USUAL_MAPS "8"

static int find_sources(const struct invocation *call, struct conf *conf, struct fs_entries *out,
                        struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i + 1 < call->word_count; i++)
        rc = shell_expand(conf_get(conf, DEFAULT_FS_PROPERTY), call->words[i], out, err);
    char **paths = xcalloc(out->count, sizeof *paths);
    for (size_t i = 0; rc == 0 && i < out->count; i++)
        if (strcmp(fs_name(paths[i] = out->items[i].path), "..") == 0)
            rc = error_set(err, ERR_USAGE, "\"%s\" has no name of its own", paths[i]);
    if (rc == 0)
        conf_set_inputs(conf, paths, out->count);
    free(paths);
    return rc;
}

/* One source becomes the target, unless that is a directory already. */
static int set_target(struct conf *conf, const struct fs_entries *sources, const char *path,
                      bool ends_with_slash, struct error *err)
{
    struct fs_status target;
    if (fs_stat(path, &target, err) < 0)
        return -1;
    bool is_one_file = sources->count == 1 && sources->items->status.kind != FS_DIRECTORY;
    if (is_one_file && target.kind != FS_DIRECTORY && !ends_with_slash) {
        char *parent = path_parent(path);
        conf_set(conf, COPY_TARGET_PROPERTY, parent);
        conf_set(conf, COPY_NAME_PROPERTY, fs_name(path));
        free(parent);
        return 0;
    }
    if (target.kind != FS_ABSENT && target.kind != FS_DIRECTORY)
        return error_set(err, ERR_USAGE, "the target \"%s\" is no directory", path);
    conf_set(conf, COPY_TARGET_PROPERTY, path);
    if (target.kind == FS_ABSENT && sources->count == 1 && !is_one_file)
        conf_set(conf, COPY_NAME_PROPERTY, ".");
    return 0;
}

static void set_usual(struct conf *conf, const char *name, const char *value)
{
    if (!conf_get(conf, name))
        conf_set(conf, name, value);
}

static int describe(const struct invocation *call, struct conf *conf, struct error *err)
{
    for (size_t i = 0; i < call->word_count; i++)
        if (call->words[i][0] == '-')
            return error_set(err, ERR_USAGE, "distcp has no option %s", call->words[i]);
    if (call->word_count < 2)
        return error_set(err, ERR_USAGE, "usage: tagmill distcp %s", call->command->usage);
    const char *word = call->words[call->word_count - 1];
    struct fs_entries sources = {0};
    char *given = shell_path(conf_get(conf, DEFAULT_FS_PROPERTY), word, err);
    char *target = given ? path_absolute(given, err) : NULL;
    int rc = target ? find_sources(call, conf, &sources, err) : -1;
    for (size_t i = 0; rc == 0 && i < sources.count; i++)
        rc = shell_check_apart(sources.items[i].path, target, err);
    if (rc == 0)
        rc = set_target(conf, &sources, target, slice_ends_with(slice_of(word), SLICE("/")), err);
    fs_entries_free(&sources);
    free(target);
    free(given);
    conf_unset(conf, "mapred.output.dir");
    conf_set(conf, "mapred.map.tasks.speculative.execution", "false");
    set_usual(conf, "mapred.job.name", "distcp");
    set_usual(conf, "mapred.map.tasks", USUAL_MAPS);
    /* A copy waits for the network, not for a core. */
    char *maps = xstrdup(conf_get(conf, "mapred.map.tasks"));
    set_usual(conf, "tagmill.threads", maps);
    free(maps);
    submission_name_user(conf);
    return rc;
}

/* Planning would refuse the same, but only once the target is made. */
static int check_sources(const struct conf *conf, struct error *err)
{
    Pb__Plan *plan = xmalloc(sizeof *plan);
    pb__plan__init(plan);
    int rc = copy_job_list(conf, plan, err);
    message_free(plan);
    return rc;
}

static int report(const struct error *err)
{
    error_report(err);
    return err->kind == ERR_USAGE ? WRONG_USAGE : FAILED;
}

static int distcp_main(const struct invocation *call, struct error *err)
{
    struct conf *conf = invocation_conf(call, NULL, err);
    if (!conf || describe(call, conf, err) < 0) {
        conf_free(conf);
        return -1;
    }
    struct job *job = job_new(conf, err);
    int status = job ? check_sources(job->conf, err) : -1;
    if (status > 0) {
        error_report(err);
        status = TWO_SOURCES;
    } else if (status == 0 && (fs_make_dirs(conf_get(job->conf, COPY_TARGET_PROPERTY), err) < 0 ||
                               launch_job(job, err) != LAUNCH_SUCCEEDED)) {
        status = -1;
    }
    job_free(job);
    return status;
}

static const struct command_option options[] = {
    {.name = "-update",
     .property = COPY_UPDATE_PROPERTY,
     .help = "also replace the files whose content differs"},
    {.name = "-skipcrccheck",
     .property = COPY_BY_SIZE_PROPERTY,
     .help = "with -update, compare only sizes"},
    {.name = "-overwrite", .property = COPY_OVERWRITE_PROPERTY, .help = "replace all files"},
    {.name = "-m",
     .argument = "N",
     .property = "mapred.map.tasks",
     .help = "share the files among about N maps (" USUAL_MAPS ")"},
    {.name = "-fs",
     .argument = "URI",
     .property = DEFAULT_FS_PROPERTY,
     .help = "the file system of paths with no scheme"},
    {0},
};

const struct command command_distcp = {
    .name = "distcp",
    .summary = "copy files and trees between stores, as a job",
    .usage = "[-update | -overwrite] [-m N] SOURCE... TARGET",
    .details = "Runs on the cluster if there is one, and otherwise, or with -jt local, here.\n"
               "Files that the target has already are skipped. With -update or -overwrite, a\n"
               "directory's content goes into the target, and not the directory itself.\n",
    .examples = "  tagmill distcp -update /data/dumps s3://bucket/dumps\n",
    .syntax = SYNTAX_WORDS,
    .options = options,
    .run = distcp_main,
    .report = report,
};
