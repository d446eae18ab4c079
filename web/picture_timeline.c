#include "common/base/units.h"
#include "web/pictures.h"

enum {
    ROOM = 360, /* for all rows, unless that makes them too thin */
    THINNEST_ROW = 2,
    THICKEST_ROW = 16,
    LABEL_HEIGHT = 20,
    MOST_LABELS = 16,
    SPARSE_ROW = 60,
};

static const double NARROWEST = 0.003;

struct bar {
    const Pb__AttemptStatus *attempt;
    const char *tracker;
    uint64_t end;
    uint32_t lane, row; /* a lane for each tracker; rows count through all lanes */
};

struct layout {
    struct bar *bars;
    size_t count;
    uint32_t lanes, rows;
};

static int by_tracker_and_start(const void *left, const void *right)
{
    const struct bar *a = left, *b = right;
    uint64_t first = a->attempt->start_time, second = b->attempt->start_time;
    int order = strverscmp(a->tracker, b->tracker);
    return order ? order : (first > second) - (first < second);
}

/* Gives each attempt the first row of its lane that is free at its start. */
static void pack(struct layout *layout, struct arena *arena)
{
    uint64_t *busy_until = arena_alloc(arena, layout->count * sizeof *busy_until);
    uint32_t first_row = 0;
    for (size_t i = 0; i < layout->count; i++) {
        struct bar *bar = &layout->bars[i];
        if (i == 0 || strcmp(bar->tracker, bar[-1].tracker) != 0) {
            layout->lanes++;
            first_row = layout->rows;
        }
        bar->lane = layout->lanes - 1;
        bar->row = first_row;
        while (bar->row < layout->rows && busy_until[bar->row] > bar->attempt->start_time)
            bar->row++;
        busy_until[bar->row] = bar->end;
        layout->rows = MAX(layout->rows, bar->row + 1);
    }
}

static struct layout lay_out(const struct drawing *drawing)
{
    const Pb__JobDetails *details = drawing->details;
    struct layout layout = {.count = details->n_timeline};
    layout.bars = arena_alloc(drawing->arena, layout.count * sizeof *layout.bars);
    for (size_t i = 0; i < layout.count; i++) {
        const Pb__AttemptStatus *attempt = details->timeline[i];
        uint64_t end = attempt->has_finish_time ? attempt->finish_time : drawing->end;
        layout.bars[i] = (struct bar){.attempt = attempt,
                                      .tracker = attempt->tracker ? attempt->tracker : "unknown",
                                      .end = MAX(end, attempt->start_time)};
    }
    qsort(layout.bars, layout.count, sizeof *layout.bars, by_tracker_and_start);
    pack(&layout, drawing->arena);
    return layout;
}

struct look {
    char *ink;
    const char *remark;
    bool stands_out;
};

static struct look look_of(const Pb__AttemptStatus *attempt, enum task_kind kind)
{
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_FAILED)
        return (struct look){"failed", "failed", true};
    if (attempt->is_straggler)
        return (struct look){"slow", "a straggler", true};
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_KILLED)
        return (struct look){"killed", "killed", true};
    if (attempt->occasion == PB__OCCASION__OCCASION_REPEAT)
        return (struct look){"repeated", "repeats its split", true};
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_OBSOLETE)
        return (struct look){"killed", "its result was not needed", true};
    if (attempt->has_occasion && attempt->occasion != PB__OCCASION__OCCASION_FIRST)
        return (struct look){"retry", "another try", true};
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_RUNNING)
        return (struct look){"running", "running", false};
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_UNCONFIRMED)
        return (struct look){"unconfirmed", "waits for the splits before it", false};
    return (struct look){kind == TASK_MAP ? "done" : "reduced", "succeeded", false};
}

/* Adds the bar if it is among those that do, or do not, stand out. */
static Pb__Box *add_box(const struct drawing *drawing, Pb__Picture *picture, const struct bar *bar,
                        bool standing_out)
{
    struct attempt_id id;
    if (!attempt_id_parse(bar->attempt->id, &id))
        return NULL;
    struct look look = look_of(bar->attempt, id.task.kind);
    if (look.stands_out != standing_out)
        return NULL;
    Pb__Box *box = picture->boxes[picture->n_boxes++] = PART(drawing->arena, box);
    box->x = MIN(drawing_x(drawing, bar->attempt->start_time), 1 - NARROWEST);
    box->width = MAX(drawing_x(drawing, bar->end) - box->x, NARROWEST);
    box->ink = look.ink;
    box->target =
        part_text(drawing->arena, "/taskdetails.jsp?tipid=%s", task_id_text(id.task).text);
    box->tip = part_text(drawing->arena, "%s %u, attempt %u: %s, %s on %s",
                         id.task.kind == TASK_MAP ? "Map" : "Reduce", id.task.index, id.number,
                         look.remark, units_duration(bar->end - bar->attempt->start_time).text,
                         bar->tracker);
    return box;
}

Pb__Picture *draw_timeline(const struct drawing *drawing)
{
    if (!drawing->details->n_timeline)
        return NULL;
    struct layout layout = lay_out(drawing);
    uint32_t row_height = MAX(MIN(ROOM / MAX(layout.rows, 1), THICKEST_ROW), THINNEST_ROW);
    uint32_t gap = layout.lanes <= MOST_LABELS ? LABEL_HEIGHT : 1;
    Pb__Picture *picture = PART(drawing->arena, picture);
    picture->height = layout.rows * row_height + layout.lanes * gap + 4;
    picture->is_sparse = layout.count <= (size_t)layout.rows * SPARSE_ROW;
    picture->boxes = part_list(drawing->arena, layout.count);
    picture->labels = part_list(drawing->arena, layout.lanes);
    for (int on_top = 0; on_top < 2; on_top++) {
        for (const struct bar *bar = layout.bars; bar < layout.bars + layout.count; bar++) {
            uint32_t y = bar->row * row_height + (bar->lane + 1) * gap;
            if (gap == LABEL_HEIGHT && bar->lane == picture->n_labels)
                picture->labels[picture->n_labels++] = drawing_label(drawing, y, bar->tracker);
            Pb__Box *box = add_box(drawing, picture, bar, on_top);
            if (box) {
                box->y = y;
                box->height = row_height - row_height / 8;
            }
        }
    }
    drawing_add_ticks(drawing, picture);
    return picture;
}
