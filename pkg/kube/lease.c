#include "kube/lease.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "net/watcher.h"

/* Each annotation names the replica that it is about, so one that stock's autoscaler keeps on the Lease has
 * no effect. */
#define SHARED_BY "kpad/shared-by"
#define WANTED_BY "kpad/wanted-by"
#define HELD_AT "kpad/held-at" /* a label, in Unix seconds */

enum { UNWATCHED_WRITES_MAX = 3 };

const struct kube_resource LEASES = {"coordination.k8s.io/v1", "Lease", "leases"};

struct lease {
    struct ev_loop *loop;
    struct kube *kube;
    struct lease_options options;
    struct election election;
    ev_timer timer;
    struct kube_call *call;
    bool creating, has_claimed;
    msec last_held;
    unsigned unwatched_writes;
    bool told_held;
    char told_holder[LEASE_IDENTITY_SIZE];
    void (*left)(void *arg);
    struct log_throttle failures;
};

#define COPY_TEXT(array, json) snprintf(array, sizeof(array), "%s", json_text(json))

static struct lease_record read_record(const cJSON *object, bool exists)
{
    const cJSON *spec = JSON_AT(object, "spec"), *annotations = JSON_AT(object, "metadata", "annotations");
    struct lease_record record = {
        .exists = exists,
        .duration = json_int32(JSON_AT(spec, "leaseDurationSeconds"), 0) * SECOND,
        .transitions = json_int32(JSON_AT(spec, "leaseTransitions"), 0),
    };
    COPY_TEXT(record.version, JSON_AT(object, "metadata", "resourceVersion"));
    COPY_TEXT(record.holder, JSON_AT(spec, "holderIdentity"));
    COPY_TEXT(record.renewed, JSON_AT(spec, "renewTime"));
    COPY_TEXT(record.heir, JSON_AT(annotations, WANTED_BY));
    record.shared = *record.holder && streq(record.holder, json_text(JSON_AT(annotations, SHARED_BY)));
    long long held_at = strtoll(json_text(JSON_AT(object, "metadata", "labels", HELD_AT)), NULL, 10);
    record.held_at = held_at > 0 && held_at < NEVER / SECOND ? held_at * SECOND : 0;
    char *end;
    uint64_t revision = strtoull(record.version, &end, 10);
    record.revision = *end ? 0 : revision;
    return record;
}

static void write_term(cJSON *spec, const char *holder, msec duration, bool begins)
{
    struct time_text now = format_micro_time(clock_wall());
    cJSON_AddStringToObject(spec, "holderIdentity", holder);
    json_add_integer(spec, "leaseDurationSeconds", (duration + SECOND - 1) / SECOND);
    cJSON_AddStringToObject(spec, "renewTime", now.text);
    if (begins)
        cJSON_AddStringToObject(spec, "acquireTime", now.text);
}

static void write_claim(const struct election *election, cJSON *spec, cJSON *annotations)
{
    const struct lease_record *record = &election->record;
    bool begins = !record->exists || !election_is_named(election);
    write_term(spec, election->identity, election->timing.duration, begins);
    if (begins)
        json_add_integer(spec, "leaseTransitions",
                         record->exists ? MIN(record->transitions, INT32_MAX - 1) + 1 : 0);
    if (election->shares)
        cJSON_AddStringToObject(annotations, SHARED_BY, election->identity);
    if (record->exists && *record->heir)
        cJSON_AddNullToObject(annotations, WANTED_BY);
}

static void write_held_at(cJSON *metadata)
{
    json_add_format(cJSON_AddObjectToObject(metadata, "labels"), HELD_AT, "%jd",
                    (intmax_t)(clock_wall() / SECOND));
}

/* A whole Lease, or else a merge patch, which keeps what others have put on it. The version makes the patch
 * conditional. */
static char *write_body(const struct lease *lease, enum election_move move)
{
    const struct election *election = &lease->election;
    cJSON *body = cJSON_CreateObject();
    cJSON *metadata = cJSON_AddObjectToObject(body, "metadata");
    cJSON *annotations = cJSON_AddObjectToObject(metadata, "annotations");
    cJSON *spec = cJSON_AddObjectToObject(body, "spec");
    if (lease->creating) {
        cJSON_AddStringToObject(body, "apiVersion", LEASES.api_version);
        cJSON_AddStringToObject(body, "kind", LEASES.kind);
        cJSON_AddStringToObject(metadata, "name", lease->options.name);
    } else {
        cJSON_AddStringToObject(metadata, "resourceVersion", election->record.version);
    }

    if (move != ELECTION_ASK && lease->has_claimed)
        write_held_at(metadata);
    if (move == ELECTION_CLAIM) {
        write_claim(election, spec, annotations);
    } else if (move == ELECTION_ASK) {
        cJSON_AddStringToObject(annotations, WANTED_BY, election->identity);
    } else {
        write_term(spec, "", SECOND, true);
        cJSON_AddNullToObject(annotations, SHARED_BY);
        if (election->leaving)
            cJSON_AddNullToObject(annotations, WANTED_BY);
    }
    return json_finish(body);
}

static void tell_changes(struct lease *lease, msec now)
{
    bool held = now < lease->election.held_until;
    const char *holder = lease->election.record.holder;
    if (held == lease->told_held && streq(holder, lease->told_holder))
        return;
    lease->told_held = held;
    memcpy(lease->told_holder, holder, sizeof(lease->told_holder));
    lease->options.changed(lease->options.arg, held);
}

static void wake_in(struct lease *lease, msec delay)
{
    timer_restart(lease->loop, &lease->timer, delay);
}

static void accept_record(struct lease *lease, const struct lease_record *record, msec now)
{
    bool news = !streq(record->version, lease->election.record.version);
    election_answered(&lease->election, record, now);
    if (record->exists && news && ++lease->unwatched_writes >= UNWATCHED_WRITES_MAX) {
        lease->unwatched_writes = 0;
        lease->options.watch_is_silent(lease->options.arg);
    }
}

static void on_reply(void *arg, const struct kube_reply *reply)
{
    struct lease *lease = arg;
    msec now = clock_mono();
    lease->call = NULL;
    tell_changes(lease, now); /* a lapse that this reply ends is a lapse all the same */

    struct lease_record record = read_record(kube_ok(reply) ? reply->body : NULL, kube_ok(reply));
    if (*record.version || (reply->status == 404 && !lease->creating)) {
        accept_record(lease, &record, now);
    } else if (reply->status == 409) {
        election_conflicted(&lease->election, now);
    } else {
        if (log_due(&lease->failures))
            log_warning("cannot %s Lease %s: %s", lease->election.pending == ELECTION_READ ? "read" : "write",
                        lease->options.name, kube_ok(reply) ? "the reply is not a Lease" : reply->error);
        election_failed(&lease->election, reply->retry_after, now);
    }
    tell_changes(lease, now);
    wake_in(lease, 0);
}

/* Reads when the last kpad held the Lease. A time in the future counts as unknown. */
static void note_predecessor(struct lease *lease)
{
    msec held_at = lease->election.record.held_at;
    bool plausible = held_at > 0 && held_at <= clock_wall() + lease->options.timing.duration;
    if (!lease->has_claimed || !election_is_named(&lease->election))
        lease->last_held = plausible ? held_at : LONG_AGO;
    lease->has_claimed = true;
}

static void send_move(struct lease *lease, enum election_move move, msec now)
{
    if (move == ELECTION_CLAIM)
        note_predecessor(lease);
    lease->creating = move == ELECTION_CLAIM && !lease->election.record.exists;
    char *body = move == ELECTION_READ ? NULL : write_body(lease, move);
    enum kube_verb write = lease->creating ? KUBE_CREATE : KUBE_MERGE_PATCH;
    struct kube_request request = {
        .verb = body ? write : KUBE_GET,
        .resource = &LEASES,
        .namespace = lease->options.namespace,
        .name = lease->creating ? NULL : lease->options.name,
        .body = body,
        /* Leaves time for a second try, on a new connection, before the hold lapses. */
        .timeout = MAX(lease->options.timing.renew_deadline / 2, SECOND),
    };
    election_sent(&lease->election, move, now);
    lease->call = kube_send(lease->kube, &request, on_reply, lease);
    free(body);
}

static void on_timer(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct lease *lease = CONTAINER_OF(timer, struct lease, timer);
    struct election *election = &lease->election;
    tell_changes(lease, clock_mono());

    msec now = clock_mono();
    struct election_step step = election_next(election);
    if (step.at <= now)
        send_move(lease, step.move, now);
    msec wake_at = MIN(election_next(election).at, lease->told_held ? election->held_until : NEVER);
    if (wake_at < NEVER)
        wake_in(lease, MAX(wake_at - now, 1));

    if (lease->left && election_has_left(election)) {
        void (*left)(void *arg) = lease->left;
        lease->left = NULL;
        left(lease->options.arg);
    }
}

struct lease *lease_new(struct ev_loop *loop, struct kube *kube, const struct lease_options *options)
{
    struct lease *lease = xcalloc(1, sizeof(*lease));
    lease->loop = loop;
    lease->kube = kube;
    lease->options = *options;
    lease->last_held = LONG_AGO;
    lease->election = election_start(options->identity, options->timing, options->shares);
    ev_init(&lease->timer, on_timer);
    wake_in(lease, 0);
    return lease;
}

void lease_free(struct lease *lease)
{
    if (!lease)
        return;
    kube_cancel(lease->call);
    ev_timer_stop(lease->loop, &lease->timer);
    free(lease);
}

void lease_watched(struct lease *lease, const cJSON *object, bool deleted)
{
    struct lease_record record = read_record(object, !deleted);
    if (!*record.version)
        return;
    lease->unwatched_writes = 0;
    election_watched(&lease->election, &record, clock_mono());
    wake_in(lease, 0);
}

void lease_ask(struct lease *lease)
{
    election_ask(&lease->election);
    wake_in(lease, 0);
}

void lease_leave(struct lease *lease, void (*left)(void *arg))
{
    lease->left = left;
    election_leave(&lease->election);
    wake_in(lease, 0);
}

msec lease_held_until(const struct lease *lease)
{
    return lease->election.held_until;
}

msec lease_last_held(const struct lease *lease)
{
    return lease->last_held;
}

const struct lease_record *lease_record(const struct lease *lease)
{
    return &lease->election.record;
}
