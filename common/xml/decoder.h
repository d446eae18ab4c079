/* decoder.h - turns raw XML into the text that it stands for, and checks it on the way.
 * One thread for each decoder. */
#pragma once

#include "common/base/error.h"
#include "common/base/slice.h"

enum xml_text_kind {
    XML_CONTENT,   /* the string value of checked content: tags and comments are left out */
    XML_ATTRIBUTE, /* an attribute's value: white space is normalised too */
    XML_LITERAL,   /* a comment or an instruction: only line ends are normalised */
    XML_VERBATIM,  /* a name or a raw record: only checked to be UTF-8 */
};

struct xml_decoder;

/* Sets *out to valid UTF-8 without NUL that lasts as long as the record; often it is raw itself.
 * A bad reference or bad UTF-8 is an ERR_BAD_INPUT that says at which byte. */
MUST_CHECK int xml_decode(struct xml_decoder *decoder, struct slice raw, enum xml_text_kind kind,
                          struct slice *out, struct error *err);
