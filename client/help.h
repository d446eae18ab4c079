/* help.h - the help texts, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

#include "client/command.h"

void help_print_overview(FILE *out);
/* With every option. */
void help_print_command(const struct command *command, FILE *out);
/* For about one screen. */
void help_print_brief(const struct command *command, FILE *out);
