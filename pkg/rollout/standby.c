#include "rollout/standby.h"

#include "rollout/budget.h"
#include "rollout/room.h"
#include "rollout/warming.h"

static bool is_under_budget(const struct rollout_input *in)
{
    const struct sibling *holder = budget_holder(in);

    return holder && budget_is_going_on(holder);
}

/* Once the traffic is there, the revision's own samples take over after a window. */
static msec kept_until(const struct rollout_input *in, const struct standby *standby)
{
    msec period = in->own->percent >= standby->kept ? 0 : in->settings->rollout.standby;

    return standby->moved + (share_due(in->own) >= standby->kept ? MAX(period, time_to_settle(in)) : period);
}

static void follow_traffic(struct standby *standby, const struct rollout_input *in)
{
    const struct sibling *own = in->own;
    bool loses = own->percent < standby->had && in->settings->rollout.standby > 0;
    /* A pipeline may remove service-standby in the same edit that moves the traffic. */
    bool settles = share_due(own) > standby->had || in->now < standby->moved + time_to_settle(in);
    int32_t arriving = settles && !in->standby ? MIN(standby->percent, share_due(own)) : 0;

    if (loses || arriving > standby->kept || (standby->percent > 0 && own->percent != standby->had))
        standby->moved = whole_seconds(in->now);
    standby->kept = MAX(standby->kept, MAX(arriving, loses ? standby->had : 0));
    if (in->now >= kept_until(in, standby) || is_under_budget(in))
        standby->kept = 0;
    standby->had = own->percent;
    standby->percent = MAX(standby->kept, in->standby ? in->standby->percent : 0);
}

static void remember_own_load(struct standby *standby, const struct rollout_input *in)
{
    struct worth own = own_worth(in);

    standby->pods = in->load_unknown ? in->own->ready : pods_for_share(in, own.all, 100);
    standby->pods_per_rps = own.rps > 0 ? floor(own.all / own.rps * 1e6) / 1e6 : 0;
}

/* A successor that is dead, or fails each request at once, has little work, and that is when the standby is
 * needed. So it shrinks no faster than the request rate: 8 pods for 40 rps keep 6 for 30. */
static int32_t pods_to_keep(const struct standby *standby, const struct rollout_input *in, struct worth worth)
{
    double as_before = standby->kept > 0 ? standby->pods_per_rps * worth.rps : 0;

    return worth.stuck ? MAX(1, standby->pods)
                       : MIN(standby->pods, pods_for_share(in, as_before, standby->percent));
}

/* For a window after traffic has moved, the revisions' averages count it twice or not at all, so the standby
 * keeps its size. It shrinks only when the load has been lower for a window. */
static void resize(struct standby *standby, const struct rollout_input *in, struct worth worth)
{
    int32_t pods = MAX(pods_for_share(in, worth.all, standby->percent), pods_to_keep(standby, in, worth));
    msec window = in->settings->stable_window;

    if (pods >= standby->pods) {
        standby->low_since = 0;
        if (in->now >= standby->moved + window || standby->pods == 0 ||
            standby->percent > in->own->status->standby.percent)
            standby->pods = pods;
    } else if (standby->low_since == 0) {
        standby->low_since = whole_seconds(in->now);
    } else if (in->now >= MAX(standby->low_since + window, standby->moved + time_to_settle(in))) {
        standby->pods = pods;
        standby->low_since = 0;
    }
}

static void give_way(struct standby_outcome *outcome, int32_t pods, const char *to)
{
    if (MAX(0, pods) < outcome->floor) {
        outcome->floor = MAX(0, pods);
        outcome->gives_way_to = to;
    }
}

/* A pod that terminates is room that has been given already: with 3 running, 1 terminating and 2 refused to a
 * sibling, the standby keeps 2. */
static void give_way_to_siblings(struct standby_outcome *outcome, const struct rollout_input *in)
{
    int32_t refused = 0, serving = 0;
    bool lack_room = false;

    FOR_EACH_SIBLING (sibling, in) {
        const struct rollout_status *status = sibling->status;

        if (share_due(sibling) == 0)
            continue;
        refused += pods_refused(sibling);
        lack_room |= status->room.refusal != REFUSAL_NONE && status->standby.percent == 0;
        serving = to_pods((double)serving +
                          MAX(status->load.pods, status->standby.percent > 0 ? 0 : sibling->replicas));
    }
    if (refused > 0 || lack_room)
        give_way(outcome, lack_room ? 0 : in->own->placed + in->own->terminating - refused,
                 "a revision with traffic that has no room for its pods");
    if (in->service_max > 0)
        give_way(outcome, in->service_max - serving, "the Service's maximum");
    if (in->service_pinned)
        give_way(outcome, 0, "the Service's pin");
    if (is_under_budget(in))
        give_way(outcome, 0, "a rollout's budget");
}

struct standby standby_step(const struct rollout_input *in, struct standby_outcome *outcome)
{
    struct standby standby = in->own->status->standby;
    bool begins = standby.percent == 0, has_traffic = in->own->percent > 0;

    follow_traffic(&standby, in);
    if (standby.percent == 0)
        return (struct standby){.had = in->settings->rollout.standby > 0 ? standby.had : 0};
    if (begins)
        standby.began = whole_seconds(in->now);

    struct worth worth =
        with_siblings(in, has_traffic ? own_worth(in) : (struct worth){.known = true}, false, standby.began);

    outcome->measured = worth.known && !(has_traffic && in->load_unknown);
    /* The revision that has got the traffic has no average of it yet, but the one that has lost it does. */
    if (begins && standby.kept > 0)
        remember_own_load(&standby, in);
    else if (outcome->measured)
        resize(&standby, in, worth);
    outcome->floor = standby.pods;
    outcome->ends =
        in->standby && in->standby->percent >= standby.kept ? in->standby->ends : kept_until(in, &standby);
    give_way_to_siblings(outcome, in);
    return standby;
}
