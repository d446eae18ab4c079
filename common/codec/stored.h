/* stored.h - an input's bytes as they are stored: the lowest layer of a source. */
#pragma once

#include "common/codec/feed.h"
#include "common/fs/fs.h"

/* Borrows file, which was opened from input. It can seek unless input is a stream. */
struct feed *stored_feed(struct fs_file *file, const Pb__Input *input);
