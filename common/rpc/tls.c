#include "common/rpc/tls.h"

#include <openssl/err.h>

#include "common/base/slice.h"
#include "common/rpc/secret.h"

#define IDENTITY "tagmill"
#define CIPHER "TLS_AES_128_GCM_SHA256"
static const unsigned char cipher_id[] = {0x13, 0x01};

struct tls {
    SSL_CTX *context;
    struct secret secret;
    bool has_key;
};

static SSL_SESSION *keyed_session(SSL *ssl)
{
    const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    SSL_SESSION *session = must_alloc(SSL_SESSION_new());
    if (tls->has_key &&
        SSL_SESSION_set1_master_key(session, tls->secret.bytes, sizeof tls->secret.bytes) &&
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, cipher_id)) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *len,
                     SSL_SESSION **session)
{
    (void)digest; /* that of the only cipher */
    *identity = (const unsigned char *)IDENTITY;
    *len = strlen(IDENTITY);
    *session = keyed_session(ssl);
    return *session != NULL;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t len, SSL_SESSION **session)
{
    bool ours = slice_is((struct slice){(const char *)identity, len}, IDENTITY);
    *session = ours ? keyed_session(ssl) : NULL;
    return *session != NULL;
}

static bool configure(struct tls *tls)
{
    SSL_CTX *context = tls->context;
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
    /* Frames carry their length, so a connection that is cut short cannot forge an end. */
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    return SSL_CTX_set_app_data(context, tls) && SSL_CTX_set_num_tickets(context, 0) &&
           SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
           SSL_CTX_set_ciphersuites(context, CIPHER);
}

static int start(struct tls *tls, struct error *err)
{
    tls->context = SSL_CTX_new(TLS_method());
    if (tls->context && configure(tls))
        return 0;
    char cause[256];
    ERR_error_string_n(ERR_get_error(), cause, sizeof cause);
    return error_set(err, ERR_SYSTEM, "could not set up TLS: %s", cause);
}

int tls_load_key(struct tls *tls, const char *secret_path, struct error *err)
{
    int rc = secret_load(secret_path, &tls->secret, err);
    tls->has_key |= rc == 0;
    return rc;
}

struct tls *tls_new(const char *secret_path, struct error *err)
{
    struct tls *tls = xcalloc(1, sizeof *tls);
    if ((!secret_path || tls_load_key(tls, secret_path, err) == 0) && start(tls, err) == 0)
        return tls;
    tls_free(tls);
    return NULL;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    OPENSSL_cleanse(&tls->secret, sizeof tls->secret);
    free(tls);
}

SSL *tls_session(struct tls *tls, bool is_client)
{
    SSL *session = must_alloc(SSL_new(tls->context));
    /* The trust store is empty, so a server that shows a certificate in place of the key fails. */
    if (is_client)
        SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
    return session;
}

bool tls_is_authenticated(const SSL *session)
{
    return SSL_session_reused(session) == 1;
}
