#include "common/simd/block_portable.h"

#include "common/xml/scan_loop.h"
#include "common/xml/text_loop.h"

const struct xml_kernel xml_kernel_portable = {find_markup,  scan_first_tag, scan_content,
                                               plain_prefix, is_utf8,        decode};
