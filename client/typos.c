#include "client/typos.h"

#include "client/suggest.h"
#include "common/base/alloc.h"
#include "common/base/warnings.h"

/* Hadoop has properties of its own as close as two letters to ours. */
enum { SLIP = 1 };

static struct suggestion nearest(const struct conf *conf, size_t known, const char *name)
{
    struct suggestion best = {.typed = slice_of(name)};
    for (size_t i = 0; i < known; i++) {
        suggestion_consider(&best, conf_name_at(conf, i));
        suggestion_consider(&best, conf_hadoop2_name(conf_name_at(conf, i)));
    }
    return best;
}

/* NULL if nothing speaks against the name. The caller frees it. */
static char *complaint(const struct conf *conf, size_t known, const char *name)
{
    bool is_ours = slice_starts_with(slice_of(name), SLICE("tagmill."));
    /* A site file may have hundreds of Hadoop's, and only -D leaves a name without a label. */
    if (slice_starts_with(slice_of(name), SLICE("tagmill.table.")) ||
        (!is_ours && strcmp(conf_label(conf, name), name) != 0))
        return NULL;
    struct suggestion best = nearest(conf, known, name);
    if (best.name && (is_ours || best.distance <= SLIP))
        return xasprintf("there is no property %s; did you mean %s?", name, best.name);
    return is_ours ? xasprintf("there is no property %s", name) : NULL;
}

int typos_check(const struct conf *conf, size_t known, struct error *err)
{
    bool strict;
    if (conf_get_bool(conf, "tagmill.strict", &strict, err) < 0)
        return -1;
    int rc = 0;
    const char *name;
    for (size_t i = known; rc == 0 && (name = conf_name_at(conf, i)); i++) {
        char *text = complaint(conf, known, name);
        if (text && strict)
            rc = error_set(err, ERR_USAGE, "%s", text);
        else if (text)
            warning_report(text);
        free(text);
    }
    return rc;
}
