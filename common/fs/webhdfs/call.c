#include "common/fs/webhdfs/call.h"

#include "common/fs/url.h"

const char *webhdfs_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t webhdfs_number(const json_t *object, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(object, key));
    return (uint64_t)MAX(number, 0);
}

int webhdfs_check_name(const char *path, struct error *err)
{
    if (!strchr(url_path(path), '%'))
        return 0;
    error_set(err, ERR_BAD_INPUT, "WebHDFS confuses files that have a \"%%\" in their path");
    return error_hint(err, "Use another name. \"tagmill fs -mv\" can change it.");
}

static json_t *parse(const struct http_response *response)
{
    return response->body.len ? json_loadb(response->body.data, response->body.len, 0, NULL) : NULL;
}

static bool may_pass(long status, const char *exception, const char *message)
{
    /* A DataNode passes on what the NameNode has told it as a mere IOException. */
    static const char *const passing[] = {
        "SafeModeException",
        "RetriableException",
        "BlockMissingException",
        "Could not obtain block",
        "AlreadyBeingCreatedException",
        "RecoveryInProgressException",
        "Failed to find datanode",
        "ConnectException",
        "in safe mode",
    };
    for (size_t i = 0; i < ARRAY_LEN(passing); i++)
        if (strstr(exception, passing[i]) || strstr(message, passing[i]))
            return true;
    return http_is_transient(status);
}

enum try webhdfs_explain(const struct http_response *response, struct error *err)
{
    json_t *document = parse(response), *fault = json_object_get(document, "RemoteException");
    const char *exception = webhdfs_text(fault, "exception");
    const char *message = webhdfs_text(fault, "message");
    int len = (int)MIN(strcspn(message, "\n"), 400); /* a trace of the stack may follow */
    error_set(err, ERR_SYSTEM, "HDFS answers %ld%s%.64s%s%.*s", response->status,
              *exception ? " " : "", exception, len ? ": " : "", len, message);
    if (response->status == 401)
        error_hint(err, "tagmill does not speak Kerberos.");
    else if (strcmp(exception, "StandbyException") == 0)
        error_hint(err, "Name the active NameNode.");
    else if (strcmp(exception, "AccessControlException") == 0)
        error_hint(err, "HADOOP_USER_NAME names the user, on each host.");
    else if (!fault)
        error_hint(err, "Check that the port is that of the NameNode's web pages, and that "
                        "dfs.webhdfs.enabled is true.");
    bool again = may_pass(response->status, exception, message);
    json_decref(document);
    return again ? TRY_AGAIN : TRY_FAILED;
}

bool webhdfs_is_secure(const char *path)
{
    return path[0] == 's';
}

static char *url_of(const struct webhdfs_call *call)
{
    struct buf url = {0};
    buf_printf(&url, "%s://%.*s/webhdfs/v1", webhdfs_is_secure(call->path) ? "https" : "http",
               SLICE_ARGS(url_authority(call->path)));
    http_add_encoded(&url, slice_of(*url_path(call->path) ? url_path(call->path) : "/"), "/");
    buf_printf(&url, "?op=%s&user.name=", call->operation);
    char *user = hadoop_user_name();
    http_add_encoded(&url, slice_of(user), "");
    free(user);
    return buf_take(&url);
}

enum try webhdfs_try(struct webhdfs_call *call, struct error *err)
{
    char *url = call->location ? xstrdup(call->location) : url_of(call);
    struct http_request request = {call->method,
                                   url,
                                   .body = call->body,
                                   .is_binary = call->location,
                                   .follows_redirects = call->out,
                                   .needs_https = webhdfs_is_secure(call->path),
                                   .out = call->out,
                                   .room = call->room};
    enum try result = http_try(&request, &call->response, err);
    free(url);
    if (result != TRY_DONE)
        return result;
    long status = call->response.status;
    bool is_redirection = !call->location && strncmp(call->operation, "CREATE", 6) == 0;
    if (is_redirection ? status != 307 : status / 100 != 2)
        return webhdfs_explain(&call->response, err);
    json_decref(call->document);
    call->document = parse(&call->response);
    if (!call->answer || (call->value = json_object_get(call->document, call->answer)))
        return TRY_DONE;
    error_set(err, ERR_SYSTEM, "the answer holds no %s", call->answer);
    error_hint(err, "Check that the port is that of the NameNode's web pages.");
    return TRY_AGAIN;
}

int webhdfs_perform(struct webhdfs_call *call, struct error *err)
{
    struct retry retry = {.path = call->path};
    enum try result;
    do
        result = webhdfs_try(call, err);
    while (retry_wanted(&retry, result, err));
    return result == TRY_DONE ? 0 : -1;
}

int webhdfs_call_end(struct webhdfs_call *call, int rc)
{
    http_response_free(&call->response);
    json_decref(call->document);
    return rc;
}
