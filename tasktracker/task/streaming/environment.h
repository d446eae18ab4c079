/* environment.h - the variables that a command is given. */
#pragma once

#include "common/base/names.h"
#include "tasktracker/task/runner.h"

/* Zeroed, it is empty. */
struct environment {
    char **variables; /* ends with NULL */
    size_t capacity;
    struct names names;
};

/* Later ones win: this process's, each property in both of Hadoop's spellings, those that describe
 * the attempt, and each -cmdenv. output_dir may be NULL. */
void environment_fill(struct environment *environment, const struct conf *conf,
                      const Pb__Task *task, const char *attempt, const char *temp_dir,
                      const char *output_dir);
/* Leaves it empty. */
void environment_free(struct environment *environment);
