/* Makes the calls that the properties `setup`, `map`, `combine`, `reduce` and `cleanup` spell, as
 * in "object;int:n=1;end;value". The reduce's own setup and cleanup are `reduce_setup` and
 * `reduce_cleanup`. With -DSTAGES=2 there is no combine, and with 1 no reduce either. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <tagmill.h>
#include <unistd.h>

enum { MAX_PATHS = 8 };

static const tagmill_xpath *paths[MAX_PATHS];
static size_t path_count;

/* What the calls of one callback work on. */
struct scene {
    tagmill_task *task;
    const tagmill_node *node;
    tagmill_bytes key, text;
    char number[32];
};

static int descend(volatile int depth)
{
    volatile char frame[1024] = {1};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void note_pid(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%d\n", (int)getpid()) < 0 || fclose(file) != 0)
        abort();
}

static void await(const char *path)
{
    while (access(path, F_OK) < 0)
        usleep(1000);
}

static bool misbehave(const char *verb, const char *word)
{
    if (strcmp(verb, "signal") == 0)
        raise(atoi(word));
    else if (strcmp(verb, "recurse") == 0)
        descend(0);
    else if (strcmp(verb, "exit") == 0)
        exit(atoi(word));
    else if (strcmp(verb, "print") == 0)
        printf("%s\n", word);
    else if (strcmp(verb, "complain") == 0)
        fprintf(stderr, "%s\n", word);
    else if (strcmp(verb, "touch") == 0)
        note_pid(word);
    else if (strcmp(verb, "await") == 0)
        await(word);
    else if (strcmp(verb, "hang") == 0)
        note_pid(word), pause();
    else
        return false;
    return true;
}

static bool talk(struct scene *s, const char *verb, const char *name, const char *word)
{
    if (strcmp(verb, "fail") == 0)
        tagmill_fail(s->task, "%s", word);
    else if (strcmp(verb, "reject") == 0)
        tagmill_reject(s->task, "%s", word);
    else if (strcmp(verb, "status") == 0)
        tagmill_status(s->task, "%s", word);
    else if (strcmp(verb, "count") == 0)
        tagmill_count(s->task, name, *word ? word : s->number, 1);
    else
        return false;
    return true;
}

static bool read_text(struct scene *s, const char *verb, const char *name, const char *word)
{
    const tagmill_xpath *path = paths[atoi(word) % MAX_PATHS];
    if (strcmp(verb, "compile") == 0)
        paths[path_count++] = tagmill_compile(s->task, word, name ? paths[atoi(name)] : NULL);
    else if (strcmp(verb, "record") == 0)
        s->text = tagmill_raw(s->task);
    else if (strcmp(verb, "text") == 0)
        s->text = tagmill_text(s->task, path, s->node);
    else if (strcmp(verb, "literal") == 0)
        s->text = tagmill_string(word);
    else if (strcmp(verb, "key") == 0)
        s->key = s->text;
    else if (strcmp(verb, "next") == 0)
        tagmill_next_value(s->task, &s->text);
    else if (strcmp(verb, "next_into") == 0)
        tagmill_next_value_into(s->task, s->number, (size_t)atoi(word));
    else
        return false;
    return true;
}

static bool build(struct scene *s, const char *verb, const char *name, const char *word)
{
    if (strcmp(verb, "object") == 0)
        tagmill_begin_object(s->task, name);
    else if (strcmp(verb, "array") == 0)
        tagmill_begin_array(s->task, name);
    else if (strcmp(verb, "end") == 0)
        tagmill_end(s->task);
    else if (strcmp(verb, "string") == 0)
        tagmill_add_text(s->task, name, s->text);
    else if (strcmp(verb, "int") == 0)
        tagmill_add_int(s->task, name, atoll(word));
    else if (strcmp(verb, "float") == 0)
        tagmill_add_float(s->task, name, atof(word));
    else if (strcmp(verb, "bool") == 0)
        tagmill_add_bool(s->task, name, atoi(word));
    else if (strcmp(verb, "number") == 0)
        tagmill_add_float(s->task, name, tagmill_number(s->task, paths[atoi(word)], s->node));
    else
        return false;
    return true;
}

static bool give(struct scene *s, const char *verb)
{
    const tagmill_bytes *key = s->key.data ? &s->key : NULL;
    if (strcmp(verb, "emit") == 0)
        tagmill_emit(s->task, s->key, s->text);
    else if (strcmp(verb, "raw") == 0)
        tagmill_write_raw(s->task, key, s->text);
    else if (strcmp(verb, "value") == 0)
        tagmill_write_value(s->task, key);
    else
        return false;
    return true;
}

static void play(struct scene s, const char *script);

/* These take the rest of the script as their body. */
static bool control(struct scene s, const char *verb, const char *word, const char *rest)
{
    if (strcmp(verb, "if") == 0) {
        if (s.text.len && memmem(s.text.data, s.text.len, word, strlen(word)))
            play(s, rest);
    } else if (strcmp(verb, "times") == 0) {
        for (int i = 0; i < atoi(word); i++) {
            snprintf(s.number, sizeof s.number, "%d", i);
            play(s, rest);
        }
    } else if (strcmp(verb, "values") == 0) {
        while (tagmill_next_value(s.task, &s.text))
            play(s, rest);
    } else if (strcmp(verb, "each") == 0) {
        for (s.node = tagmill_first(s.task, paths[atoi(word)], s.node); s.node;
             s.node = tagmill_next(s.task, s.node))
            play(s, rest);
    } else {
        return false;
    }
    return true;
}

/* A step is VERB[:NAME][=WORD], and a line's steps are joined by semicolons. */
static void play(struct scene s, const char *script)
{
    char line[1024], *rest = line;
    snprintf(line, sizeof line, "%s", script ? script : "");
    for (char *word; (word = strsep(&rest, ";")) && *word;) {
        char *name = strsep(&word, "="), *verb = strsep(&name, ":");
        word = word ? word : "";
        if (control(s, verb, word, rest))
            return;
        if (!misbehave(verb, word) && !talk(&s, verb, name, word) &&
            !read_text(&s, verb, name, word) && !build(&s, verb, name, word) && !give(&s, verb))
            abort();
    }
}

static void play_lines(struct scene s, const char *property)
{
    const char *script = tagmill_param(s.task, property);
    char lines[1024], *rest = lines;
    snprintf(lines, sizeof lines, "%s", script ? script : "");
    for (char *line; (line = strsep(&rest, "\n"));)
        play(s, line);
}

static void setup(tagmill_task *task)
{
    path_count = 0;
    play_lines((struct scene){.task = task}, tagmill_is_reduce(task) ? "reduce_setup" : "setup");
}

static void map(tagmill_task *task, const tagmill_node *record)
{
    play_lines((struct scene){.task = task, .node = record}, "map");
}

static void cleanup(tagmill_task *task)
{
    play_lines((struct scene){.task = task},
               tagmill_is_reduce(task) ? "reduce_cleanup" : "cleanup");
}

static void combine(tagmill_task *task, tagmill_bytes key)
{
    play_lines((struct scene){.task = task, .key = key}, "combine");
}

static void reduce(tagmill_task *task, tagmill_bytes key)
{
    play_lines((struct scene){.task = task, .key = key}, "reduce");
}

#ifndef STAGES
#define STAGES 3
#endif
TAGMILL_PLUGIN(.setup = setup, .map = map, .combine = STAGES > 2 ? combine : NULL,
               .reduce = STAGES > 1 ? reduce : NULL, .cleanup = cleanup);
