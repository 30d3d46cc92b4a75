/* Reads one revision's load from its queue-proxies. */
#pragma once

#include "stats/scrape.h"

struct scraper;

/* `service` is the revision's private Service. The strings are copied. `scraped` is needed only for rounds.
 * No callback runs inside a call below,
 * and a callback may not free its scraper. */
struct scraper *scraper_new(struct scrape_context *context, const char *namespace, const char *service,
                            scrape_fn *scraped, void *arg);
void scraper_free(struct scraper *scraper); /* no callback follows; accepts NULL */

/* The ready pods, copied. Those that stay keep their connections. */
void scraper_set_pods(struct scraper *scraper, const struct scrape_pod *pods, size_t count);

/* Call it once a second. Asks a sample of the pods, preferring those older than `window`. `scraped` follows
 * at most once a round: as soon as all have answered or failed, or else before the next round with the
 * answers so far, so that a slow pod delays nobody, and its answer still counts when it comes. It does not
 * follow while there are no pods, or while the only news is that they are slow. */
void scraper_round(struct scraper *scraper, msec window);

/* Asks every pod afresh, and calls `done` once, within a second. A new call replaces one that is running.
 * With no pods, the result is no load and no error.
 */
void scraper_scrape_all(struct scraper *scraper, scrape_all_fn *done, void *arg);
