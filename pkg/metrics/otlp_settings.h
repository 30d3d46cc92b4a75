/* Where and how often to export, from config-observability and the OTEL_ variables that stock reads. */
#pragma once

#include "base/err.h"
#include "base/pairs.h"
#include "base/times.h"

struct otlp_settings {
    struct arena arena; /* owns all but the texts of the environment and of `identity` */
    const char *url;
    msec interval, timeout;
    struct pairs headers, resource;
    const char *ca_file, *certificate_file, *key_file; /* each may be NULL */
};

/* `identity` is attributes of the resource, whose texts are borrowed; the environment may add more.
 * Call otlp_settings_free after a failure too. */
bool otlp_settings_read(struct otlp_settings *settings, struct pairs observability, struct pairs identity,
                        struct err *err);
void otlp_settings_free(struct otlp_settings *settings);
