/* Foreign text in URLs. */
#pragma once

#include "base/buf.h"

/* Appends the text as one host label, path segment or query value. */
void url_put_escaped(struct buf *url, const char *text);
