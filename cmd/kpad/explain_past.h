/* Prints what the daemons remember, for people. Each takes a whole answer that has been settled. */
#pragma once

#include <cjson/cJSON.h>

void explain_print_history(const cJSON *answer);
void explain_print_waste(const cJSON *answer);
void explain_print_verdict(const cJSON *answer);
