/* Applies Knative's ConfigMaps as they change. */
#pragma once

#include "stats/scraper.h"
#include "store/store.h"

struct config;

/* All that it points to must outlive the config. */
struct config_options {
    struct store *store;                            /* takes the scaling settings */
    struct scrape_context *scraping;                /* takes those of the mesh */
    const char *logging, *observability, *election; /* names of ConfigMaps */
};

struct config *config_new(const struct config_options *options);
void config_free(struct config *config);

/* Takes any ConfigMap of the namespace; those that do not matter are ignored. */
void config_put(struct config *config, const cJSON *json);
bool config_has_autoscaler(const struct config *config);
/* The data of those that are read at start; valid until the next config_put. */
struct pairs config_election(const struct config *config);
struct pairs config_observability(const struct config *config);
/* They have been read, so a change from now on needs a restart. */
void config_note_start(struct config *config);
/* The `report` of findings that go to the log. */
void config_log_finding(void *arg, enum finding finding, const char *key, const char *message);
