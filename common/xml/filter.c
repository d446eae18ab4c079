#include "common/xml/filter.h"

#include "common/base/alloc.h"

struct xml_filter *xml_filter_new(void)
{
    return xcalloc(1, sizeof(struct xml_filter));
}

struct xml_filter *xml_filter_child(struct xml_filter *parent, struct slice local_name)
{
    struct xml_filter **link = &parent->first_child;
    while (*link && !slice_equal((*link)->local_name, local_name))
        link = &(*link)->next_sibling;
    if (!*link) {
        *link = xml_filter_new();
        (*link)->local_name =
            (struct slice){xstrndup(local_name.data, local_name.len), local_name.len};
        parent->last_bytes |= (uint64_t)1 << (local_name.data[local_name.len - 1] & 63);
    }
    return *link;
}

void xml_filter_free(struct xml_filter *root)
{
    while (root) {
        struct xml_filter *sibling = root->next_sibling;
        xml_filter_free(root->first_child);
        free((char *)root->local_name.data);
        free(root);
        root = sibling;
    }
}
