#include <math.h>

#include "common/base/buf.h"
#include "common/base/units.h"
#include "web/pictures.h"

enum { HEIGHT = 160, TOP = 16, CURVE_WIDTH = 1000, MOST_STEPS = 50, GRID_LINES = 2 };

struct step {
    double from, to; /* as x */
    double rate;     /* bytes a second */
    double reduced;  /* at its end */
};

static Pb__ProgressSample sample_at(const struct drawing *drawing, size_t index)
{
    const Pb__JobStatus *job = drawing->job;
    if (index < drawing->details->n_samples)
        return *drawing->details->samples[index];
    return (Pb__ProgressSample){.time = drawing->end,
                                .bytes_done = job->maps->bytes_done,
                                .reduce_progress = job->reduces->progress};
}

/* Joins samples that lie close, whose rates would be mostly noise. */
static size_t measure(const struct drawing *drawing, struct step steps[MOST_STEPS + 1])
{
    uint64_t shortest = (drawing->end - drawing->start) / MOST_STEPS + 1;
    Pb__ProgressSample last = {.time = drawing->start};
    size_t count = 0;
    for (size_t i = 0; i <= drawing->details->n_samples; i++) {
        Pb__ProgressSample next = sample_at(drawing, i);
        if (next.time < last.time + shortest || next.time > drawing->end)
            continue;
        /* A failed attempt takes its bytes back. */
        double bytes = MAX((double)next.bytes_done - (double)last.bytes_done, 0);
        steps[count++] =
            (struct step){drawing_x(drawing, last.time), drawing_x(drawing, next.time),
                          bytes * 1000 / (double)(next.time - last.time), next.reduce_progress};
        last = next;
    }
    return count;
}

/* Progress comes in bursts, as tasks report it, so each rate is averaged with its neighbours. */
static void smooth(struct step *steps, size_t count)
{
    double before = steps[0].rate;
    for (size_t i = 0; i < count; i++) {
        double own = steps[i].rate;
        steps[i].rate = (before + 2 * own + steps[MIN(i + 1, count - 1)].rate) / 4;
        before = own;
    }
}

/* Round, as is its half. */
static double top_of_axis(const struct step *steps, size_t count)
{
    double most = 2;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, steps[i].rate);
    double unit = 2 * pow(10, floor(log10(most / 2)));
    return ceil(most / unit) * unit;
}

static double y_of(double fraction)
{
    return HEIGHT - fraction * (HEIGHT - TOP);
}

static void add_point(struct buf *out, double x, double fraction)
{
    buf_printf(out, "%.1f,%.1f ", x * CURVE_WIDTH, y_of(fraction));
}

static void add_curves(const struct drawing *drawing, Pb__Picture *picture,
                       const struct step *steps, size_t count, double top)
{
    struct buf rates = {0}, reduced = {0};
    add_point(&rates, 0, steps[0].rate / top);
    for (size_t i = 0; i < count; i++) {
        add_point(&rates, (steps[i].from + steps[i].to) / 2, steps[i].rate / top);
        if (!drawing->job->reduces->total || (steps[i].reduced <= 0 && !reduced.len))
            continue;
        if (!reduced.len)
            add_point(&reduced, steps[i].from, 0);
        add_point(&reduced, steps[i].to, steps[i].reduced);
    }
    add_point(&rates, 1, steps[count - 1].rate / top);
    picture->curve = part_text(drawing->arena, "%s", buf_text(&rates));
    picture->reduce_curve = part_text(drawing->arena, "%s", buf_text(&reduced));
    buf_free(&rates);
    buf_free(&reduced);
}

Pb__Picture *draw_throughput(const struct drawing *drawing)
{
    struct step steps[MOST_STEPS + 1];
    size_t count = drawing->job->has_start_time ? measure(drawing, steps) : 0;
    if (!count)
        return NULL;
    smooth(steps, count);
    double top = top_of_axis(steps, count);
    Pb__Picture *picture = PART(drawing->arena, picture);
    picture->height = HEIGHT;
    picture->labels = part_list(drawing->arena, GRID_LINES);
    for (int line = 1; line <= GRID_LINES; line++) {
        double fraction = (double)line / GRID_LINES;
        char *rate =
            part_text(drawing->arena, "%s/s", units_bytes((uint64_t)(top * fraction)).text);
        picture->labels[picture->n_labels++] =
            drawing_label(drawing, (uint32_t)y_of(fraction), rate);
    }
    add_curves(drawing, picture, steps, count, top);
    drawing_add_ticks(drawing, picture);
    return picture;
}
