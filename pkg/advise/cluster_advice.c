#include "advise/cluster_advice.h"

#include "sim/waits.h"

static int by_saving(const void *a, const void *b)
{
    const struct advice *x = a, *y = b;

    if (advice_saving(x) != advice_saving(y))
        return advice_saving(x) < advice_saving(y) ? 1 : -1;
    return streq(x->namespace, y->namespace) ? strcmp(x->name, y->name) : strcmp(x->namespace, y->namespace);
}

void cluster_advice_rank(struct cluster_advice *cluster)
{
    qsort(cluster->services, cluster->count, sizeof *cluster->services, by_saving);
}

static void add_usage(struct usage *usage, const struct cluster_advice *cluster, double pod_hours,
                      double gpus)
{
    usage->pod_hours += pod_hours;
    usage->gpu_hours += pod_hours * gpus;
    usage->cost += pod_hours * (cluster->price + gpus * cluster->gpu_price);
}

struct totals cluster_totals(const struct cluster_advice *cluster, enum verdict verdict)
{
    struct totals totals = {0};

    for (const struct advice *advice = cluster->services; advice < cluster->services + cluster->count;
         advice++) {
        const struct result *after = advice->verdict == VERDICT_NO_GAIN ? &advice->before : &advice->after;

        if (verdict != VERDICT_COUNT && verdict != advice->verdict)
            continue;
        totals.services++;
        add_usage(&totals.before, cluster, advice->before.pod_hours, advice->gpus);
        add_usage(&totals.after, cluster, after->pod_hours, advice->gpus);
    }
    return totals;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const NAMES[VERDICT_COUNT] = {"saves", "needsPods", "noGain", "notPlayed"};

    return NAMES[verdict];
}

const char *verdict_heading(enum verdict verdict, bool stock)
{
    static const char *const HEADINGS[VERDICT_COUNT] = {"Would save", "Need more pods",
                                                        "A goal would not help", "Not played"};

    return stock && verdict == VERDICT_NO_GAIN ? "Other settings would not help" : HEADINGS[verdict];
}

struct time_text format_amount(double amount)
{
    struct time_text digits, result = {0};
    double size = fabs(amount);
    int decimals = size < 0.005 || size >= 99.95 || fabs(size - round(size)) < 1e-6 ? 0
                   : size < 0.995                                                   ? 2
                                                                                    : 1;
    size_t length = 0;

    snprintf(digits.text, sizeof digits.text / 2, "%.*f", decimals, size);
    if (amount <= -0.005)
        result.text[length++] = '-';
    for (const char *at = digits.text; *at; at++) {
        result.text[length++] = *at;
        if (decimals == 0 && at[1] && strlen(at + 1) % 3 == 0)
            result.text[length++] = ',';
    }
    return result;
}

static const char *services(size_t count)
{
    return count == 1 ? "Service" : "Services";
}

void put_scope(struct buf *out, const struct cluster_advice *cluster)
{
    buf_printf(out, "%zu %s from %s to %s, played %s the goal \"%s\".\n", cluster->count,
               services(cluster->count), format_timestamp(cluster->since * SECOND).text,
               format_timestamp(cluster->until * SECOND).text,
               cluster->options->stock ? "with Knative's own settings for" : "under",
               wait_goal_format(cluster->options->goal).text);
}

static void put_change(struct buf *out, const char *what, double before, double after)
{
    buf_printf(out, "%s: %s used, %s with this advice", what, format_amount(before).text,
               format_amount(after).text);
    if (before > 0 && after != before)
        buf_printf(out, ", which is %s %s (%.0f%%)", format_amount(fabs(before - after)).text,
                   after < before ? "less" : "more", 100 * fabs(before - after) / before);
    buf_puts(out, ".\n");
}

void put_totals(struct buf *out, const struct cluster_advice *cluster)
{
    struct totals all = cluster_totals(cluster, VERDICT_COUNT),
                  saving = cluster_totals(cluster, VERDICT_SAVES);
    struct totals needy = cluster_totals(cluster, VERDICT_NEEDS_PODS);

    put_change(out, "Pod-hours", all.before.pod_hours, all.after.pod_hours);
    if (all.before.gpu_hours > 0)
        put_change(out, "GPU-hours", all.before.gpu_hours, all.after.gpu_hours);
    if (cluster->price > 0 || cluster->gpu_price > 0) {
        char what[96];

        snprintf(what, sizeof what,
                 cluster->gpu_price > 0 ? "Money, at %g a pod-hour and %g a GPU-hour"
                                        : "Money, at %g a pod-hour",
                 cluster->price, cluster->gpu_price);
        put_change(out, what, all.before.cost, all.after.cost);
    }
    if (saving.services > 0 && needy.after.pod_hours > needy.before.pod_hours)
        buf_printf(out, "That is %s pod-hours saved on %zu %s, less %s added to %zu for shorter waits.\n",
                   format_amount(saving.before.pod_hours - saving.after.pod_hours).text, saving.services,
                   services(saving.services),
                   format_amount(needy.after.pod_hours - needy.before.pod_hours).text, needy.services);
}

/* Begins a sentence about some of the Services, and returns whether there are any. */
static bool put_for(struct buf *out, size_t some, size_t all)
{
    if (some > 0 && some == all)
        buf_printf(out, "For %s Service, ", all == 1 ? "the" : "every");
    else if (some > 0)
        buf_printf(out, "For %zu of %zu Services, ", some, all);
    return some > 0;
}

void put_assumptions(struct buf *out, const struct cluster_advice *cluster)
{
    const struct advice_options *options = cluster->options;
    size_t all = 0, undeclared = 0, uncounted = 0, untimed = 0, unstarted = 0, sampled = 0, gappy = 0;
    double recorded_hours = 0, played_hours = 0,
           span = (double)(cluster->until - cluster->since) / in_seconds(HOUR);

    for (size_t i = 0; i < cluster->count; i++) {
        const struct basis *basis = &cluster->services[i].basis;

        if (cluster->services[i].verdict == VERDICT_NOT_PLAYED)
            continue;
        all++;
        undeclared += !basis->declared;
        uncounted += basis->counted_requests < basis->requests / 2;
        untimed += basis->requests > 0 && !basis->request_time_measured;
        unstarted += !basis->start_time_measured;
        sampled += basis->sampled;
        gappy += basis->recorded_hours < 0.95 * span;
        recorded_hours += basis->sampled ? basis->recorded_hours : 0;
        played_hours += basis->sampled ? basis->played_hours : 0;
    }
    buf_printf(out,
               "Used pod-hours and cold starts are read from a sample every %s. All else is simulated, "
               "with a Service's revisions as one, and requests drawn at random between the samples. "
               "Shorter bursts are lost, so a bursty Service may need more pods, and have more late "
               "requests, than is shown.\n",
               format_duration(cluster->step * SECOND).text);
    if (put_for(out, undeclared, all))
        buf_puts(out, "the settings and GPUs are unknown; give -f or --kubeconfig. What a pod takes is "
                      "guessed from its target. The figures assume no max-scale, and that you remove any "
                      "other setting that keeps pods, such as scale-down-delay.\n");
    if (put_for(out, uncounted, all))
        buf_puts(out,
                 "no counter of the activator or queue-proxy shows most requests, so their number follows "
                 "from the load.\n");
    if (put_for(out, untimed, all))
        buf_printf(out, "a request is assumed to take %s; see --request-time.\n",
                   format_duration(options->request_time).text);
    if (options->start_time > 0)
        buf_printf(out, "Pods start in %s, as --start-time says.\n",
                   format_duration(options->start_time).text);
    else if (put_for(out, unstarted, all))
        buf_printf(out,
                   "too few pods were seen starting, so they are assumed to take %s, or %s with a GPU; see "
                   "--start-time.\n",
                   format_duration(USUAL_START_TIME).text, format_duration(USUAL_START_TIME_WITH_GPUS).text);
    if (put_for(out, sampled, all))
        buf_printf(out,
                   "a sample of the hours was played, from the quiet to the busy: %.0f%% on average. "
                   "--thorough plays more.\n",
                   100 * played_hours / recorded_hours);
    if (put_for(out, gappy, all))
        buf_puts(out,
                 "Prometheus has only a part of the time. The rest counts neither as used nor as saved.\n");
}

void put_warnings(struct buf *out, const struct cluster_advice *cluster)
{
    for (size_t i = 0; i < cluster->warnings.count; i++) {
        buf_puts(out, "The figures may be incomplete, since Prometheus warned: ");
        buf_put_printable(out, cluster->warnings.items[i]);
        buf_puts(out, "\n");
    }
}

void put_basis(struct buf *out, const struct advice *advice)
{
    const struct basis *basis = &advice->basis;

    if (basis->requests > 0)
        buf_printf(out, "%s requests (%s) of %s each (%s).\n",
                   format_amount(fmax(1, round(basis->requests))).text,
                   basis->counted_requests < basis->requests / 2 ? "from the load" : "counted",
                   format_wait(llround(basis->request_time * SECOND)).text,
                   basis->request_time_measured ? "measured" : "assumed");
    if (advice->verdict == VERDICT_NOT_PLAYED)
        return;
    buf_printf(out, "A pod takes %g %s (%s), and starts in %s (%s).\n", basis->capacity,
               basis->capacity_is_rps ? "requests a second" : "at once",
               basis->declared ? "declared" : "guessed", format_duration(basis->start_time).text,
               basis->start_time_measured ? "measured" : "assumed");
    if (advice->gpus > 0)
        buf_printf(out, "Each has %g GPU%s.\n", advice->gpus, advice->gpus == 1 ? "" : "s");
    if (basis->sampled)
        buf_printf(out, "%s of %s hours were played.\n", format_amount(basis->played_hours).text,
                   format_amount(basis->recorded_hours).text);
}
