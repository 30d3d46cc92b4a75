#include "kube/election.h"

#include "base/mem.h"

/* How long a Lease that was handed over is left to its heir, who may have died since it asked. */
#define HEIR_GRACE ((msec)500)
#define LEAVING_RETRY ((msec)500)

struct election election_start(const char *identity, struct lease_timing timing, bool shares)
{
    return (struct election){
        .identity = identity,
        .timing = timing,
        .shares = shares,
        .changed_at = LONG_AGO,
        .heard_at = LONG_AGO,
        .held_until = LONG_AGO,
        .renew_at = LONG_AGO,
        .not_before = LONG_AGO,
        .excused_until = LONG_AGO,
        .must_read = true,
    };
}

bool election_is_named(const struct election *election)
{
    return streq(election->record.holder, election->identity);
}

static bool promised_to_another(const struct election *election)
{
    const struct lease_record *record = &election->record;
    return election->shares && record->exists && *record->heir && !streq(record->heir, election->identity);
}

static bool may_hold(const struct election *election)
{
    return election_is_named(election) && !election->leaving && !promised_to_another(election);
}

static msec free_at(const struct election *election)
{
    const struct lease_record *record = &election->record;
    if (*record->holder)
        return MAX(election->excused_until,
                   election->changed_at +
                       (record->duration > 0 ? record->duration : election->timing.duration));
    return election->changed_at + (promised_to_another(election) ? HEIR_GRACE : 0);
}

static struct election_step wanted_step(const struct election *election)
{
    bool exists = election->record.exists;
    if (election->must_read)
        return (struct election_step){ELECTION_READ, LONG_AGO};
    if (may_hold(election))
        return (struct election_step){ELECTION_CLAIM, exists ? election->renew_at : LONG_AGO};
    if (election_is_named(election) && exists)
        return (struct election_step){ELECTION_RELEASE, LONG_AGO};
    if (election->leaving)
        return (struct election_step){ELECTION_NOTHING, NEVER};
    if (election->asking && exists && election->record.shared)
        return (struct election_step){ELECTION_ASK, LONG_AGO};

    /* The watch may be what has gone silent, so read the Lease before taking it from its holder. */
    msec doubt_at = election->heard_at + 2 * election->timing.retry_period;
    if (doubt_at < free_at(election))
        return (struct election_step){ELECTION_READ, doubt_at};
    return (struct election_step){ELECTION_CLAIM, free_at(election)};
}

struct election_step election_next(const struct election *election)
{
    if (election->pending != ELECTION_NOTHING)
        return (struct election_step){ELECTION_NOTHING, NEVER};
    struct election_step step = wanted_step(election);
    step.at = MAX(step.at, election->not_before);
    return step;
}

static bool came_late(const struct election *election, const struct lease_record *record)
{
    return record->revision != 0 && record->revision < election->record.revision;
}

static void believe(struct election *election, const struct lease_record *record, msec now)
{
    struct lease_record *known = &election->record;
    election->heard_at = now;
    if (!record->exists) {
        known->exists = false;
        known->revision = MAX(known->revision, record->revision);
        return;
    }
    if (!streq(record->holder, known->holder) || !streq(record->renewed, known->renewed) ||
        record->duration != known->duration)
        election->changed_at = now;
    *known = *record;
    if (!may_hold(election))
        election->held_until = election->renew_at = LONG_AGO;
    if (*record->holder && !election_is_named(election))
        election->conflicts = 0;
    if (!record->shared || *record->heir || election_is_named(election))
        election->asking = false;
}

void election_watched(struct election *election, const struct lease_record *record, msec now)
{
    if (came_late(election, record))
        return;
    election->overtaken = true;
    believe(election, record, now);
}

void election_sent(struct election *election, enum election_move move, msec now)
{
    election->pending = move;
    election->sent_at = now;
    election->overtaken = false;
    if (move == ELECTION_ASK)
        election->asking = false;
}

void election_answered(struct election *election, const struct lease_record *record, msec now)
{
    /* If no watch event came in between, the answer is the newest state, even with a lower version, as after
     * a restore of etcd. */
    if (!election->overtaken || (record->exists && !came_late(election, record)))
        believe(election, record, now);
    if (election->pending != ELECTION_READ && record->exists)
        election->conflicts = 0;
    if (election->pending == ELECTION_CLAIM && record->exists && may_hold(election)) {
        election->held_until = election->sent_at + election->timing.renew_deadline;
        election->renew_at = election->sent_at + election->timing.retry_period;
    }
    election->must_read = false;
    election->pending = ELECTION_NOTHING;
}

static msec retry_period(const struct election *election)
{
    return election->leaving ? LEAVING_RETRY : election->timing.retry_period;
}

void election_conflicted(struct election *election, msec now)
{
    if (election->conflicts++ > 0)
        election->not_before = now + retry_period(election);
    election->must_read = true;
    election->pending = ELECTION_NOTHING;
}

void election_failed(struct election *election, msec retry_after, msec now)
{
    /* After an outage the holder goes first, since it has been measuring all along. */
    if (election->pending == ELECTION_READ)
        election->excused_until = now + 3 * election->timing.retry_period;
    /* A takeover without an answer may have been stored all the same. */
    if (election->pending == ELECTION_CLAIM && !election_is_named(election))
        election->must_read = true;
    election->not_before = MAX(election->sent_at + retry_period(election),
                               now + MIN(retry_after, election->timing.renew_deadline / 2));
    election->pending = ELECTION_NOTHING;
}

void election_ask(struct election *election)
{
    election->asking = true;
}

void election_leave(struct election *election)
{
    election->leaving = true;
    election->held_until = election->not_before = LONG_AGO;
}

bool election_has_left(const struct election *election)
{
    return election->pending == ELECTION_NOTHING && wanted_step(election).move == ELECTION_NOTHING;
}
