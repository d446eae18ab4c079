#include "common/records/options.h"

#include "common/fs/url.h"
#include "common/records/dtd_file.h"
#include "common/xml/scanner.h"

enum { DEEPEST_LIMIT = 1000 * 1000 };

static int read_encoding(const struct conf *conf, struct input_options *out, struct error *err)
{
    const char *name = conf_get(conf, "tagmill.input.encoding");
    struct charset charset = {0};
    if (name && charset_load(&charset, slice_trim(slice_of(name)), err) < 0) {
        err->kind = ERR_USAGE;
        return -1;
    }
    memcpy(out->encoding, charset.name, sizeof out->encoding);
    return 0;
}

static int read_bad_records(const struct conf *conf, struct input_options *out, struct error *err)
{
    const char *policy = conf_get(conf, "tagmill.bad.records");
    bool has_limit = conf_get(conf, "tagmill.bad.max");
    out->skips_bad = policy && strcmp(policy, "skip") == 0;
    out->max_bad = INT64_MAX;
    if (!out->skips_bad && policy && strcmp(policy, "fail") != 0)
        return error_set(err, ERR_USAGE, "--bad-records is \"fail\" or \"skip\", not \"%s\"",
                         policy);
    if (!out->skips_bad && (has_limit || conf_get(conf, "tagmill.bad.file")))
        return error_set(err, ERR_USAGE, "--max-bad and --bad-file need --bad-records skip");
    return has_limit ? conf_get_int(conf, "tagmill.bad.max", 0, INT64_MAX, &out->max_bad, err) : 0;
}

int input_options_ship_dtd(struct conf *conf, struct error *err)
{
    const char *path = conf_get(conf, "tagmill.input.dtd");
    if (!path || conf_get(conf, "tagmill.input.dtd.text"))
        return 0;
    struct buf text = {0};
    char *qualified = fs_qualify(NULL, path, err);
    int rc = qualified ? dtd_file_read(qualified, &text, err) : -1;
    free(qualified);
    if (rc == 0 && strlen(buf_text(&text)) != text.len)
        rc = error_set(err, ERR_USAGE, "the DTD \"%s\" holds NUL bytes; save it as UTF-8", path);
    if (rc == 0)
        conf_set(conf, "tagmill.input.dtd.text", text.len ? text.data : " ");
    buf_free(&text);
    return rc;
}

int input_options_read(const struct conf *conf, struct input_options *out, struct error *err)
{
    if (conf_get_size(conf, "tagmill.input.max.record.size", 1, XML_MAX_RECORD_SIZE,
                      &out->max_record_size, err) < 0 ||
        conf_get_int(conf, "tagmill.input.max.depth", 1, DEEPEST_LIMIT, &out->max_depth, err) < 0 ||
        conf_get_int(conf, "tagmill.input.max.entity.ratio", 1, INT32_MAX, &out->max_entity_ratio,
                     err) < 0 ||
        read_bad_records(conf, out, err) < 0 ||
        conf_get_bool(conf, "tagmill.input.html", &out->html, err) < 0 ||
        conf_get_bool(conf, "tagmill.input.allow.siblings", &out->allow_siblings, err) < 0 ||
        conf_get_bool(conf, "tagmill.input.detected", &out->is_detected, err) < 0 ||
        conf_get_bool(conf, "tagmill.input.allow.empty", &out->allow_empty, err) < 0 ||
        conf_get_bool(conf, "tagmill.input.allow.truncated", &out->allow_truncated, err) < 0)
        return -1;
    out->dtd_name = conf_get(conf, "tagmill.input.dtd");
    out->dtd_text = conf_get(conf, "tagmill.input.dtd.text");
    return read_encoding(conf, out, err);
}
