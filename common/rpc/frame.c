#include "common/rpc/frame.h"

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

static int check_size(size_t size, struct error *err)
{
    if (size <= FRAME_MAX_SIZE)
        return 0;
    return error_set(err, ERR_SYSTEM, "a message of %zu bytes exceeds the limit of %d", size,
                     FRAME_MAX_SIZE);
}

int frame_pack(const void *message, struct buf *out, struct error *err)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    if (check_size(size, err) < 0)
        return -1;
    uint32_t header = htonl((uint32_t)size);
    buf_add(out, (struct slice){(const char *)&header, sizeof header});
    message_pack(message, out);
    return 0;
}

int64_t frame_length(const unsigned char header[FRAME_HEADER_SIZE], struct error *err)
{
    uint32_t size;
    memcpy(&size, header, sizeof size);
    return check_size(ntohl(size), err) < 0 ? -1 : (int64_t)ntohl(size);
}

void *frame_unpack(const ProtobufCMessageDescriptor *type, struct slice body, struct error *err)
{
    void *message = message_unpack(type, body);
    if (!message)
        error_set(err, ERR_SYSTEM, "the peer sent a malformed message");
    return message;
}

int frame_write(int fd, const void *message, struct error *err)
{
    struct buf frame = {0};
    int rc = frame_pack(message, &frame, err);
    for (size_t done = 0; rc == 0 && done < frame.len;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(fd, frame.data + done, frame.len - done, MSG_NOSIGNAL));
        rc = sent < 0 ? error_errno(err, "could not send a message") : 0;
        done += (size_t)sent;
    }
    buf_free(&frame);
    return rc;
}

/* Reads until `in` holds `size` bytes, or the stream ends. */
static int fill(int fd, struct buf *in, size_t size, struct error *err)
{
    ssize_t got = 1;
    while (in->len < size && got > 0) {
        got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(in, size - in->len), size - in->len));
        in->len += (size_t)MAX(got, 0);
    }
    if (got < 0)
        return error_errno(err, "could not read a message");
    return in->len && in->len < size ? error_set(err, ERR_SYSTEM, "a message is cut off") : 0;
}

static void *read_body(int fd, const ProtobufCMessageDescriptor *type, struct buf *in,
                       struct error *err)
{
    int64_t size = frame_length((const unsigned char *)in->data, err);
    if (size < 0 || fill(fd, in, FRAME_HEADER_SIZE + (size_t)size, err) < 0)
        return NULL;
    return frame_unpack(type, (struct slice){in->data + FRAME_HEADER_SIZE, (size_t)size}, err);
}

int frame_read(int fd, const ProtobufCMessageDescriptor *type, void **message, struct error *err)
{
    struct buf in = {0};
    *message = NULL;
    int rc = fill(fd, &in, FRAME_HEADER_SIZE, err);
    if (rc == 0 && in.len) {
        *message = read_body(fd, type, &in, err);
        rc = *message ? 0 : -1;
    }
    buf_free(&in);
    return rc;
}
