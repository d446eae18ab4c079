/* store_reports.h - what the pages keep in the store, and ask of it. Results lie in the arena. */
#pragma once

#include "jobtracker/store.h"
#include "web/jobtracker_source.h"

/* For a job that has ended. `words` is all that a search may find. */
void store_add_report(struct store *store, struct job_id id, const Pb__JobStatus *status,
                      const char *words, const Pb__JobReport *report);

/* Each is NULL if there is none. */
Pb__JobReport *store_report(struct store *store, struct job_id id, struct arena *arena);
Pb__Plan *store_plan(struct store *store, struct job_id id, struct arena *arena);
Pb__TaskReport *store_winning_report(struct store *store, struct task_id id, struct arena *arena);

/* Gives each task its attempts that have ended. */
void store_fill_tasks(struct store *store, Pb__TaskStatus **tasks, size_t count,
                      struct arena *arena);

Pb__JobCounts *store_count_reports(struct store *store, struct arena *arena);
Pb__HistoryView *store_search(struct store *store, const struct history_query *query,
                              struct arena *arena);
