/* Asks which hosts hold a file's blocks. */
#include "common/fs/webhdfs/webhdfs.h"

static void add_host(Pb__BlockLocation *block, const char *host)
{
    if (!host || !*host)
        return;
    block->hosts = xreallocarray(block->hosts, block->n_hosts + 1, sizeof *block->hosts);
    block->hosts[block->n_hosts++] = xstrdup(host);
}

static void read_located_block(const json_t *found, Pb__BlockLocation *block)
{
    block->offset = webhdfs_number(found, "startOffset");
    block->length = webhdfs_number(json_object_get(found, "block"), "numBytes");
    const json_t *nodes = json_object_get(found, "locations");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_host(block, webhdfs_text(json_array_get(nodes, i), "hostName"));
}

static void read_block_location(const json_t *found, Pb__BlockLocation *block)
{
    block->offset = webhdfs_number(found, "offset");
    block->length = webhdfs_number(found, "length");
    const json_t *hosts = json_object_get(found, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        add_host(block, json_string_value(json_array_get(hosts, i)));
}

/* The first is internal to Hadoop, and the second is only in its later releases. */
static const struct dialect {
    const char *operation, *answer, *list;
    void (*read)(const json_t *found, Pb__BlockLocation *block);
} dialects[] = {
    {"GET_BLOCK_LOCATIONS", "LocatedBlocks", "locatedBlocks", read_located_block},
    {"GETFILEBLOCKLOCATIONS", "BlockLocations", "BlockLocation", read_block_location},
};

static void set_blocks(Pb__Input *input, const struct dialect *dialect, const json_t *list)
{
    input->n_blocks = json_array_size(list);
    input->blocks = xcalloc(input->n_blocks, sizeof *input->blocks);
    for (size_t i = 0; i < input->n_blocks; i++) {
        pb__block_location__init(input->blocks[i] = xmalloc(sizeof *input->blocks[i]));
        dialect->read(json_array_get(list, i), input->blocks[i]);
    }
}

/* A gateway may know neither operation, and then no host is nearer than another. */
int webhdfs_locate(Pb__Input *input, struct error *err)
{
    for (const struct dialect *dialect = dialects; dialect < dialects + ARRAY_LEN(dialects);
         dialect++) {
        struct webhdfs_call call = {"GET", input->path, dialect->operation,
                                    .answer = dialect->answer};
        int rc = webhdfs_perform(&call, err);
        if (rc == 0)
            set_blocks(input, dialect, json_object_get(call.value, dialect->list));
        bool is_unknown = call.response.status == 400;
        webhdfs_call_end(&call, rc);
        if (!is_unknown)
            return rc;
    }
    return 0;
}
