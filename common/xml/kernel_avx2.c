#ifdef __x86_64__

#include "common/simd/block_avx2.h"

#include "common/xml/scan_loop.h"
#include "common/xml/text_loop.h"

const struct xml_kernel xml_kernel_avx2 = {find_markup,  scan_first_tag, scan_content,
                                           plain_prefix, is_utf8,        decode};

#endif
