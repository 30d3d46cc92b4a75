#include "collect/signal_reader.h"

#include "base/clock.h"
#include "collect/departures.h"
#include "kube/pod_metrics.h"
#include "settings/table.h"
#include "stats/app_page.h"
#include "tracker/tracker.h"

/* For this long, the CPU that a pod used before it was ready does not count, as in the
 * HorizontalPodAutoscaler. */
#define CPU_WARM_UP (5 * MINUTE)

struct followed_pod {
    char *key; /* "name ip" */
    char *name;
    msec started, seen_ready;
    struct container_usage usage; /* as last read */
    struct app_page *page;        /* NULL if no signal is on it */
    UT_hash_handle hh;
};

struct signal_reader {
    const struct collector_options *options;
    struct revision_state *state;
    struct shared_usage *usage; /* NULL if no signal needs it */
    struct signal_list *list;
    char *path;
    struct page_source source;
    struct page_query queries[SIGNALS_MAX];
    size_t query_of[SIGNALS_MAX];    /* for each signal that is on the page */
    bool told_of_falls[SIGNALS_MAX]; /* for each query */

    struct followed_pod *pods; /* a hash table */
    uint32_t pod_changes;      /* that it knows of */
    struct departures departures;
};

static void free_pods(struct followed_pod *pods)
{
    struct followed_pod *pod = pods, *next;

    HASH_CLEAR(hh, pods);
    for (; pod; pod = next) {
        next = pod->hh.next;
        app_page_free(pod->page);
        free(pod->key);
        free(pod->name);
        free(pod);
    }
}

/* Moves the pod over from `earlier`, with its connection and its counters, if it is there. */
static void follow_pod(struct signal_reader *reader, struct followed_pod **earlier, const struct pod *pod)
{
    char *key = xasprintf("%s %s", pod->object.name, pod->ip);
    struct followed_pod *followed;

    HASH_FIND_STR(*earlier, key, followed);
    if (followed) {
        HASH_DEL(*earlier, followed);
        free(key);
    } else {
        followed = xcalloc(1, sizeof *followed);
        followed->key = key;
        followed->name = xstrdup(pod->object.name);
        followed->started = pod->started;
        followed->seen_ready = clock_mono();
        followed->page = reader->source.query_count ? app_page_new(&reader->source, pod->ip) : NULL;
    }
    HASH_ADD_KEYPTR(hh, reader->pods, followed->key, strlen(followed->key), followed);
}

static void note_departures(struct signal_reader *reader, const struct followed_pod *departed)
{
    for (const struct followed_pod *pod = departed; pod; pod = pod->hh.next)
        if (pod->usage.cores > 0)
            departures_note(&reader->departures, revision_find_pod(reader->state, pod->name),
                            pod->usage.cores, clock_mono());
}

static void follow_pods(struct signal_reader *reader)
{
    const struct revision_state *state = reader->state;
    struct followed_pod *earlier = reader->pods;

    reader->pods = NULL;
    for (size_t i = 0; i < state->pod_count; i++)
        if (state->pods[i]->state == POD_READY && revision_has_pod(state, state->pods[i]))
            follow_pod(reader, &earlier, state->pods[i]);
    note_departures(reader, earlier);
    free_pods(earlier);
    reader->pod_changes = state->pod_changes;
}

/* All that a reader is made for. The texts are borrowed. */
struct wish {
    const char *signals, *path;
    int port;
};

static struct signal_reader *reader_new(const struct collector_options *options, struct shared_usage *usage,
                                        struct revision_state *state, struct wish wish)
{
    struct signal_reader *reader = xcalloc(1, sizeof *reader);
    struct err err;

    *reader = (struct signal_reader){
        .options = options,
        .state = state,
        .list = signal_list_parse(wish.signals, &err),
        .path = xstrdup(wish.path),
    };
    reader->source =
        (struct page_source){options->scraping->loop, wish.port, reader->path, reader->queries, 0};
    for (size_t i = 0; i < reader->list->count; i++) {
        const struct signal_spec *signal = &reader->list->items[i];

        if (signal_is_resource(signal))
            reader->usage = usage;
        if (signal_is_on_page(signal)) {
            reader->query_of[i] = reader->source.query_count++;
            reader->queries[reader->query_of[i]] =
                (struct page_query){&signal->series, signal->kind == SIGNAL_IS_RATE, signal->target};
        }
    }
    if (reader->usage && usage->readers++ == 0)
        usage->metrics = pod_metrics_new(options->kube, LABEL_REVISION);
    follow_pods(reader);
    return reader;
}

void signal_reader_free(struct signal_reader *reader)
{
    if (!reader)
        return;
    if (reader->usage && --reader->usage->readers == 0) {
        pod_metrics_free(reader->usage->metrics);
        reader->usage->metrics = NULL;
    }
    free_pods(reader->pods);
    departures_free(&reader->departures);
    signal_list_free(reader->list);
    free(reader->path);
    free(reader);
}

static const struct serving_container *container_of(const struct revision_state *state)
{
    return state->revision ? state->revision->container : NULL;
}

struct signal_reader *signal_reader_follow(struct signal_reader *reader,
                                           const struct collector_options *options,
                                           struct shared_usage *usage, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    const struct settings *settings = &snapshot->settings;

    if (!settings->signals || !container_of(state)) {
        signal_reader_free(reader);
        return NULL;
    }

    struct wish wish = {
        .signals = settings->signals,
        .path = settings_text(settings, SET_SIGNALS_PATH, store_settings(options->store),
                              revision_annotations(state)),
        .port = settings->signals_port ? settings->signals_port : container_of(state)->port,
    };

    if (!reader || !streq(reader->list->text, wish.signals) || !streq(reader->path, wish.path) ||
        reader->source.port != wish.port) {
        struct signal_reader *fresh =
            reader_new(options, usage, state, wish); /* first, to keep the list running */

        signal_reader_free(reader);
        return fresh;
    }
    if (reader->pod_changes != state->pod_changes)
        follow_pods(reader);
    return reader;
}

static struct page_reading no_value(const char *reason, const char *detail)
{
    return (struct page_reading){.value = NAN, .reason = reason, .detail = detail};
}

static void add_reading(struct signal_sample *sample, struct page_reading reading)
{
    if (!isnan(reading.value)) {
        sample->total += reading.value;
        sample->pods++;
    } else if (!sample->reason) {
        sample->reason = reading.reason;
        sample->detail = reading.detail;
    }
}

static struct signal_sample sample_pages(struct signal_reader *reader, size_t query)
{
    struct signal_sample sample = {0};
    const char *falls_on = NULL;

    for (const struct followed_pod *pod = reader->pods; pod; pod = pod->hh.next) {
        struct page_reading reading = app_page_reading(pod->page, query);

        add_reading(&sample, reading);
        falls_on = reading.keeps_falling ? pod->name : falls_on;
    }
    if (falls_on && !reader->told_of_falls[query])
        notify_warning(
            reader->options->notifier, reader->state, "CounterFalls",
            "the counter %s keeps falling on the pod %s, which has not restarted; if the server has "
            "several worker processes, let them share their counters",
            reader->queries[query].selector->name, falls_on);
    reader->told_of_falls[query] = falls_on;
    return sample;
}

/* In cores or bytes. */
static struct page_reading read_usage(const struct signal_reader *reader, struct followed_pod *pod, bool cpu,
                                      struct instant now)
{
    const struct revision *revision = reader->state->revision;
    const struct container_usage *usage = pod_metrics_find(reader->usage->metrics, revision->object.namespace,
                                                           pod->name, revision->container->name);

    if (!usage && now.mono >= pod->seen_ready + USAGE_PATIENCE)
        return no_value("NoPodMetrics", "metrics.k8s.io lists none of the revision's pods");
    if (!usage ||
        (cpu && now.mono < pod->started + CPU_WARM_UP && usage->since < wall_at(now, pod->seen_ready)))
        return no_value(NULL, NULL);
    pod->usage = *usage;
    return (struct page_reading){.value = cpu ? usage->cores : usage->bytes};
}

static double unseen_cores(struct signal_reader *reader, struct instant now)
{
    msec measured_since = now.wall;

    for (const struct followed_pod *pod = reader->pods; pod; pod = pod->hh.next)
        if (pod->usage.cores > 0)
            measured_since = MIN(measured_since, pod->usage.since);
    return departures_unseen_cores(&reader->departures, measured_since, now);
}

static struct signal_sample sample_usage(struct signal_reader *reader, const struct signal_spec *signal,
                                         struct instant now)
{
    const struct serving_container *container = container_of(reader->state);
    const struct pod_metrics_fault *fault = pod_metrics_fault(reader->usage->metrics);
    bool cpu = signal->kind == SIGNAL_IS_CPU;
    struct signal_sample sample = {0};

    if (!container || !reader->pods)
        return sample;
    if (fault->reason)
        return (struct signal_sample){.reason = fault->reason, .detail = fault->detail.text};

    double unit = signal->of_request ? (cpu ? container->cpu_request : container->memory_request) / 100 : 1;

    if (unit <= 0)
        return (struct signal_sample){
            .reason = "NoResourceRequest",
            .detail =
                "the target is a percentage, but the serving container has no request for that resource"};
    for (struct followed_pod *pod = reader->pods; pod; pod = pod->hh.next)
        add_reading(&sample, read_usage(reader, pod, cpu, now));
    sample.total /= unit;
    sample.departed = cpu ? unseen_cores(reader, now) / unit : 0;
    return sample;
}

void signal_reader_sample(struct signal_reader *reader)
{
    for (size_t i = 0; reader && i < reader->list->count; i++) {
        const struct signal_spec *signal = &reader->list->items[i];

        if (signal_is_of_requests(signal))
            continue;

        struct instant now = clock_now();
        struct signal_sample sample = signal_is_on_page(signal) ? sample_pages(reader, reader->query_of[i])
                                                                : sample_usage(reader, signal, now);

        if (tracker_signal(reader->state->tracker, now.mono, i, sample))
            notify_warning(reader->options->notifier, reader->state, "SignalMissing",
                           "no pod has a value for %s, so none leaves while there is traffic: %s: %s",
                           signal->name, sample.reason, sample.detail);
    }
}
