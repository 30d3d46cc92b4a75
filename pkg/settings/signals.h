/* What a revision scales on beside its usual metric: "queue_depth=5; rate(tokens_total)=900; cpu=70%". */
#pragma once

#include "base/prom_series.h"

enum { SIGNALS_MAX = 8 };

enum signal_kind {
    SIGNAL_IS_GAUGE,
    SIGNAL_IS_RATE,
    SIGNAL_IS_CPU,
    SIGNAL_IS_MEMORY,
    SIGNAL_IS_CONCURRENCY,
    SIGNAL_IS_RPS,
};

struct signal_spec {
    enum signal_kind kind;
    const char *name;          /* all that stands before the =, spelt in one way: rate(a{b="c"}) */
    struct prom_series series; /* of a gauge or a rate */
    double target;   /* what one pod should carry; above 0 and finite. Cores for cpu, bytes for memory */
    bool is_queue;   /* it counts the requests that wait inside a pod; the target is then 1 */
    bool of_request; /* the target, and so each value, is a percentage of the container's request */
};

struct signal_list {
    struct arena arena;
    const char *text; /* as it was parsed */
    size_t count;
    struct signal_spec items[SIGNALS_MAX];
};

static inline bool signal_is_on_page(const struct signal_spec *signal)
{
    return signal->kind == SIGNAL_IS_GAUGE || signal->kind == SIGNAL_IS_RATE;
}

static inline bool signal_is_resource(const struct signal_spec *signal)
{
    return signal->kind == SIGNAL_IS_CPU || signal->kind == SIGNAL_IS_MEMORY;
}

static inline bool signal_is_of_requests(const struct signal_spec *signal)
{
    return signal->kind == SIGNAL_IS_CONCURRENCY || signal->kind == SIGNAL_IS_RPS;
}

/* NULL for a bad list; a text without entries gives an empty one. */
struct signal_list *signal_list_parse(const char *text, struct err *err);
void signal_list_free(struct signal_list *list); /* accepts NULL */

/* Whether `title` is its name, with any spacing and in any letter case. */
bool signal_is_called(const struct signal_spec *signal, const char *title);

/* Returned by value, so that it can stand in an argument list. */
struct amount_text {
    char text[32];
};

/* A value or a target, for people: 0.7, 70%, 512Mi. */
struct amount_text signal_amount(const struct signal_spec *signal, double amount);

/* Whether a page may be asked for there. */
bool signals_port_is_valid(int32_t port);
bool signals_path_is_valid(const char *path);
