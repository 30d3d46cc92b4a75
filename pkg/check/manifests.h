/* Reads manifests, and reviews their scaling settings. */
#pragma once

#include "check/inventory.h"

/* Reads a file, "-" for standard input, or every manifest below a folder. A file that cannot be read becomes
 * a remark and does not stop the others; the result is then false, and `err` tells of the last. */
bool manifests_read(struct manifests *manifests, const char *path, struct err *err);
/* Call it once, after reading. It completes and counts the remarks, and prints them unless `out` is NULL. */
void manifests_review(struct manifests *manifests, FILE *out);
void manifests_free(struct manifests *manifests);
