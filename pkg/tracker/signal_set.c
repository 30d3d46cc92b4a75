#include "tracker/signal_set.h"

/* An application may open its metrics port, or register a metric, a moment after it is ready. */
#define FAULT_PATIENCE (3 * SECOND)

static struct signal_set *signal_set_new(const char *text)
{
    struct err err;
    struct signal_list *list = signal_list_parse(text, &err);
    struct signal_set *set = xcalloc(1, sizeof *set + list->count * sizeof *set->signals);

    set->list = list;
    for (size_t i = 0; i < list->count; i++)
        set->signals[i] = (struct signal_state){.spec = &list->items[i], .faulty_since = NEVER};
    return set;
}

void signal_set_free(struct signal_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->list->count; i++) {
        struct signal_state *signal = &set->signals[i];

        series_free(&signal->shown);
        series_free(&signal->possible);
        free(signal->detail);
    }
    signal_list_free(set->list);
    free(set);
}

struct signal_set *signal_set_follow(struct signal_set *set, const struct view *view)
{
    const char *text = view->settings->signals;

    if (!set || !text || !streq(set->list->text, text)) {
        signal_set_free(set);
        set = text ? signal_set_new(text) : NULL;
    }
    if (set) {
        set->ready = view->ready;
        set->replicas = view->replicas;
        set->never_sleeps = view->never_sleeps;
    }
    return set;
}

/* The first detail stays while the reason does, so that the condition is not rewritten for each pod. */
static bool note_fault(struct signal_state *signal, msec now, struct signal_sample sample)
{
    bool faulty = sample.pods == 0 && sample.reason;

    signal->faulty_since = faulty ? MIN(signal->faulty_since, now) : NEVER;
    if (faulty && signal->reason && streq(signal->reason, sample.reason))
        return false;
    free(signal->detail);
    signal->reason = now >= signal->faulty_since + FAULT_PATIENCE ? sample.reason : NULL;
    signal->detail = signal->reason ? xstrdup(sample.detail) : NULL;
    return signal->reason;
}

/* As in the HorizontalPodAutoscaler, a ready pod without a value counts as at its target, and one that is not
 * ready as like the measured ones. If 2 pods show 1.0 between them, 1 is silent and 1 is starting, the load
 * may be 1.0 + 1 + 0.5 pods. */
static double possible_load(const struct signal_set *set, double shown, int32_t measured)
{
    double mean = shown / measured;
    int32_t silent = MAX(0, set->ready - measured), starting = MAX(0, set->replicas - measured - silent);

    return shown + silent + starting * fmin(mean, 1);
}

/* A second without a sample was not idle, so the one before stands for it. */
static void record(struct series *series, const struct settings *settings, msec now, double pods)
{
    const struct window *window = &series->stable;

    while (!window_is_empty(window, now / SECOND) && window->last + 1 < now / SECOND)
        series_record(series, settings, (window->last + 1) * SECOND, window_latest(window));
    series_record(series, settings, now, pods);
}

bool signal_set_record(struct signal_set *set, size_t index, const struct settings *settings, msec now,
                       struct signal_sample sample)
{
    struct signal_state *signal = &set->signals[index];
    double shown = fmin(sample.total / signal->spec->target, INT32_MAX);

    signal->total = shown * signal->spec->target;
    signal->pods = sample.pods;
    if (sample.pods > 0) {
        record(&signal->shown, settings, now, shown);
        record(&signal->possible, settings, now,
               possible_load(set, shown, sample.pods) +
                   fmin(sample.departed / signal->spec->target, INT32_MAX));
    }
    return note_fault(signal, now, sample);
}

/* A signal of the requests is never missing: the tracker has its own rules for pods that it cannot see. */
static struct averages average_requests(struct signal_state *signal, const struct view *view,
                                        struct series *series)
{
    struct averages averages = series_averages(series, view->settings, view->now.mono);

    signal->total = averages.sampled ? window_latest(&series->stable) : 0;
    signal->pods = view->ready;
    averages.stable /= signal->spec->target;
    averages.panic /= signal->spec->target;
    return averages;
}

static struct averages average_pods(struct signal_state *signal, const struct view *view)
{
    bool ever_measured = signal->shown.stable.used;

    signal->missing = signal->pods == 0 && (view->ready > 0 || (ever_measured && view->replicas > 0));
    if (signal->pods == 0)
        return (struct averages){0};
    signal->ceiling = series_averages(&signal->possible, view->settings, view->now.mono).stable;
    return series_averages(&signal->shown, view->settings, view->now.mono);
}

static void decide(struct signal_state *signal, const struct view *view, struct series requests[SIGNAL_COUNT],
                   bool counts)
{
    enum signal_kind kind = signal->spec->kind;

    signal->ceiling = 0;

    struct averages averages =
        signal_is_of_requests(signal->spec)
            ? average_requests(signal, view,
                               &requests[kind == SIGNAL_IS_RPS ? SIGNAL_RPS : SIGNAL_CONCURRENCY])
            : average_pods(signal, view);

    signal->demand =
        (struct demand){.sampled = averages.sampled, .stable = averages.stable, .panic = averages.panic};
    if (signal_is_on_page(signal->spec)) {
        double pods = MAX(1, signal->pods);

        saturation_note(&signal->saturation, view,
                        (struct averages){averages.sampled, averages.stable / pods, averages.panic / pods},
                        requests);
    }
    if (counts) {
        STOCK_POLICY.decide(&signal->panic, view, &signal->demand);
    } else { /* a panic must not come back with the next request */
        signal->panic = (struct panic){0};
    }
}

static bool has_traffic(const struct view *view, const struct demand *demand)
{
    msec idle = view->now.mono - demand->last_load;

    return idle <= DECISION_PERIOD || (demand->allowed > 0 && idle < view->settings->stable_window);
}

int32_t signal_set_decide(struct signal_set *set, const struct view *view,
                          struct series requests[SIGNAL_COUNT], struct demand *demand)
{
    if (!set)
        return 0;

    struct settings in_pods = *view->settings;
    struct view own = *view;

    in_pods.target = 1;
    own.settings = &in_pods;
    set->has_traffic = has_traffic(view, demand);
    set->leader = NULL;
    for (size_t i = 0; i < set->list->count; i++) {
        struct signal_state *signal = &set->signals[i];

        /* A wait goal sizes for the queue itself. */
        decide(signal, &own, requests,
               signals_count(set) && !(signal->spec->is_queue && has_wait_goal(view->settings)));
        if (signal->demand.allowed <= 1) /* the first pod is the requests' doing, or a minimum's */
            continue;
        demand->wanted = MAX(demand->wanted, signal->demand.wanted);
        if (signal->demand.allowed > demand->allowed) {
            demand->allowed = signal->demand.allowed;
            demand->panicking = signal->demand.panicking;
            demand->panic_ends = signal->demand.panic_ends;
            set->leader = signal;
        }
    }
    return set->leader ? demand->allowed : 0;
}

double signal_set_queue(const struct signal_set *set)
{
    double queue = NAN;

    for (size_t i = 0; set && i < set->list->count; i++)
        if (set->signals[i].spec->is_queue && set->signals[i].pods > 0)
            queue = fmax(queue, set->signals[i].total);
    return queue;
}

double signal_set_pod_rps(const struct signal_set *set)
{
    double least = INFINITY;

    for (size_t i = 0; set && i < set->list->count; i++)
        if (set->signals[i].saturation.is_queue)
            least = fmin(least, set->signals[i].saturation.limit);
    return isinf(least) ? 0 : least;
}

double signal_set_load(const struct signal_set *set)
{
    double load = 0;

    for (size_t i = 0; signals_count(set) && i < set->list->count; i++)
        load = fmax(load, set->signals[i].demand.stable);
    return load;
}

void signal_put_load(struct buf *out, const struct signal_state *signal)
{
    const struct signal_spec *spec = signal->spec;
    const struct demand *demand = &signal->demand;
    double load = demand->panicking ? fmax(demand->stable, demand->panic) : demand->stable;

    buf_printf(out, "%s totals %s over a target of %s", spec->name,
               signal_amount(spec, load * spec->target).text, signal_amount(spec, spec->target).text);
}
