/* Text files as people save them. */
#pragma once

#include <stdio.h>

#include "base/err.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* in UTF-8 */

/* Returns the text, which the caller frees, in UTF-8, without a byte-order mark, and with each line ending in
 * \n. It converts UTF-16 that starts with its mark, and leaves other bytes alone. A NUL is an error, as
 * is more than `limit_mib` MiB. "-" is standard input. Errors name the file. */
char *text_read_file(const char *path, size_t limit_mib, struct err *err);
/* Makes a file of what `print` prints. */
bool text_write_file(const char *path, void (*print)(FILE *out, const void *arg), const void *arg,
                     struct err *err);
/* What messages call a path. */
const char *text_file_name(const char *path);

/* Prints one line and ends it. Control characters are escaped, so the arguments may be anyone's text. */
void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
