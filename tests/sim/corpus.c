#include "tests/sim/corpus.h"

#include <inttypes.h>

#include "common/base/counters.h"
#include "common/base/message.h"
#include "tests/unit/sched_support.h"

enum {
    RECORD = 1,
    DECOY = 2,
    DECLARATION = 4, /* at a record: adds one to the context behind it */
    READS_CONTEXT = 8,
    NEEDS_CONTEXT = 16, /* under a wrong one, even the record's end is misjudged */
    FAULT = 32,
};

/* The bytes of an effect. A context is one byte, or none for 0. */
enum { ASSUMED, USE, ADDED, EFFECT_SIZE };

static uint8_t make_record(const struct corpus_shape *shape, struct rng *rng)
{
    return RECORD | (rng_chance(rng, shape->declaration_percent) ? DECLARATION : 0) |
           (rng_chance(rng, 30) ? READS_CONTEXT : 0) | (rng_chance(rng, 10) ? NEEDS_CONTEXT : 0) |
           (shape->has_faults && rng_chance(rng, 3) ? FAULT : 0);
}

static uint8_t *make_file(size_t size, const struct corpus_shape *shape, struct rng *rng)
{
    uint8_t *bytes = xcalloc(size, 1);
    for (size_t i = 0; i < size; i++) {
        if (i == 0 || rng_below(rng, shape->record_size) == 0)
            bytes[i] = make_record(shape, rng);
        else if (rng_chance(rng, shape->decoy_percent))
            bytes[i] = DECOY;
    }
    return bytes;
}

void corpus_init(struct corpus *corpus, const struct corpus_shape *shape, struct rng *rng)
{
    corpus->plan = fake_plan(shape->split_size);
    corpus->files = xcalloc(shape->files, sizeof *corpus->files);
    for (size_t i = 0; i < shape->files; i++) {
        size_t size = shape->max_file_size - rng_below(rng, shape->max_file_size + 1) * (i > 0);
        bool is_cut = size > shape->split_size && (i == 0 || rng_chance(rng, 80));
        fake_input(corpus->plan, size, is_cut);
        corpus->files[i] = make_file(size, shape, rng);
    }
    corpus->plan->has_row_limit = shape->has_row_limit;
    corpus->plan->row_limit = rng_below(rng, 2 * shape->max_file_size / shape->record_size + 1);
    splits_init(&corpus->splits, corpus->plan);
}

void corpus_free(struct corpus *corpus)
{
    for (size_t i = 0; i < corpus->plan->n_inputs; i++)
        free(corpus->files[i]);
    free(corpus->files);
    splits_free(&corpus->splits);
    message_free(corpus->plan);
}

static uint8_t context_of(struct slice bytes)
{
    return bytes.len ? (uint8_t)bytes.data[0] : 0;
}

enum context_verdict corpus_fold(struct slice before, struct slice effect, struct buf *after)
{
    assert_int_equal(effect.len, EFFECT_SIZE);
    const uint8_t *parts = (const uint8_t *)effect.data;
    buf_add_char(after, (char)(context_of(before) + parts[ADDED]));
    if (parts[ASSUMED] == context_of(before) || !parts[USE])
        return CONTEXT_HOLDS;
    return parts[USE] & NEEDS_CONTEXT ? CONTEXT_BROKEN : CONTEXT_STALE;
}

struct scan {
    const Pb__Input *input;
    const uint8_t *bytes;
    uint64_t at, digest, records, row_limit;
    uint8_t context, use;
    struct error err; /* kind is 0 if there is none */
};

static void enter_file(struct scan *scan, const struct corpus *corpus, const Pb__Input *input)
{
    scan->input = input;
    scan->bytes = corpus->files[strtoul(input->name, NULL, 10)];
    scan->at = scan->context = 0;
}

static void skip_to(struct scan *scan, uint8_t marks, uint64_t limit)
{
    while (scan->at < MIN(limit, scan->input->size) && !(scan->bytes[scan->at] & marks))
        scan->at++;
}

static void read_record(struct scan *scan, uint64_t limit)
{
    uint8_t marks = scan->bytes[scan->at];
    uint8_t use = marks & (READS_CONTEXT | NEEDS_CONTEXT);
    if (marks & FAULT)
        error_set(&scan->err, ERR_BAD_INPUT, "%s at %" PRIu64, scan->input->name, scan->at);
    else if (marks & DECOY && scan->at % 3 == 0)
        error_set(&scan->err, scan->at % 2 ? ERR_BAD_INPUT : ERR_SYSTEM, "misled by a decoy");
    scan->digest = scan->digest * 1000003 + scan->at * 256 + (use ? scan->context : 0) + 1;
    scan->records += !scan->err.kind;
    scan->use |= use;
    scan->context += (marks & DECLARATION) != 0;
    /* A reader that began at a decoy may stay lost. */
    bool is_lost = marks & DECOY && scan->at % 3 == 1;
    scan->at++;
    skip_to(scan, is_lost ? RECORD | DECOY : RECORD, limit);
}

static void read_records(struct scan *scan, uint64_t end, uint64_t limit)
{
    while (scan->at < MIN(end, scan->input->size) && !scan->err.kind &&
           scan->records < scan->row_limit)
        read_record(scan, limit);
}

static uint8_t true_context(const struct scan *scan, uint64_t at)
{
    uint8_t context = 0;
    for (uint64_t i = 0; i < at; i++)
        context += (scan->bytes[i] & DECLARATION) != 0;
    return context;
}

static Pb__TaskReport *report_of(const struct scan *scan, uint64_t entry, uint8_t assumed,
                                 bool gave_up)
{
    Pb__Position from = position_to_message((struct position){entry, 0});
    Pb__Position exit = position_to_message((struct position){scan->at, 0});
    Pb__Failure failure = failure_of_error(&scan->err);
    uint8_t effect[] = {[ASSUMED] = assumed, [USE] = scan->use, [ADDED] = scan->context - assumed};
    struct tally tally = {0};
    tally_add(&tally, COUNTER_MAP_INPUT_RECORDS, (int64_t)scan->records);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.entry = &from;
    report.has_rows = true;
    report.rows = scan->records;
    report.outcome = gave_up ? PB__OUTCOME__OUTCOME_GAVE_UP : PB__OUTCOME__OUTCOME_DONE;
    if (scan->err.kind) {
        report.outcome = PB__OUTCOME__OUTCOME_FAILED;
        report.failure = &failure;
    } else if (!gave_up) {
        report.has_effect = scan->records < scan->row_limit;
        report.exit = report.has_effect ? &exit : NULL;
        report.effect = (ProtobufCBinaryData){sizeof effect, effect};
        report.tally = tally_to_message(&tally);
    }
    Pb__TaskReport *copy = message_copy(&report);
    message_free(report.tally);
    tally_free(&tally);
    return copy;
}

static struct reading read_whole(const struct corpus *corpus, const Pb__Split *split,
                                 struct scan scan)
{
    for (size_t i = 0; i < split->n_inputs; i++) {
        enter_file(&scan, corpus, split->inputs[i]);
        read_records(&scan, UINT64_MAX, UINT64_MAX);
    }
    return (struct reading){report_of(&scan, 0, 0, false), scan.digest, split->end};
}

struct reading corpus_read(const struct corpus *corpus, const Pb__MapTask *map)
{
    const Pb__Split *split = map->split;
    struct scan scan = {.row_limit = map->has_row_limit ? map->row_limit : UINT64_MAX};
    if (!split->inputs[0]->codec)
        return read_whole(corpus, split, scan);
    enter_file(&scan, corpus, split->inputs[0]);
    uint64_t limit = map->confirmed ? UINT64_MAX : split->end + map->split_size;
    uint64_t first = scan.at = map->entry ? map->entry->block : split->start;
    skip_to(&scan, RECORD | DECOY, limit);
    uint64_t entry = scan.at;
    uint8_t assumed = scan.context = context_of(slice_of_bytes(map->context));
    read_records(&scan, split->end, limit);
    uint64_t scanned = scan.at - first;
    bool gave_up = scan.at == limit;
    if (map->confirmed)
        assert_int_equal(assumed, true_context(&scan, entry));
    else if (scan.use & NEEDS_CONTEXT && assumed != true_context(&scan, entry))
        scan.at = MIN(scan.at + 1, scan.input->size);
    return (struct reading){report_of(&scan, entry, assumed, gave_up), scan.digest, scanned};
}

struct truth corpus_truth(const struct corpus *corpus)
{
    struct truth truth = {.digests = xcalloc(corpus->splits.count, sizeof *truth.digests)};
    const Pb__Plan *plan = corpus->plan;
    struct scan scan = {.row_limit = plan->has_row_limit ? plan->row_limit : UINT64_MAX};
    for (; truth.tasks < corpus->splits.count; truth.tasks++) {
        if (truth.tasks && scan.records == scan.row_limit)
            break;
        struct split split = splits_at(&corpus->splits, truth.tasks);
        scan.digest = 0;
        for (size_t i = 0; i < split.input_count; i++) {
            if (split.start == 0 || !scan.input)
                enter_file(&scan, corpus, split.inputs[i]);
            read_records(&scan, split.end, UINT64_MAX);
        }
        if (scan.err.kind) {
            truth.error = xstrdup(scan.err.text);
            break;
        }
        truth.digests[truth.tasks] = scan.digest;
        truth.records = scan.records;
    }
    return truth;
}
