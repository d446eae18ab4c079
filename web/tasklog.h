/* tasklog.h - /tasklog, on either daemon: what it asks of a TaskTracker, and how it answers. */
#pragma once

#include "proto/logs.pb-c.h"
#include "web/request.h"

/* The result lasts as long as the request. NULL if that has been refused. */
Pb__LogRequest *tasklog_question(struct web_request *request, struct attempt_id *attempt);
void tasklog_answer(struct web_request *request, const Pb__LogReply *reply);
