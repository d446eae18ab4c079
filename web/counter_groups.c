#include "web/counter_groups.h"

#include "common/base/counters.h"
#include "common/base/tally.h"
#include "web/parts.h"

static Pb__CounterGroup *group_named(Pb__CounterGroup **groups, size_t *count, char *name,
                                     size_t room, struct arena *arena)
{
    for (size_t i = 0; i < *count; i++)
        if (strcmp(groups[i]->name, name) == 0)
            return groups[i];
    Pb__CounterGroup *group = PART(arena, counter_group);
    group->name = name;
    group->title = (char *)counter_group_title(name);
    group->counters = part_list(arena, room);
    return groups[(*count)++] = group;
}

static Pb__Counter *describe(const Pb__TallyEntry *entry, const struct tally *reduces,
                             struct arena *arena)
{
    Pb__Counter *counter = PART(arena, counter);
    counter->name = entry->name;
    counter->title = (char *)counter_title(entry->group, entry->name);
    counter->value = entry->value;
    if (reduces && strcmp(entry->group, COUNTERS_JOB) != 0) {
        counter->has_of_maps = counter->has_of_reduces = true;
        counter->of_reduces = tally_get(reduces, entry->group, entry->name);
        counter->of_maps = (int64_t)((uint64_t)entry->value - (uint64_t)counter->of_reduces);
    }
    return counter;
}

Pb__CounterGroup **counter_groups_of(const Pb__Tally *tally, const Pb__Tally *of_reduces,
                                     size_t *count, struct arena *arena)
{
    struct tally reduces = {0};
    tally_add_message(&reduces, of_reduces);
    Pb__CounterGroup **groups = part_list(arena, tally->n_entries);
    *count = 0;
    for (size_t i = 0; i < tally->n_entries; i++) {
        const Pb__TallyEntry *entry = tally->entries[i];
        if (!counter_group_is_shown(entry->group))
            continue;
        Pb__CounterGroup *group =
            group_named(groups, count, entry->group, tally->n_entries - i, arena);
        group->counters[group->n_counters++] = describe(entry, of_reduces ? &reduces : NULL, arena);
    }
    tally_free(&reduces);
    return groups;
}
