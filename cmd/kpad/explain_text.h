/* Prints the daemon's explanations for people. */
#pragma once

#include <cjson/cJSON.h>

void explain_print_details(const cJSON *revisions);
void explain_print_table(const cJSON *revisions);
