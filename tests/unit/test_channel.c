/* A peer that holds the key but sends what is no frame loses its connection, and nothing else. */
#include <sys/socket.h>
#include <unistd.h>

#include "common/rpc/channel.h"
#include "common/rpc/secret.h"
#include "tests/unit/support.h"

struct end {
    struct channel *channel;
    size_t received, last_size;
    bool closed;
    struct error why;
};

static int on_received(void *owner, const void *message, struct error *err)
{
    (void)err;
    struct end *end = owner;
    end->received++;
    end->last_size = strlen(((const Pb__Property *)message)->value);
    return 0;
}

static void on_closed(void *owner, const struct error *why)
{
    struct end *end = owner;
    end->closed = true;
    end->why = *why;
}

static const struct channel_handler handler = {
    .incoming = &pb__property__descriptor, .received = on_received, .closed = on_closed};

static void assert_refused(struct slice bytes, const char *cause)
{
    struct loop loop;
    int fds[2];
    struct end end = {0};
    loop_init(&loop);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    end.channel = channel_local(loop.base, fds[0], &handler, &end);
    assert_int_equal(write(fds[1], bytes.data, bytes.len), bytes.len);
    while (!end.closed)
        loop_turn(&loop);
    assert_contains(end.why.text, cause);
    assert_int_equal(end.received, 0);
    channel_free(end.channel);
    close(fds[1]);
    loop_destroy(&loop);
}

static void test_bad_frames_close_the_channel(void **state)
{
    (void)state;
    assert_refused(SLICE("\xff\xff\xff\xff"), "exceeds the limit");
    assert_refused(SLICE("\0\0\0\2\xff\xff"), "malformed");
    assert_refused(SLICE("\0\0\0\0"), "malformed");
}

static void test_held_and_large_messages_cross_tls(void **state)
{
    enum { SIZE = 12 << 20 }; /* the plan of 100,000 files */
    struct error err;
    char *path = xasprintf("%s/key", (char *)*state);
    assert_ok(secret_ensure(path, &err), &err);
    struct tls *tls = tls_new(path, &err);
    struct address address = {.host = "127.0.0.1"};
    int listening = address_listen(&address, &err);
    assert_ok(listening, &err);
    struct loop loop;
    loop_init(&loop);
    struct end client = {0}, server = {0};
    client.channel = channel_connect(loop.base, tls, &address, &handler, &client, &err);
    int fd = accept4(listening, NULL, NULL, SOCK_NONBLOCK);
    server.channel = channel_accept(loop.base, tls, fd, &handler, &server);

    Pb__Property message = PB__PROPERTY__INIT;
    message.name = "name";
    message.value = memset(xcalloc(SIZE + 1, 1), 'x', SIZE);
    channel_hold(server.channel, &message);
    channel_send(client.channel, &message);
    while (!server.received && !server.closed)
        loop_turn(&loop);
    assert_int_equal(server.last_size, SIZE);
    assert_false(channel_is_behind(server.channel));
    assert_int_equal(client.received, 0);
    Pb__Property early = message;
    early.value = "early";
    channel_send_ahead(server.channel, &early);
    while (!client.received && !client.closed)
        loop_turn(&loop);
    assert_int_equal(client.last_size, strlen("early"));
    assert_false(channel_is_behind(server.channel));
    channel_flush(server.channel);
    while (client.received < 2 && !client.closed)
        loop_turn(&loop);
    assert_int_equal(client.last_size, SIZE);

    channel_free(client.channel);
    channel_free(server.channel);
    loop_destroy(&loop);
    close(listening);
    tls_free(tls);
    free(message.value);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bad_frames_close_the_channel),
        cmocka_unit_test_setup_teardown(test_held_and_large_messages_cross_tls, temp_dir_setup,
                                        temp_dir_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
