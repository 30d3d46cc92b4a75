/* The metrics as a page for Prometheus to scrape. */
#pragma once

#include "metrics/metrics.h"
#include "net/page_server.h"

/* A page_fn, whose `arg` is a struct metric_sources. */
bool metrics_page_render(void *arg, struct page *page);
