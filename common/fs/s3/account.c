#include "common/fs/s3/account.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/files.h"

/* The lines of one profile, in the credentials file and then in the configuration file. */
struct profile {
    struct buf files[2];
    struct slice sections[2];
};

/* NULL if it is empty. */
static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static struct slice next_line(struct slice *rest)
{
    const char *end = memchr(rest->data, '\n', rest->len), *last = rest->data + rest->len;
    struct slice line = slice_between(rest->data, end ? end : last);
    *rest = slice_between(end ? end + 1 : last, last);
    return line;
}

/* All behind its heading; the data is NULL if there is none. */
static struct slice find_section(struct slice rest, const char *name)
{
    while (rest.len) {
        struct slice line = slice_trim(next_line(&rest));
        const char *close = line.len && *line.data == '[' ? memchr(line.data, ']', line.len) : NULL;
        if (!close)
            continue;
        struct slice title = slice_trim(slice_between(line.data + 1, close));
        if (slice_starts_with(title, SLICE("profile ")))
            title = slice_trim(slice_between(title.data + strlen("profile "), close));
        if (slice_is(title, name))
            return rest;
    }
    return (struct slice){0};
}

static struct slice find_value(struct slice rest, const char *key)
{
    while (rest.len) {
        struct slice line = slice_trim(next_line(&rest));
        if (slice_starts_with(line, SLICE("[")))
            break;
        const char *equals = memchr(line.data, '=', line.len);
        if (equals && slice_is(slice_trim(slice_between(line.data, equals)), key))
            return slice_trim(slice_between(equals + 1, line.data + line.len));
    }
    return SLICE("");
}

static int read_file(const char *named_by, const char *usual, struct buf *out, struct error *err)
{
    if (!variable(named_by) && !variable("HOME"))
        return 0;
    char *path = variable(named_by) ? xstrdup(variable(named_by))
                                    : xasprintf("%s/.aws/%s", variable("HOME"), usual);
    int rc = access(path, F_OK) < 0 ? 0 : files_read_all(path, out, err);
    free(path);
    return rc;
}

static int read_profile(struct profile *profile, struct error *err)
{
    if (read_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", &profile->files[0], err) < 0 ||
        read_file("AWS_CONFIG_FILE", "config", &profile->files[1], err) < 0)
        return -1;
    const char *name = variable("AWS_PROFILE");
    for (size_t i = 0; i < ARRAY_LEN(profile->files); i++)
        profile->sections[i] = find_section(buf_slice(&profile->files[i]), name ? name : "default");
    if (!name || strcmp(name, "default") == 0 || profile->sections[0].data ||
        profile->sections[1].data)
        return 0;
    error_set(err, ERR_SYSTEM, "there is no profile \"%s\"", name);
    return error_hint(err, "AWS_PROFILE names a section of ~/.aws/credentials or ~/.aws/config.");
}

struct setting {
    const char *variable, *other_variable, *key;
    char *out;
    size_t room;
};

/* profile may be NULL. */
static int read_setting(struct setting setting, const struct profile *profile, struct error *err)
{
    const char *given = variable(setting.variable);
    given = given ? given : variable(setting.other_variable);
    struct slice value = slice_trim(slice_of(given ? given : ""));
    for (size_t i = 0; profile && !value.len && i < ARRAY_LEN(profile->sections); i++)
        value = find_value(profile->sections[i], setting.key);
    bool is_sound = value.len < setting.room;
    for (size_t i = 0; i < value.len; i++)
        is_sound = is_sound && !iscntrl((unsigned char)value.data[i]);
    if (!is_sound)
        return error_set(err, ERR_SYSTEM, "%s is too long, or holds a control character",
                         given ? setting.variable : setting.key);
    snprintf(setting.out, setting.room, "%.*s", SLICE_ARGS(value));
    return 0;
}

#define FIELD(name) out->name, sizeof out->name

static int read_keys(struct s3_account *out, const struct profile *profile, struct error *err)
{
    const struct setting settings[] = {
        {"AWS_ACCESS_KEY_ID", NULL, "aws_access_key_id", FIELD(key_id)},
        {"AWS_SECRET_ACCESS_KEY", NULL, "aws_secret_access_key", FIELD(secret)},
        {"AWS_SESSION_TOKEN", NULL, "aws_session_token", FIELD(token)},
    };
    /* All three come from one place. */
    bool from_variables = variable(settings[0].variable) || variable(settings[1].variable);
    for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
        struct setting setting = settings[i];
        setting.variable = from_variables ? setting.variable : NULL;
        if (read_setting(setting, from_variables ? NULL : profile, err) < 0)
            return -1;
    }
    if (!*out->key_id == !*out->secret)
        return 0;
    error_set(err, ERR_SYSTEM, "half of the credentials for S3 are missing");
    return error_hint(err, "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither.");
}

bool s3_is_region(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '-' && name.data[i] != '_')
            return false;
    return name.len > 0 && name.len < sizeof((struct s3_account *)NULL)->region;
}

static int read_place(struct s3_account *out, const struct profile *profile, struct error *err)
{
    const struct setting settings[] = {
        {"AWS_REGION", "AWS_DEFAULT_REGION", "region", FIELD(region)},
        {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "endpoint_url", FIELD(endpoint)},
        {"AWS_CA_BUNDLE", NULL, "ca_bundle", FIELD(ca_file)},
    };
    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        if (read_setting(settings[i], profile, err) < 0)
            return -1;
    if (!*out->region)
        snprintf(FIELD(region), "us-east-1");
    if (!s3_is_region(slice_of(out->region)))
        return error_set(err, ERR_SYSTEM, "AWS_REGION is not the name of a region");
    if (!*out->endpoint)
        return 0;
    for (size_t len = strlen(out->endpoint); len && out->endpoint[len - 1] == '/'; len--)
        out->endpoint[len - 1] = '\0';
    struct slice url = slice_of(out->endpoint);
    if ((slice_starts_with(url, SLICE("http://")) || slice_starts_with(url, SLICE("https://"))) &&
        !strpbrk(out->endpoint, "@?# "))
        return 0;
    error_set(err, ERR_SYSTEM, "AWS_ENDPOINT_URL is not the address of a server");
    return error_hint(err, "Write it as https://HOST or http://HOST:PORT.");
}

int s3_account_load(struct s3_account *out, struct error *err)
{
    struct profile profile = {0};
    bool failed = read_profile(&profile, err) < 0 || read_keys(out, &profile, err) < 0 ||
                  read_place(out, &profile, err) < 0;
    buf_free(&profile.files[0]);
    buf_free(&profile.files[1]);
    return failed ? -1 : 0;
}

char *s3_bucket_url(const struct s3_account *account, struct slice bucket)
{
    if (*account->endpoint)
        return xasprintf("%s/%.*s", account->endpoint, SLICE_ARGS(bucket));
    const char *region = account->region;
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    /* AWS's certificate covers one more label of a host's name, and no dot in it. */
    bool is_label = true;
    for (size_t i = 0; i < bucket.len; i++)
        is_label &= islower((unsigned char)bucket.data[i]) ||
                    isdigit((unsigned char)bucket.data[i]) || bucket.data[i] == '-';
    return is_label ? xasprintf("https://%.*s.s3.%s.%s", SLICE_ARGS(bucket), region, domain)
                    : xasprintf("https://s3.%s.%s/%.*s", region, domain, SLICE_ARGS(bucket));
}
