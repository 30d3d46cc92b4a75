#include "plan/signal_rules.h"

#include "tracker/signal_set.h"

static size_t counting_signals(const struct facts *facts)
{
    return signals_count(facts->measured.signals) ? facts->measured.signals->list->count : 0;
}

static const struct signal_state *first_missing(const struct facts *facts)
{
    for (size_t i = 0; i < counting_signals(facts); i++)
        if (facts->measured.signals->signals[i].missing)
            return &facts->measured.signals->signals[i];
    return NULL;
}

struct bound hold_for_missing_signal(const struct facts *facts)
{
    return pods_if(first_missing(facts) && facts->measured.signals->has_traffic, facts->replicas);
}

void put_missing_signal(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "no pod has a value for %s, and there is traffic",
               first_missing(ruling->facts)->spec->name);
}

/* The signal that might need the most pods, of those for which some pod has lately had no value. */
static const struct signal_state *most_doubtful(const struct facts *facts)
{
    const struct signal_state *most = NULL;

    for (size_t i = 0; i < counting_signals(facts); i++) {
        const struct signal_state *signal = &facts->measured.signals->signals[i];

        if (signal->ceiling > signal->demand.stable && (!most || signal->ceiling > most->ceiling))
            most = signal;
    }
    return most;
}

struct bound hold_for_partial_signal(const struct facts *facts)
{
    const struct signal_state *signal = most_doubtful(facts);
    const struct settings *settings = facts->settings;

    if (!signal)
        return NO_SAY;

    double pods = ceil(signal->ceiling / (1 - settings->scale_down_tolerance));

    return exactly(to_pods(pods + (facts->measured.demand.allowed > 0 ? settings->spare_scale : 0)));
}

void put_partial_signal(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "%s may need %d, since not every pod has had a value for the whole window",
               most_doubtful(ruling->facts)->spec->name, ruling->pods);
}
