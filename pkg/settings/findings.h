/* Reporting what is wrong with settings. */
#pragma once

#include "settings/table.h"

/* Makes the message one printable line. Accepts NULL for `findings`. */
void findings_report(const struct findings *findings, enum finding finding, const char *key,
                     const char *format, ...) PRINTF_LIKE(4, 5);
/* Reports a key that is not known in `place`: as an error if it belongs elsewhere, as a warning with the
 * likely spelling if it is a near miss, and not at all if it seems to be somebody else's. */
void findings_unknown_key(const struct findings *findings, enum setting_place place, const char *key);
