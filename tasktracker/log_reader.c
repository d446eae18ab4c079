#include "tasktracker/log_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/message.h"
#include "tasktracker/attempt_log.h"
#include "web/parts.h"

static uint64_t resolve(int64_t offset, int64_t size)
{
    return (uint64_t)(offset < 0 ? MAX(size + 1 + offset, 0) : MIN(offset, size));
}

/* NULL with errno set on a failure. */
static Pb__LogPiece *read_piece(int fd, const Pb__LogRequest *request, struct arena *arena)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return NULL;
    Pb__LogPiece *piece = PART(arena, log_piece);
    uint64_t end = resolve(request->end, info.st_size);
    uint64_t wanted = end - MIN(resolve(request->start, info.st_size), end);
    piece->size = (uint64_t)info.st_size;
    piece->is_cut = wanted > request->limit;
    piece->start = end - MIN(wanted, request->limit);
    piece->text.data = arena_alloc(arena, end - piece->start + 1);
    ssize_t got = pread(fd, piece->text.data, end - piece->start, (off_t)piece->start);
    piece->text.len = (size_t)MAX(got, 0);
    piece->end = piece->start + piece->text.len;
    return got < 0 ? NULL : piece;
}

static void add_log(Pb__LogReply *reply, const char *path, char *name,
                    const Pb__LogRequest *request, struct arena *arena)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    Pb__LogPiece *piece = fd < 0 ? NULL : read_piece(fd, request, arena);
    if (!piece && errno != ENOENT)
        reply->problem = part_text(arena, "could not read \"%s\": %s", path, strerror(errno));
    if (piece && piece->size) {
        piece->name = name;
        reply->logs[reply->n_logs++] = piece;
    }
    if (fd >= 0)
        close(fd);
}

Pb__LogReply *log_reader_answer(const char *log_dir, const Pb__LogRequest *request)
{
    static char *const names[] = {"stdout", "stderr"};
    struct arena arena = {0};
    Pb__LogReply reply = PB__LOG_REPLY__INIT;
    reply.serial = request->serial;
    reply.logs = part_list(&arena, ARRAY_LEN(names));
    struct attempt_id id;
    for (size_t i = 0; i < ARRAY_LEN(names) && attempt_id_parse(request->attempt, &id); i++) {
        char *path = attempt_log_path(log_dir, id, names[i]);
        if (!request->filter || strcmp(request->filter, names[i]) == 0)
            add_log(&reply, path, names[i], request, &arena);
        free(path);
    }
    Pb__LogReply *copy = message_copy(&reply);
    arena_free(&arena);
    return copy;
}
