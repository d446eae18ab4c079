/* The shortest and the longest query time of each phone platform. Between the stages a value is a
 * struct; the output is JSON, or with -D times.output=raw plain text that Hive can read. */
#include <stdio.h>
#include <tagmill.h>

struct range {
    uint32_t min, max; /* seconds */
};

struct duration {
    char text[sizeof "PT1193046H59M59S"];
};

static const tagmill_xpath *platform_path, *time_path;
static bool writes_raw;

static void setup(tagmill_task *task)
{
    const char *output = tagmill_param(task, "times.output");
    writes_raw = output && strcmp(output, "raw") == 0;
    if (output && !writes_raw && strcmp(output, "json") != 0)
        tagmill_fail(task, "times.output is \"%s\", not json or raw", output);
    platform_path = tagmill_compile(task, "normalize-space(platform)", NULL);
    time_path = tagmill_compile(task, "normalize-space(time)", NULL);
}

/* Reads HH:MM:SS. */
static bool parse_time(tagmill_bytes text, uint32_t *seconds)
{
    if (text.len != strlen("HH:MM:SS"))
        return false;
    *seconds = 0;
    for (size_t at = 0; at < text.len; at += 3) {
        unsigned tens = (unsigned)(text.data[at] - '0'), ones = (unsigned)(text.data[at + 1] - '0');
        if (tens > (at ? 5 : 9) || ones > 9 || (at && text.data[at - 1] != ':'))
            return false;
        *seconds = *seconds * 60 + tens * 10 + ones;
    }
    return true;
}

static void map(tagmill_task *task, const tagmill_node *query)
{
    tagmill_bytes time = tagmill_text(task, time_path, query);
    uint32_t seconds;
    if (time.len == 0) {
        tagmill_count(task, "Queries", "Without a time", 1);
    } else if (!parse_time(time, &seconds)) {
        tagmill_reject(task, "the time \"%.*s\" is not HH:MM:SS", (int)time.len, time.data);
    } else {
        struct range range = {seconds, seconds};
        tagmill_emit(task, tagmill_text(task, platform_path, query),
                     tagmill_bytes_of(&range, sizeof range));
    }
}

static struct range widest(tagmill_task *task)
{
    struct range all = {UINT32_MAX, 0};
    for (struct range range; tagmill_next_value_into(task, &range, sizeof range);) {
        all.min = range.min < all.min ? range.min : all.min;
        all.max = range.max > all.max ? range.max : all.max;
    }
    return all;
}

static void combine(tagmill_task *task, tagmill_bytes platform)
{
    struct range range = widest(task);
    tagmill_emit(task, platform, tagmill_bytes_of(&range, sizeof range));
}

/* As in ISO 8601, which leaves out the parts that are 0. */
static struct duration duration_of(uint32_t seconds)
{
    struct duration duration = {"PT"};
    unsigned parts[] = {seconds / 3600, seconds / 60 % 60, seconds % 60};
    for (size_t i = 0; i < 3; i++) {
        size_t len = strlen(duration.text);
        if (parts[i] || (i == 2 && !seconds))
            snprintf(duration.text + len, sizeof duration.text - len, "%u%c", parts[i], "HMS"[i]);
    }
    return duration;
}

static void reduce(tagmill_task *task, tagmill_bytes platform)
{
    struct range range = widest(task);
    struct duration min = duration_of(range.min), max = duration_of(range.max);
    if (writes_raw) {
        char text[2 * sizeof min.text + sizeof "(, )"];
        snprintf(text, sizeof text, "(%s, %s)", min.text, max.text);
        tagmill_write_raw(task, &platform, tagmill_string(text));
        return;
    }
    tagmill_begin_object(task, NULL);
    tagmill_add_text(task, "MaxTime", tagmill_string(max.text));
    tagmill_add_text(task, "MinTime", tagmill_string(min.text));
    tagmill_end(task);
    tagmill_write_value(task, &platform);
}

TAGMILL_PLUGIN(.setup = setup, .map = map, .combine = combine, .reduce = reduce);
