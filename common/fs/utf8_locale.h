/* utf8_locale.h - makes libraries take file names as UTF-8, whatever the user's locale. */
#pragma once

#include <locale.h>

/* Affects the calling thread only. Returns the locale to go back to, with uselocale. */
locale_t utf8_locale_enter(void);
