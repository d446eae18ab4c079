#include "client/help.h"

#include "client/options.h"

void help_print_overview(FILE *out)
{
    fputs("tagmill turns XML files of any size into tables.\n\n"
          "  tagmill run menu.xml -t food -c name,price\n"
          "  tagmill run dump.xml.gz -t page -w 'ns=0' -c id,title -o pages.jsonl\n\n"
          "Usage: tagmill [--config DIR] COMMAND ...\n\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            fprintf(out, "  %-13s%s\n", (*command)->name, (*command)->summary);
    fputs("\n\"tagmill COMMAND --help\" describes a command; \"tagmill --version\" names this "
          "release.\n",
          out);
}

static void print_option(const struct command_option *option, FILE *out)
{
    char *form =
        xasprintf("%s%s%s %s", option->alias ? option->alias : "", option->alias ? ", " : "",
                  option->name, option->argument ? option->argument : "");
    fprintf(out, "  %-24s  %s\n", form, option->help);
    free(form);
}

void help_print_command(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: tagmill %s %s\n", command->name, command->usage ? command->usage : "");
    if (command->summary)
        fprintf(out, "%s\n", command->summary);
    if (command->details)
        fprintf(out, "\n%s", command->details);
    fputc('\n', out);
    struct option_groups groups = options_of(command);
    for (size_t i = 0; i < groups.count; i++) {
        fprintf(out, "%s:\n", groups.items[i].title);
        for (const struct command_option *option = groups.items[i].options; option->name; option++)
            print_option(option, out);
    }
}
