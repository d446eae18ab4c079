/* Counts words: those of the raw records, or with -D words.in=XPATH those of some text in them. */
#include <tagmill.h>

static const tagmill_xpath *source;

static void setup(tagmill_task *task)
{
    const char *path = tagmill_param(task, "words.in");
    source = path ? tagmill_compile(task, path, NULL) : NULL;
}

static bool is_space(char c)
{
    return (unsigned char)c <= ' ';
}

static void map(tagmill_task *task, const tagmill_node *record)
{
    static const int64_t one = 1;
    tagmill_bytes text = source ? tagmill_text(task, source, record) : tagmill_raw(task);
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && !is_space(text.data[end]))
            end++;
        if (end > start)
            tagmill_emit(task, tagmill_bytes_of(text.data + start, end - start),
                         tagmill_bytes_of(&one, sizeof one));
    }
}

static int64_t sum(tagmill_task *task)
{
    int64_t total = 0;
    for (int64_t count; tagmill_next_value_into(task, &count, sizeof count);)
        total += count;
    return total;
}

static void combine(tagmill_task *task, tagmill_bytes word)
{
    int64_t total = sum(task);
    tagmill_emit(task, word, tagmill_bytes_of(&total, sizeof total));
}

static void reduce(tagmill_task *task, tagmill_bytes word)
{
    tagmill_add_int(task, NULL, sum(task));
    tagmill_write_value(task, &word);
}

TAGMILL_PLUGIN(.setup = setup, .map = map, .combine = combine, .reduce = reduce);
