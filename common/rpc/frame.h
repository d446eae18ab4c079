/* frame.h - a message on a stream: its length in 4 bytes, big-endian, then its wire form. */
#pragma once

#include <stdint.h>

#include "common/base/message.h"

enum {
    FRAME_HEADER_SIZE = 4,
    FRAME_MAX_SIZE = 256 << 20, /* room for a plan of some hundred thousand files */
};

/* Appends the frame. Fails if the message is too large. */
MUST_CHECK int frame_pack(const void *message, struct buf *out, struct error *err);
/* The length that a header announces, or -1 if that is too large. */
MUST_CHECK int64_t frame_length(const unsigned char header[FRAME_HEADER_SIZE], struct error *err);
/* The caller frees the result with message_free. */
void *frame_unpack(const ProtobufCMessageDescriptor *type, struct slice body, struct error *err);

/* These two block, on a socket. frame_read sets *message to NULL at the end of the stream. */
MUST_CHECK int frame_write(int fd, const void *message, struct error *err);
MUST_CHECK int frame_read(int fd, const ProtobufCMessageDescriptor *type, void **message,
                          struct error *err);
