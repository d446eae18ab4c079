/* node_functions.h - the functions that read a node's name or what it inherits. */
#pragma once

#include "common/xpath/functions.h"

xpath_body xpath_call_name, xpath_call_local_name, xpath_call_namespace_uri, xpath_call_lang,
    xpath_read_parent, xpath_read_root;
