/* secrets.h - keeps what looks like a secret out of what others are shown. */
#pragma once

#define SECRET_MASK "********"

/* A property's value as it may be shown, which the caller frees. All of it is masked if the name
 * suggests a secret; otherwise the passwords of URLs, and what is assigned to such a name within
 * the value, as in "API_TOKEN=abc" or "--password abc". */
char *secrets_mask(const char *name, const char *value);
