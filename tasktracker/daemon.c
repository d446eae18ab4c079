#include "tasktracker/daemon.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/rpc/daemon.h"
#include "tasktracker/uplink.h"
#include "web/tasktracker_pages.h"

enum { MAX_SLOTS = 4096 };

struct daemon {
    struct loop loop;
    char *name, *secret_path, *scratch_dir, *log_dir;
    int scratch_lock;
    struct address http_address;
    struct tasktracker_source source;
    struct web_server *web;
    struct uplink *uplink;
};

static int count_slots(const struct conf *conf, uint32_t *out, struct error *err)
{
    const char *property = "mapred.tasktracker.map.tasks.maximum";
    cpu_set_t cores;
    int64_t slots = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    if (conf_get(conf, property) && conf_get_int(conf, property, 0, MAX_SLOTS, &slots, err) < 0)
        return -1;
    *out = (uint32_t)slots;
    return 0;
}

/* Trackers that share a host each lock a numbered directory, and clear what its last owner left. */
static int claim_scratch_in(struct daemon *daemon, const char *root, struct error *err)
{
    int locked = 0;
    for (unsigned number = 1; locked == 0; number++) {
        char *dir = xasprintf("%s/tasktracker-%u", root, number);
        locked = daemon_lock_dir(dir, &daemon->scratch_lock, err);
        if (locked > 0)
            daemon->scratch_dir = xasprintf("%s/work", dir);
        free(dir);
    }
    return locked < 0 ? -1 : files_remove_tree(daemon->scratch_dir, err);
}

/* Takes the first of the listed directories that can be used. */
static int claim_scratch(struct daemon *daemon, const struct conf *conf, struct error *err)
{
    const char *value = conf_get(conf, "mapred.local.dir");
    char *list = xstrdup(value ? value : ""), *rest = list;
    int rc = error_set(err, ERR_USAGE, "it names none");
    for (char *item; !daemon->scratch_dir && (item = strtok_r(rest, ",", &rest));) {
        struct slice trimmed = slice_trim(slice_of(item));
        item[trimmed.data - item + trimmed.len] = '\0';
        char *root = daemon_absolute(trimmed.data, err);
        rc = root ? claim_scratch_in(daemon, root, err) : -1;
        free(root);
    }
    free(list);
    return rc < 0 ? error_wrap(err, "no directory of mapred.local.dir can be used") : 0;
}

static char *find_log_dir(const struct conf *conf, struct error *err)
{
    const char *chosen = getenv("TAGMILL_LOG_DIR");
    if (chosen && *chosen)
        return daemon_absolute(chosen, err);
    char *state = daemon_path(conf, "hadoop.tmp.dir", err);
    char *dir = state ? xasprintf("%s/logs", state) : NULL;
    free(state);
    return dir;
}

static Pb__TaskTrackerView *page_view(void *owner)
{
    return uplink_view(((struct daemon *)owner)->uplink);
}

/* The address of the pages makes the name unique on its host. */
static int serve_pages(struct daemon *daemon, const struct conf *conf, struct error *err)
{
    struct address *address = &daemon->http_address;
    if (address_from_conf(conf, "mapred.task.tracker.http.address", address, err) < 0)
        return -1;
    daemon->source = (struct tasktracker_source){daemon, page_view};
    daemon->web =
        web_server_new(daemon->loop.base, address, tasktracker_routes, &daemon->source, err);
    if (!daemon->web)
        return error_hint(err, "Port 0 in mapred.task.tracker.http.address picks a free one.");
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) < 0)
        return error_errno(err, "could not learn this host's name");
    *address = address_public(address);
    daemon->name = xasprintf("tracker_%s:%s", host, address_text(address).text);
    return 0;
}

static int start(struct daemon *daemon, const struct conf *conf, struct error *err)
{
    struct uplink_options options = {0};
    if (address_from_conf(conf, "mapred.job.tracker", &options.jobtracker, err) < 0 ||
        count_slots(conf, &options.pool.slots, err) < 0 ||
        !(daemon->secret_path = daemon_path(conf, "tagmill.secret.file", err)) ||
        !(daemon->log_dir = find_log_dir(conf, err)) || claim_scratch(daemon, conf, err) < 0 ||
        serve_pages(daemon, conf, err) < 0)
        return -1;
    options.name = daemon->name;
    options.secret_path = daemon->secret_path;
    options.pool.scratch_dir = daemon->scratch_dir;
    options.pool.log_dir = daemon->log_dir;
    daemon->uplink = uplink_new(daemon->loop.base, &options, err);
    if (!daemon->uplink)
        return -1;
    return daemon_announce(conf, daemon->name,
                           web_url(&daemon->http_address, "tasktracker.jsp").text, err);
}

static void stop(struct daemon *daemon)
{
    web_server_free(daemon->web);
    uplink_free(daemon->uplink);
    loop_destroy(&daemon->loop);
    if (daemon->scratch_lock >= 0)
        close(daemon->scratch_lock);
    free(daemon->name);
    free(daemon->secret_path);
    free(daemon->scratch_dir);
    free(daemon->log_dir);
}

int tasktracker_run(const struct conf *conf, struct error *err)
{
    struct daemon daemon = {.scratch_lock = -1};
    loop_init(&daemon.loop);
    loop_catch_stop_signals(&daemon.loop);
    int rc = start(&daemon, conf, err);
    while (rc == 0 && !daemon.loop.stopping)
        loop_turn(&daemon.loop);
    if (rc == 0)
        log_info("stopping");
    stop(&daemon);
    return rc;
}
