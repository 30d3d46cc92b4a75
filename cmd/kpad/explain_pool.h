/* Prints the daemon's answer about one pool. */
#pragma once

#include <cjson/cJSON.h>

void explain_print_pool(const cJSON *pool);
