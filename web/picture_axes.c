#include "web/pictures.h"

enum { MOST_TICKS = 6, SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE };

struct drawing drawing_of(const Pb__JobStatus *job, const Pb__JobDetails *details, uint64_t now,
                          struct arena *arena)
{
    uint64_t start = job->has_start_time ? job->start_time : job->submit_time;
    uint64_t end = job->has_finish_time ? job->finish_time : now;
    return (struct drawing){job, details, start, MAX(end, start + 1), arena};
}

double drawing_x(const struct drawing *drawing, uint64_t time)
{
    uint64_t within = MIN(MAX(time, drawing->start), drawing->end);
    return (double)(within - drawing->start) / (double)(drawing->end - drawing->start);
}

Pb__Label *drawing_label(const struct drawing *drawing, uint32_t y, const char *caption)
{
    Pb__Label *label = PART(drawing->arena, label);
    label->y = y;
    label->caption = part_text(drawing->arena, "%s", caption);
    return label;
}

static const struct unit {
    const char *name;
    uint64_t ms;
} units[] = {{"h", HOUR}, {"min", MINUTE}, {"s", SECOND}, {"ms", 1}};

/* 1, 2, 5, 10, 20 ... */
static uint64_t round_step(uint64_t least)
{
    for (uint64_t power = 1;; power *= 10)
        for (uint64_t digit = 1; digit <= 5; digit = digit == 1 ? 2 : digit + 3)
            if (digit * power >= least)
                return digit * power;
}

void drawing_add_ticks(const struct drawing *drawing, Pb__Picture *picture)
{
    uint64_t span = drawing->end - drawing->start;
    const struct unit *unit = units;
    while (unit->ms > 1 && span < 2 * unit->ms)
        unit++;
    uint64_t step = round_step(span / unit->ms / MOST_TICKS + 1);
    picture->ticks = part_list(drawing->arena, MOST_TICKS);
    /* The last twelfth has no room for a caption. */
    for (uint64_t at = 0; at * unit->ms < span - span / 12; at += step) {
        char *caption = part_text(drawing->arena, "%ju %s", (uintmax_t)at, unit->name);
        Pb__Label *tick = drawing_label(drawing, picture->height, caption);
        tick->x = drawing_x(drawing, drawing->start + at * unit->ms);
        picture->ticks[picture->n_ticks++] = tick;
    }
}
