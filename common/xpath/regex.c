#include "common/xpath/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { FIRST_STACK_SIZE = 32 << 10, LARGEST_STACK_SIZE = 256 << 20 };

struct regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    const char *text; /* of the last match */
    size_t groups_set;
};

struct reason {
    char text[256];
};

static struct reason reason_for(int code)
{
    struct reason reason = {""};
    pcre2_get_error_message(code, (PCRE2_UCHAR *)reason.text, sizeof reason.text);
    return reason;
}

static int options_of(struct slice flags, uint32_t *out, struct error *err)
{
    static const char letters[] = "smixq";
    static const uint32_t options[] = {PCRE2_DOTALL, PCRE2_MULTILINE, PCRE2_CASELESS,
                                       PCRE2_EXTENDED, PCRE2_LITERAL};
    /* \C could cut a character in two. */
    *out = PCRE2_UTF | PCRE2_UCP | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    for (size_t i = 0; i < flags.len; i++) {
        const char *letter = memchr(letters, flags.data[i], ARRAY_LEN(options));
        if (!letter) {
            error_set(err, ERR_USAGE, "unknown flags \"%.*s\"", SLICE_ARGS(flags));
            return error_hint(err, "The flags of a regular expression are s, m, i, x and q.");
        }
        *out |= options[letter - letters];
    }
    if (*out & PCRE2_LITERAL)
        *out &= PCRE2_LITERAL | PCRE2_UTF | PCRE2_CASELESS;
    return 0;
}

struct regex *regex_new(struct slice pattern, struct slice flags, struct error *err)
{
    uint32_t options;
    if (options_of(flags, &options, err) < 0)
        return NULL;
    int fault;
    PCRE2_SIZE at;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)(pattern.len ? pattern.data : ""), pattern.len,
                                     options, &fault, &at, NULL);
    if (!code) {
        error_set(err, ERR_USAGE, "regular expression \"%.*s\", at byte %zu: %s",
                  SLICE_ARGS(pattern), at, reason_for(fault).text);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where it fails, PCRE2 interprets */
    struct regex *regex = xmalloc(sizeof *regex);
    *regex = (struct regex){
        .code = code,
        .match = must_alloc(pcre2_match_data_create_from_pattern(code, NULL)),
        .context = must_alloc(pcre2_match_context_create(NULL)),
        .stack = pcre2_jit_stack_create(FIRST_STACK_SIZE, LARGEST_STACK_SIZE, NULL),
    };
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    return regex;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

size_t regex_group_count(const struct regex *regex)
{
    return pcre2_get_ovector_count(regex->match) - 1;
}

const char *regex_group_name(const struct regex *regex, size_t group)
{
    uint32_t count = 0, size = 0;
    const unsigned char *entry = NULL; /* a number of two bytes, then the name */
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &entry);
    for (; count; count--, entry += size)
        if ((size_t)(entry[0] << 8 | entry[1]) == group)
            return (const char *)entry + 2;
    return NULL;
}

int regex_find(struct regex *regex, struct slice text, size_t from, struct error *err)
{
    regex->text = text.len ? text.data : "";
    /* A long text may take a few steps for each byte, which is no runaway. */
    pcre2_set_match_limit(regex->context, (uint32_t)MIN(10000000 + 8 * text.len, UINT32_MAX));
    int found = pcre2_match(regex->code, (PCRE2_SPTR)regex->text, text.len, from,
                            PCRE2_NO_UTF_CHECK, regex->match, regex->context);
    regex->groups_set = found > 0 ? (size_t)found : 0;
    if (found > 0 || found == PCRE2_ERROR_NOMATCH)
        return found > 0;
    error_set(err, ERR_BAD_INPUT, "the regular expression gave up: %s", reason_for(found).text);
    return error_hint(err, "Rewrite it to backtrack less, for instance with [^<]* in place of .*");
}

struct slice regex_group(const struct regex *regex, size_t group)
{
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(regex->match);
    if (group >= regex->groups_set || ends[2 * group] == PCRE2_UNSET)
        return (struct slice){0};
    return slice_between(regex->text + ends[2 * group], regex->text + ends[2 * group + 1]);
}
