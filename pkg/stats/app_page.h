/* Follows the metrics page of one pod's application. It asks that address alone: there is no name to look up,
 * no proxy and no redirect. */
#pragma once

#include <ev.h>

#include "base/prom_series.h"

struct page_query {
    const struct prom_series *selector;
    bool rate; /* the growth a second, rather than the value */
    double target;
};

/* What the pages of a revision's pods share. It must outlive them, unchanged. */
struct page_source {
    struct ev_loop *loop;
    int port;
    const char *path; /* fit for a request line */
    const struct page_query *queries;
    size_t query_count;
};

struct page_reading {
    double value;       /* not negative; NAN when there is none, or none yet */
    const char *reason; /* why there is none, for a condition; NULL while there is no fault. Static */
    const char *detail; /* the same as a phrase. Borrowed until the loop runs again */
    bool keeps_falling; /* of a counter, with a value or without */
};

struct app_page;

/* Reads the page about once a second until it is freed. */
struct app_page *app_page_new(const struct page_source *source, const char *ip);
void app_page_free(struct app_page *page); /* accepts NULL */

/* What the last attempt found for the source's query with that index. */
struct page_reading app_page_reading(const struct app_page *page, size_t query);
