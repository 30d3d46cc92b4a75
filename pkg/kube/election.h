/* What one candidate does about one Lease, and when. Pure: no I/O and no clock; kube/lease.h drives it.
 *
 * Every write is conditional on the version last seen, so a stale view costs a conflict and never a second
 * holder. Stored timestamps only signal change; all waits run on the candidate's own monotonic clock. */
#pragma once

#include "base/times.h"

enum { LEASE_IDENTITY_SIZE = 320 }; /* a pod's name, a separator and an IPv6 address */

struct lease_timing {
    msec duration;       /* how long others wait after the last renewal that they saw */
    msec renew_deadline; /* how long the holder acts after sending its last successful renewal */
    msec retry_period;
};

struct lease_record {
    bool exists;
    uint64_t revision; /* `version` as a number, or 0: it only serves to drop news that came late */
    char version[64];
    char holder[LEASE_IDENTITY_SIZE]; /* "" once released */
    char heir[LEASE_IDENTITY_SIZE];   /* who has asked for the Lease, or "" */
    bool shared;                      /* the holder hands it over when asked */
    char renewed[48];
    msec duration; /* 0 when it names none */
    int32_t transitions;
    msec held_at; /* wall time at which a candidate of this kind last held it, or 0 */
};

enum election_move {
    ELECTION_NOTHING,
    ELECTION_READ,
    ELECTION_CLAIM, /* create, take over or renew */
    ELECTION_ASK,   /* name this candidate as the heir */
    ELECTION_RELEASE,
};

struct election_step {
    enum election_move move;
    msec at;
};

struct election {
    const char *identity;
    struct lease_timing timing;
    bool shares;

    struct lease_record record; /* of a deleted Lease, the last one: its holder may still be at work */
    msec changed_at, heard_at;  /* when the record was first seen as it is, and when last */
    msec held_until, renew_at;

    enum election_move pending;
    msec sent_at, not_before;
    msec excused_until; /* the holder's silence may be the API server's */
    bool overtaken;     /* the watch has spoken since the pending request was sent */
    unsigned conflicts;
    bool must_read, asking, leaving;
};

/* `identity` must outlive the election. */
struct election election_start(const char *identity, struct lease_timing timing, bool shares);
/* ELECTION_NOTHING while a request is pending, and once the candidate has left. */
struct election_step election_next(const struct election *election);
void election_watched(struct election *election, const struct lease_record *record, msec now);

/* Each request that is sent ends in exactly one of the three calls that follow. */
void election_sent(struct election *election, enum election_move move, msec now);
/* The Lease as the server returned it, or a record that does not exist. */
void election_answered(struct election *election, const struct lease_record *record, msec now);
void election_conflicted(struct election *election, msec now);
void election_failed(struct election *election, msec retry_after, msec now);

void election_ask(struct election *election);   /* one attempt */
void election_leave(struct election *election); /* ends the hold at once, and for good */
bool election_has_left(const struct election *election);
/* Whether the record names this candidate. Only `held_until` gives the right to act. */
bool election_is_named(const struct election *election);
