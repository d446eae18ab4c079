/* tls.h - TLS 1.3 in which both ends prove that they hold the cluster's key, and nothing else
 * counts: no certificate, no ticket, no older version. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

#include "common/base/error.h"

/* Serves both ends, and outlives the sessions made from it. */
struct tls;

/* With a NULL secret_path, no handshake succeeds until tls_load_key has. */
struct tls *tls_new(const char *secret_path, struct error *err);
/* After a failure the earlier key stays. */
MUST_CHECK int tls_load_key(struct tls *tls, const char *secret_path, struct error *err);
void tls_free(struct tls *tls); /* accepts NULL */

NEVER_NULL SSL *tls_session(struct tls *tls, bool is_client);
/* After the handshake: was it made with the key? */
bool tls_is_authenticated(const SSL *session);
