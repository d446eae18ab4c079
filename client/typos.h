/* typos.h - notices properties that are probably mistyped. Any name is allowed, since users' code
 * and Hadoop's site files have their own. */
#pragma once

#include "common/conf/conf.h"

/* Warns of each name in conf, behind the `known` ones of the defaults, that starts with "tagmill."
 * or is a slip of the finger away from a known one. Under --strict, fails instead. */
MUST_CHECK int typos_check(const struct conf *conf, size_t known, struct error *err);
