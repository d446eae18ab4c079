#include "tasktracker/task/mapper.h"

#include <stddef.h>

#include "common/job/counters.h"

#define MAPPER_OF(pointer, member)                                                                 \
    ((struct mapper *)((char *)(pointer)-offsetof(struct mapper, member)))

/* Small enough to be written while it is still in the cache. */
enum { FLUSH_SIZE = 256 * 1024 };

struct mapper {
    struct record_sink records;
    struct row_sink rows;
    struct sink counted; /* counts what the encoder writes */
    const struct job *job;
    struct table *table;
    struct reader *reader;
    struct row_writer *writer;
    struct buf formatted;

    /* Of the attempt that is running. */
    struct map_attempt *attempt;
    struct encoder *encoder;
    struct sink *out;
    int64_t row_count, bytes_written;
};

static int write_counted(struct sink *sink, struct slice bytes, struct error *err)
{
    struct mapper *mapper = MAPPER_OF(sink, counted);
    mapper->bytes_written += (int64_t)bytes.len;
    return sink_write(mapper->out, bytes, err);
}

/* A split with no rows adds no stream to compressed output. */
static int flush(struct mapper *mapper, struct error *err)
{
    struct slice bytes = buf_slice(&mapper->formatted);
    if (!bytes.len)
        return 0;
    if (!mapper->encoder)
        mapper->encoder = encoder_new(mapper->job->compression, &mapper->counted);
    mapper->formatted.len = 0;
    mapper->records.failed = sink_write(encoder_sink(mapper->encoder), bytes, err) < 0;
    return mapper->records.failed ? -1 : 0;
}

static int put_row(struct row_sink *sink, const struct value *row, struct error *err)
{
    struct mapper *mapper = MAPPER_OF(sink, rows);
    mapper->row_count++;
    if (mapper->job->table_use == TABLE_COUNT)
        return 0;
    row_writer_write(mapper->writer, row, &mapper->formatted);
    return mapper->formatted.len < FLUSH_SIZE ? 0 : flush(mapper, err);
}

static int put_record(struct record_sink *sink, const struct record *record, struct error *err)
{
    struct mapper *mapper = MAPPER_OF(sink, records);
    return table_map(mapper->table, record, &mapper->rows, err);
}

static int keep_bad(struct record_sink *sink, struct slice line, struct error *err)
{
    sink->failed = sink_write(MAPPER_OF(sink, records)->attempt->bad, line, err) < 0;
    return sink->failed ? -1 : 0;
}

static bool report_progress(struct record_sink *sink, uint64_t stored_offset)
{
    const struct map_attempt *attempt = MAPPER_OF(sink, records)->attempt;
    const Pb__Split *split = attempt->task->split;
    uint64_t end = split->inputs[0]->is_stream ? UINT64_MAX : split->end;
    uint64_t reached = MIN(attempt->result.stored_before + stored_offset, end);
    struct task_progress progress = {attempt->result.entry, reached - MIN(reached, split->start)};
    return attempt->host->progress(attempt->host, &progress);
}

struct mapper *mapper_new(const struct job *job, struct error *err)
{
    struct mapper *mapper = xmalloc(sizeof *mapper);
    *mapper = (struct mapper){
        .records = {.put = put_record, .keep_bad = keep_bad, .progress = report_progress},
        .rows = {put_row},
        .counted = {write_counted},
        .job = job,
        .table = table_new(job->conf, job->table_use, err)};
    if (mapper->table &&
        (mapper->reader = reader_new(job->conf, table_needs(mapper->table), err))) {
        size_t count;
        const struct column *columns = table_columns(mapper->table, &count);
        if ((mapper->writer = row_writer_new(job->format, job->conf, columns, count, err)))
            return mapper;
    }
    mapper_free(mapper);
    return NULL;
}

void mapper_free(struct mapper *mapper)
{
    if (!mapper)
        return;
    row_writer_free(mapper->writer);
    reader_free(mapper->reader);
    table_free(mapper->table);
    buf_free(&mapper->formatted);
    free(mapper);
}

static int finish_output(struct mapper *mapper, struct error *err)
{
    if (flush(mapper, err) < 0)
        return -1;
    return mapper->encoder ? encoder_finish(mapper->encoder, err) : 0;
}

static void count(const struct mapper *mapper, struct map_attempt *attempt)
{
    const Pb__Split *split = attempt->task->split;
    tally_add(&attempt->tally, COUNTER_MAP_INPUT_RECORDS, (int64_t)attempt->result.records);
    tally_add(&attempt->tally, COUNTER_MAP_INPUT_BYTES, (int64_t)attempt->result.decoded_bytes);
    tally_add(&attempt->tally, COUNTER_MAP_OUTPUT_RECORDS, mapper->row_count);
    tally_add(&attempt->tally, COUNTER_BYTES_WRITTEN, mapper->bytes_written);
    /* From entry to exit, so that splits which never run are counted by the one before. */
    uint64_t stored =
        split->n_inputs > 1 ? split->end : attempt->result.exit.block - attempt->result.entry.block;
    tally_add(&attempt->tally, COUNTER_BYTES_READ, (int64_t)stored);
}

int mapper_run(struct mapper *mapper, struct map_attempt *attempt, struct sink *out,
               struct error *err)
{
    mapper->attempt = attempt;
    mapper->out = out;
    mapper->row_count = mapper->bytes_written = 0;
    mapper->formatted.len = 0;
    mapper->records.failed = false;
    int rc = reader_read(mapper->reader, attempt->task, &mapper->records, &attempt->tally,
                         &attempt->result, err);
    struct error flushing;
    if (rc == 0)
        rc = finish_output(mapper, err);
    else if (err->kind == ERR_BAD_INPUT && finish_output(mapper, &flushing) < 0)
        *err = flushing;
    table_take_notes(mapper->table, &attempt->tally);
    count(mapper, attempt);
    encoder_free(mapper->encoder);
    mapper->encoder = NULL;
    return rc;
}
