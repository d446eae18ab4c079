/* Shows a bucket's keys as a tree. A key that ends with a slash marks a directory. */
#include <stdio.h>
#include <xxhash.h>

#include "common/fs/remote/libcurl.h"
#include "common/fs/s3/s3.h"

static const struct fs_status directory = {FS_DIRECTORY, .id = 1, .permissions = 0777};

static int describe_file(struct fs_status *out, struct slice size, struct slice etag,
                         int64_t modified, struct error *err)
{
    if (etag.len >= 2 && etag.data[0] == '"')
        etag = (struct slice){etag.data + 1, etag.len - 2};
    *out = (struct fs_status){FS_FILE, .modified = modified, .permissions = 0666, .replication = 1};
    bool fits = snprintf(out->version, sizeof out->version, "%.*s", SLICE_ARGS(etag)) <
                (int)sizeof out->version;
    if (!fits || !etag.len || strpbrk(out->version, "\r\n") || !size.len ||
        strspn(size.data, "0123456789") != size.len)
        return error_set(err, ERR_SYSTEM, "S3 gives an object no proper size or ETag");
    out->size = strtoull(size.data, NULL, 10);
    out->id = XXH3_64bits_withSeed(etag.data, etag.len, (uint64_t)modified) | 2;
    return 0;
}

static int add_page(const struct s3_call *call, struct fs_entries *out, struct error *err)
{
    const xmlNode *first = call->root->children;
    for (const xmlNode *node = first; (node = s3_find(node, "Contents")); node = node->next) {
        struct tm time = {0};
        bool has_time = strptime(s3_text(node, "LastModified"), "%Y-%m-%dT%H:%M:%S", &time);
        struct fs_status status = directory;
        char *path = s3_listed_path(call, s3_text(node, "Key"));
        int rc =
            slice_ends_with(slice_of(path), SLICE("/"))
                ? 0
                : describe_file(&status, slice_of(s3_text(node, "Size")),
                                slice_of(s3_text(node, "ETag")), has_time ? timegm(&time) : 0, err);
        fs_entries_add(out, path, &status);
        if (rc < 0)
            return -1;
    }
    for (const xmlNode *node = first; (node = s3_find(node, "CommonPrefixes")); node = node->next)
        fs_entries_add(out, s3_listed_path(call, s3_text(node, "Prefix")), &directory);
    return 0;
}

enum reach { ANY_KEY, ONE_LEVEL, ALL_LEVELS };

/* Replaces *token with that of the next page, or with NULL. */
static int list_page(const char *bucket, const char *prefix, enum reach reach, char **token,
                     struct fs_entries *out, struct error *err)
{
    struct s3_call call = {"GET", bucket, .answer = "ListBucketResult"};
    if (*token)
        s3_add_parameter(&call, "continuation-token", *token);
    if (reach == ONE_LEVEL)
        s3_add_parameter(&call, "delimiter", "/");
    s3_add_parameter(&call, "encoding-type", "url");
    s3_add_parameter(&call, "list-type", "2");
    if (reach == ANY_KEY)
        s3_add_parameter(&call, "max-keys", "1");
    s3_add_parameter(&call, "prefix", prefix);
    int rc = s3_perform(&call, err) < 0 ? -1 : add_page(&call, out, err);
    const char *next = s3_text(call.root, "NextContinuationToken");
    bool goes_on = rc == 0 && strcmp(s3_text(call.root, "IsTruncated"), "true") == 0;
    if (goes_on && (!*next || (*token && strcmp(next, *token) == 0)))
        rc = error_set(err, ERR_SYSTEM, "S3 does not say where its listing goes on");
    free(*token);
    *token = goes_on && rc == 0 ? xstrdup(next) : NULL;
    return s3_call_end(&call, rc);
}

/* A directory's path keeps the slash at its end. */
static int list_keys(const char *dir, const char *start, enum reach reach, struct fs_entries *out,
                     struct error *err)
{
    const char *key = s3_key(dir);
    char *bucket = s3_bucket_of(dir), *prefix = xasprintf("%s%s%s", key, *key ? "/" : "", start);
    char *token = NULL;
    int rc;
    do
        rc = list_page(bucket, prefix, reach, &token, out, err);
    while (token && !(reach == ANY_KEY && out->count));
    for (size_t i = 0; rc == 0 && i < out->count; i++)
        if (!slice_starts_with(slice_of(s3_key(out->items[i].path)), slice_of(prefix)))
            rc = error_set(err, ERR_SYSTEM, "S3 lists a key that was not asked for");
    free(token);
    free(prefix);
    free(bucket);
    return rc;
}

int s3_list_keys(const char *dir, struct fs_entries *out, struct error *err)
{
    return list_keys(dir, "", ALL_LEVELS, out, err);
}

int s3_list(const char *dir, const char *prefix, struct fs_entries *out, struct error *err)
{
    struct fs_entries keys = {0};
    int rc = list_keys(dir, prefix, ONE_LEVEL, &keys, err);
    for (size_t i = 0; rc == 0 && i < keys.count; i++) {
        const struct fs_entry *key = &keys.items[i];
        size_t len = strlen(key->path) - (key->status.kind == FS_DIRECTORY);
        if (len > strlen(dir) + 1)
            fs_entries_add(out, xstrndup(key->path, len), &key->status);
    }
    fs_entries_free(&keys);
    return rc;
}

/* With each directory on the way to it that has not been seen. */
static void add_key(const struct fs_entry *key, const char *name, bool with_hidden,
                    struct names *seen, struct fs_entries *out)
{
    for (const char *slash; *name && (with_hidden || !fs_is_hidden(name)); name = slash + 1) {
        if (!(slash = strchr(name, '/'))) {
            fs_entries_add(out, xstrdup(key->path), &key->status);
            return;
        }
        size_t count = seen->count;
        if (slash > name && names_add(seen, slice_between(key->path, slash)) == count)
            fs_entries_add(out, xstrndup(key->path, (size_t)(slash - key->path)), &directory);
    }
}

int s3_walk(const char *dir, bool with_hidden, struct fs_entries *out, struct error *err)
{
    struct fs_entries keys = {0};
    struct names seen = {0};
    int rc = s3_list_keys(dir, &keys, err);
    for (size_t i = 0; rc == 0 && i < keys.count; i++)
        add_key(&keys.items[i], fs_relative(keys.items[i].path, dir), with_hidden, &seen, out);
    names_free(&seen);
    fs_entries_free(&keys);
    return rc;
}

static int stat_directory(const char *path, struct fs_status *out, struct error *err)
{
    struct fs_entries keys = {0};
    int rc = list_keys(path, "", ANY_KEY, &keys, err);
    if (rc == 0 && (keys.count || !*s3_key(path)))
        *out = directory;
    fs_entries_free(&keys);
    return rc;
}

static int describe_head(struct http_response *response, struct fs_status *out, struct error *err)
{
    struct slice modified = http_header(response, "last-modified");
    char *date = xasprintf("%.*s", SLICE_ARGS(modified));
    time_t time = libcurl()->curl_getdate(date, NULL);
    free(date);
    return describe_file(out, http_header(response, "content-length"),
                         http_header(response, "etag"), MAX(time, 0), err);
}

int s3_stat(const char *path, struct fs_status *out, struct error *err)
{
    if (!*s3_key(path))
        return stat_directory(path, out, err);
    struct s3_call call = {"HEAD", .path = path};
    if (s3_perform(&call, err) == 0)
        return s3_call_end(&call, describe_head(&call.response, out, err));
    /* The answer to HEAD has no body, so a listing also tells better why access is refused. */
    long status = call.response.status;
    int rc = status == 400 || status == 403 || status == 404 ? stat_directory(path, out, err) : -1;
    return s3_call_end(&call, status == 404 || out->kind == FS_DIRECTORY ? rc : -1);
}
