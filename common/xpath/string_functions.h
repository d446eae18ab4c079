/* string_functions.h - the functions on text, which count characters and not bytes. */
#pragma once

#include "common/xpath/functions.h"

xpath_body xpath_call_concat, xpath_call_starts_with, xpath_call_contains,
    xpath_call_substring_before, xpath_call_substring_after, xpath_call_substring,
    xpath_call_string_length, xpath_call_normalize_space, xpath_call_translate,
    xpath_call_lower_case, xpath_call_upper_case, xpath_call_string_join;
