/* Hadoop's commands that tagmill has no need of. Each says what takes its place. */
#include <stdio.h>

#include "client/command.h"

static int answer(const struct invocation *call, struct error *err)
{
    (void)err;
    fprintf(stderr, "tagmill: %s", call->command->details);
    return 2;
}

#define HADOOP_ONLY(command_name, text)                                                            \
    {                                                                                              \
        .name = (command_name), .usage = "...", .details = text "\n", .syntax = SYNTAX_WORDS,      \
        .run = answer                                                                              \
    }

const struct command command_namenode =
    HADOOP_ONLY("namenode", "there is no NameNode to format or start: keep the data on a shared "
                            "path, in s3://, or in a real HDFS as webhdfs://");
const struct command command_datanode =
    HADOOP_ONLY("datanode", "there is no DataNode to start: run \"tagmill tasktracker\" here, and "
                            "keep the data on a shared path, in s3:// or in webhdfs://");
const struct command command_fsck =
    HADOOP_ONLY("fsck", "there is no file system of its own to check: use \"hdfs fsck\" for a real "
                        "HDFS, and \"tagmill fs -lsr\" to list any store");
const struct command command_jar =
    HADOOP_ONLY("jar", "it runs no Java: use \"tagmill streaming\" in place of the Streaming jar, "
                       "and \"tagmill submit\" with --mapper or --plugin for your own code");
