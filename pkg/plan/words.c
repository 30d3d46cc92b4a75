#include "plan/words.h"

#include "tracker/signal_set.h"

void put_count(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "%s %d", ruling->name, ruling->pods);
}

void put_share(struct buf *out, const struct ruling *ruling)
{
    const struct share *share = ruling->share;

    if (share->scheduled)
        buf_printf(out, "service-scale-schedule sets %s=%d",
                   share == &ruling->facts->routes.min ? "min" : "max", share->total);
    else
        buf_printf(out, "%s %d", ruling->name, share->total);
    if (share->percent != 100)
        buf_printf(out, ", of which %d at %d percent of the traffic", share->pods, share->percent);
}

void put_load(struct buf *out, const struct ruling *ruling)
{
    const struct facts *facts = ruling->facts;
    const struct demand *demand = &facts->measured.demand;
    const struct policy_slot *slot = &facts->measured.policy;
    struct view view = plain_view(facts);

    if (is_led_by_signal(facts->measured.signals))
        signal_put_load(out, facts->measured.signals->leader);
    else
        (slot->policy ? slot->policy : &STOCK_POLICY)->put_reason(slot->state, &view, demand, out);
    if (demand->panicking && demand->allowed > demand->wanted)
        buf_printf(out, "; a panic keeps its peak of %d", demand->allowed);
    else if (demand->panicking)
        buf_puts(out, ", in panic");
    if (demand->wanted > demand->allowed)
        buf_printf(out, "; max-scale-up-rate %g allows %d of %d", facts->settings->max_up_rate,
                   demand->allowed, demand->wanted);
}

void put_spare(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "spare-scale %d above ", ruling->facts->settings->spare_scale);
    put_load(out, ruling);
}

void put_up_rate(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "the load wants %d, and max-scale-up-rate never removes pods",
               ruling->facts->measured.demand.wanted);
}

void put_down_rate(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "max-scale-down-rate %g keeps %d", ruling->facts->settings->max_down_rate, ruling->pods);
}

void put_tolerance(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "scale-down-tolerance of %g percent keeps %d",
               ruling->facts->settings->scale_down_tolerance * 100, ruling->pods);
}

void put_step(struct buf *out, const struct ruling *ruling)
{
    const struct scale_down_step *step = &ruling->facts->settings->scale_down_step;

    buf_printf(out, "scale-down-step of %g%s in %s keeps %d", step->amount, step->percent ? " percent" : "",
               format_duration(step->period).text, ruling->pods);
}

static void put_period(struct buf *out, const struct ruling *ruling, msec period)
{
    buf_printf(out, "%s %s keeps %d", ruling->name, format_duration(period).text, ruling->pods);
}

void put_delay(struct buf *out, const struct ruling *ruling)
{
    put_period(out, ruling, ruling->facts->settings->scale_down_delay);
}

void put_retention(struct buf *out, const struct ruling *ruling)
{
    put_period(out, ruling, ruling->facts->settings->retention);
}

void put_keep_warm(struct buf *out, const struct ruling *ruling)
{
    put_period(out, ruling, ruling->facts->settings->keep_warm);
}

void put_grace_period(struct buf *out, const struct ruling *ruling)
{
    put_period(out, ruling, ruling->facts->settings->grace_period);
}

void put_restart(struct buf *out, UNUSED const struct ruling *ruling)
{
    buf_puts(out, "the load from before this kpad took over is not known");
}

void put_replaced(struct buf *out, const struct ruling *ruling)
{
    const struct facts *facts = ruling->facts;

    buf_printf(out, "it never started, no Route names it, and %s",
               facts->routes.lineage.superseded                      ? "a newer revision is Ready"
               : facts->pods_failed || facts->failing_since != NEVER ? "its pods failed"
                                                                     : "its rollout was called off");
}

void put_first_traffic(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "initial-scale keeps %d for the first traffic", ruling->pods);
}

void put_timed_out(struct buf *out, const struct ruling *ruling)
{
    if (ruling->facts->ready > 0)
        buf_printf(out, "only %d of %d pods got ready in time", ruling->facts->ready,
                   ruling->facts->replicas);
    else
        buf_puts(out, "no pod got ready in time");
}

void put_pin(struct buf *out, const struct ruling *ruling)
{
    put_share(out, ruling);
    if (ruling->pods < ruling->share->pods)
        buf_printf(out, ", but max-scale-limit allows %d", ruling->pods);
}
