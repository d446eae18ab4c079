/* envelopes.h - the envelopes of proto/rpc.proto, as literals that borrow their body:
 * channel_send(channel, TO_JOBTRACKER(JOIN, .join = &join)). */
#pragma once

#include "proto/rpc.pb-c.h"

#define ENVELOPE(type, name, which, ...)                                                           \
    (&(type){PROTOBUF_C_MESSAGE_INIT(&pb__##name##__descriptor), which, {__VA_ARGS__}})

#define TO_JOBTRACKER(which, ...)                                                                  \
    ENVELOPE(Pb__ToJobTracker, to_job_tracker, PB__TO_JOB_TRACKER__BODY_##which, __VA_ARGS__)
#define TO_TRACKER(which, ...)                                                                     \
    ENVELOPE(Pb__ToTaskTracker, to_task_tracker, PB__TO_TASK_TRACKER__BODY_##which, __VA_ARGS__)
#define TO_CLIENT(which, ...)                                                                      \
    ENVELOPE(Pb__ToClient, to_client, PB__TO_CLIENT__BODY_##which, __VA_ARGS__)
#define RUN_REPLY(which, ...)                                                                      \
    ENVELOPE(Pb__RunReply, run_reply, PB__RUN_REPLY__BODY_##which, __VA_ARGS__)
