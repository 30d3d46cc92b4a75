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

static struct bound with_spare(double pods, const struct facts *facts)
{
    return exactly(to_pods(pods + (facts->measured.demand.allowed > 0 ? facts->settings->spare_scale : 0)));
}

struct bound hold_for_partial_signal(const struct facts *facts)
{
    const struct signal_state *signal = most_doubtful(facts);

    return signal ? with_spare(ceil(signal->ceiling / (1 - facts->settings->scale_down_tolerance)), facts)
                  : NO_SAY;
}

void put_partial_signal(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "%s may need %d, since not every pod has had a value for the whole window",
               most_doubtful(ruling->facts)->spec->name, ruling->pods);
}

/* The signal that needs the most pods for the present requests, if any needs more than the first. */
static const struct signal_state *first_to_saturate(const struct facts *facts)
{
    const struct signal_state *first = NULL;

    for (size_t i = 0; i < counting_signals(facts); i++) {
        const struct signal_state *signal = &facts->measured.signals->signals[i];

        if (saturation_pods(&signal->saturation) > (first ? saturation_pods(&first->saturation) : 1))
            first = signal;
    }
    return first;
}

struct bound hold_against_saturation(const struct facts *facts)
{
    const struct signal_state *signal = first_to_saturate(facts);

    return signal ? with_spare(saturation_pods(&signal->saturation), facts) : NO_SAY;
}

void put_saturation(struct buf *out, const struct ruling *ruling)
{
    const struct signal_state *signal = first_to_saturate(ruling->facts);

    buf_printf(out, "%s passed its target before, so a pod gets at most %.3g of %.3g requests a second",
               signal->saturation.inherited ? "another revision's signal" : signal->spec->name,
               signal->saturation.limit, signal->saturation.rate);
}
