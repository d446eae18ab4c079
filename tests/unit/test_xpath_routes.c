/* Holds the matcher, on a filtered index, against libxml2 on random records and expressions. */
#include "tests/unit/evaluation.h"
#include "tests/unit/support.h"

enum { SEEDS = 6000, RECORDS_FOR_EACH = 4 };

/* A grammar: a capital letter after % stands for one of that rule's choices. At the depth limit
 * only the first `simple` of them are taken. */
struct rule {
    char letter;
    size_t simple;
    const char *choices[28];
};

static const struct rule grammar[] = {
    /* Records */
    {'R', 1, {"<r%A>%C%C%C%C</r>", "<p:r xmlns:p='u'%A>%C%C%C%C%C</p:r>"}},
    {'C',
     3,
     {"%V", "<a%A>%V</a>", "<b%A>%V</b>", "<a%A>%C%C%C</a>", "<a%A>%C%C</a>", "<b%A>%C%C%C</b>",
      "<p:a%A>%C%C</p:a>", "<ba%A>%C</ba>", "<é%A/>", "<!--%V-->", "<?a %V?>", "<![CDATA[%V]]>"}},
    {'A', 5, {"", " k='%V'", " k='%V' a='%V'", " p:k='%V' k='%V'", " xmlns:k='u' xml:lang='x'"}},
    {'V', 10, {"1", "2", "2", " 2.0 ", "-1", "x", "x  é", "&#50;", "a&amp;\r\n", ""}},
    /* Expressions */
    {'E', 1, {"%P", "%P", "%P", "%B", "%N", "%S"}},
    {'P', 3, {"%T",       "%T/%T",    "@%K",     "%T/@%K",   "%D/%D", "%D",
              ".//%D",    "//%D//%D", "/r/%D",   "/*/%D/%D", "../%D", "../../%D",
              "%D/..",    "%D/../%D", "%D//@%K", "%D/%L",    ".//%L", "(%P | %P)",
              "(%P)[%Q]", "(%P)/%D",  ".",       "%D/%X::%D"}},
    {'D', 1, {"%T", "%T", "%T", "%T[%Q]", "%T[%Q]", "%T[%Q][%Q]"}},
    {'T', 9, {"a", "a", "a", "b", "b", "*", "p:a", "p:*", "é"}},
    {'K', 5, {"k", "k", "a", "*", "p:k"}},
    {'L', 4, {"text()", "node()", "comment()", "processing-instruction('a')", "text()[%Q]"}},
    {'X',
     7,
     {"descendant", "descendant-or-self", "self", "parent", "ancestor", "following-sibling",
      "preceding"}},
    {'Q', 4, {"1", "2", "last()", "@k", "%B", "%B", "%P", "position() %O 2", "last() - 1"}},
    {'O', 7, {"=", "=", "!=", "<", "<=", ">", ">="}},
    {'B',
     2,
     {"%P %O %N", "%P %O %S", "%N %O %P", "%P %O %P", "%N %O %N", "%S %O %S", "%P %O (%B)",
      "(%B or %B)", "(%P and %B)", "not(%E)", "boolean(%E)", "contains(%P, %S)",
      "starts-with(%P, %S)", "lang('x')"}},
    {'N',
     3,
     {"1", "2", "-1.5", "count(%P)", "count(%P)", "sum(%P)", "number(%P)", "string-length(%S)",
      "(%N + %P)", "(%N * %N)", "(%N div %N)", "(%N mod %N)", "round(%N)", "floor(%N)", "-%N",
      "position()"}},
    {'S',
     3,
     {"'2'", "'x'", "''", "string(%P)", "string(%N)", "name(%P)", "local-name(%P)",
      "concat(%E, %E)", "normalize-space(%P)", "substring(%P, %N, %N)", "substring-after(%P, %S)",
      "substring-before(%P, %S)", "string-join(%P, '+')", "string(tokenize(%P, ' ')[2])"}},
};

static void generate(struct rng *rng, char letter, int depth, struct buf *out)
{
    const struct rule *rule = grammar;
    while (rule->letter != letter)
        rule++;
    size_t count = rule->simple;
    while (depth > 0 && rule->choices[count])
        count++;
    for (const char *at = rule->choices[rng_below(rng, count)]; *at; at++) {
        if (*at == '%')
            generate(rng, *++at, depth - 1, out);
        else
            buf_add_char(out, *at);
    }
}

static char *random_text(struct rng *rng, char letter, int depth)
{
    struct buf text = {0};
    generate(rng, letter, depth, &text);
    return buf_take(&text);
}

struct score {
    size_t on_matcher, found_nodes;
};

static void hold_against_libxml2(uint64_t seed, struct score *score)
{
    struct rng rng = {seed};
    char *each = rng_chance(&rng, 30) ? random_text(&rng, 'P', 2) : NULL;
    char *text = random_text(&rng, 'E', 5);
    struct evaluation matcher, libxml2;
    if (!evaluation_open(&matcher, XPATH_PREFER_MATCHER, each, text))
        fail_msg("seed %d: %s", (int)seed, matcher.err.text);
    if (!evaluation_open(&libxml2, XPATH_ONLY_LIBXML2, each, text))
        fail_msg("seed %d: %s", (int)seed, libxml2.err.text);
    bool found_nodes = false;
    for (int i = 0; i < RECORDS_FOR_EACH; i++) {
        char *xml = random_text(&rng, 'R', 4);
        struct buf ours = {0}, theirs = {0};
        evaluation_spell(&matcher, xml, true, &ours);
        evaluation_spell(&libxml2, xml, true, &theirs);
        if (strcmp(buf_text(&ours), buf_text(&theirs)) != 0 || strstr(ours.data, "error: "))
            fail_msg("seed %d: %s for each %s\n%s\nmatcher: %s\nlibxml2: %s", (int)seed, text,
                     each ? each : ".", xml, ours.data, theirs.data);
        found_nodes |= strchr(ours.data, '[') && strchr(ours.data, ':');
        buf_free(&ours);
        buf_free(&theirs);
        free(xml);
    }
    assert_false(evaluation_built_no_tree(&libxml2));
    if (evaluation_built_no_tree(&matcher)) {
        score->on_matcher++;
        score->found_nodes += found_nodes;
    }
    evaluation_close(&matcher);
    evaluation_close(&libxml2);
    free(text);
    free(each);
}

static void the_routes_agree(void **state)
{
    (void)state;
    struct score score = {0};
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        hold_against_libxml2(seed, &score);
    assert_in_range(score.on_matcher, SEEDS * 8 / 10, SEEDS - 1);
    assert_in_range(score.found_nodes, SEEDS / 5, SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_routes_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
