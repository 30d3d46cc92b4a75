/* Prints the daemon's explanations for people. */
#pragma once

#include <cjson/cJSON.h>

void explain_print_details(const cJSON *revisions);
void explain_print_table(const cJSON *revisions);

/* The same for what explain_from_objects found. Both leave out retired revisions, and say so. */
void explain_print_objects(const cJSON *revisions);
void explain_print_object_table(const cJSON *revisions);
