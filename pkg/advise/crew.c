#include "advise/crew.h"

#include <glib.h>

#include "advise/fetch.h"

/* Each may take 55 MiB, and has one query running in a server that others depend on. */
#define MOST_THREADS 4

struct crew {
    struct cluster_advice *cluster;
    const struct survey *survey;
    const struct prometheus_options *server;
    crew_progress_fn *progress;

    GMutex lock; /* of what follows, and of the cluster's services and warnings */
    size_t taken, done;
    bool failed;
    struct err *err;
};

/* One that is known from just outside the span has nothing to report. */
static bool advise_one(struct advice *advice, const struct crew *crew, struct prometheus *prometheus,
                       const struct sighting *service, struct err *err)
{
    struct timeline timeline;
    bool ok = timeline_fetch(&timeline, prometheus, crew->survey, service, err);

    if (ok && timeline.columns[COLUMN_READY]) {
        *advice = (struct advice){.namespace = service->namespace, .name = service->name};
        advise(advice, &timeline, crew->cluster->options);
    }
    timeline_free(&timeline);
    return ok;
}

static void *work(void *arg)
{
    struct crew *crew = arg;
    struct cluster_advice *cluster = crew->cluster;
    struct prometheus *prometheus = prometheus_new(crew->server);

    g_mutex_lock(&crew->lock);
    while (!crew->failed && crew->taken < crew->survey->count) {
        const struct sighting *service = crew->survey->services[crew->taken++];
        struct advice advice = {0};
        struct err err;

        g_mutex_unlock(&crew->lock);

        bool ok = advise_one(&advice, crew, prometheus, service, &err);

        g_mutex_lock(&crew->lock);
        if (!ok && !crew->failed)
            *crew->err = err;
        crew->failed |= !ok;
        if (advice.name)
            cluster->services[cluster->count++] = advice;
        if (crew->progress)
            crew->progress(++crew->done, crew->survey->count);
    }
    prometheus_pass_warnings(prometheus, &cluster->warnings);
    g_mutex_unlock(&crew->lock);
    prometheus_free(prometheus);
    return NULL;
}

bool crew_advise(struct cluster_advice *cluster, const struct survey *survey,
                 const struct prometheus_options *server, crew_progress_fn *progress, struct err *err)
{
    struct crew crew = {
        .cluster = cluster, .survey = survey, .server = server, .progress = progress, .err = err};
    /* One more than there are cores, since each also waits for the server. */
    size_t count = MIN(g_get_num_processors() + 1, MOST_THREADS);
    GThread *threads[MOST_THREADS];

    cluster->services = xcalloc(survey->count, sizeof *cluster->services);
    g_mutex_init(&crew.lock);
    for (size_t i = 0; i < count; i++)
        threads[i] = g_thread_new("advise", work, &crew);
    for (size_t i = 0; i < count; i++)
        g_thread_join(threads[i]);
    g_mutex_clear(&crew.lock);
    return !crew.failed;
}
