/* The values in a trace's cells, as tools and spreadsheets spell them. Each takes the file's delimiter,
 * which tells whether a comma can be a decimal mark. A unit is how many of it make a second. */
#pragma once

#include <stdbool.h>

#define MILLISECONDS 1e3

/* Empty, or a word such as null. */
bool cell_is_missing(const char *cell);
/* With a unit of 0, a number is seconds, unless its size shows it to be Unix time in a smaller unit. */
bool cell_time(const char *cell, char delimiter, double unit, double *seconds);
/* A number in `unit`, or with a unit of its own, such as 250ms. */
bool cell_duration(const char *cell, char delimiter, double unit, double *seconds);
/* A number, also as Grafana formats it: "1.5 K", "300 req/s". */
bool cell_load(const char *cell, char delimiter, double *load);
/* Whether the cell has a unit of requests a second. */
bool cell_is_rate(const char *cell);
