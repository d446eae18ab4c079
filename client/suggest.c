#include "client/suggest.h"

#include "common/base/alloc.h"

enum { LONGEST_NAME = 64, SHORTEST_ABBREVIATION = 3 };

static struct slice without_dashes(struct slice name)
{
    while (slice_starts_with(name, SLICE("-")))
        name = (struct slice){name.data + 1, name.len - 1};
    return name;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            cost[i][j] = i + j;
            if (i && j)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.len][b.len];
}

void suggestion_consider(struct suggestion *best, const char *name)
{
    struct slice typed = without_dashes(best->typed), known = without_dashes(slice_of(name));
    if (typed.len > LONGEST_NAME || known.len > LONGEST_NAME)
        return;
    size_t distance = edit_distance(typed, known);
    bool close = distance <= typed.len / 3 ||
                 (typed.len >= SHORTEST_ABBREVIATION && slice_starts_with(known, typed));
    if (close && (!best->name || distance < best->distance)) {
        best->name = name;
        best->distance = distance;
    }
}
