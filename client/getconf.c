/* tagmill getconf: the value of a property, for people and for the cluster's scripts. */
#include <stdio.h>

#include "client/command.h"

static int getconf_main(const struct invocation *call, struct error *err)
{
    if (call->word_count != 1)
        return error_set(err, ERR_USAGE, "usage: tagmill getconf NAME");
    struct conf *conf = invocation_conf(call, NULL, err);
    if (!conf)
        return -1;
    const char *value = conf_get(conf, call->words[0]);
    int rc = value ? 0 : error_set(err, ERR_BAD_INPUT, "%s is not set", call->words[0]);
    if (value)
        puts(value);
    conf_free(conf);
    return rc;
}

const struct command command_getconf = {
    .name = "getconf",
    .summary = "print the value that a property has here",
    .usage = "NAME",
    .examples = "  tagmill getconf mapred.job.tracker\n",
    .syntax = SYNTAX_OPERANDS,
    .run = getconf_main,
};
