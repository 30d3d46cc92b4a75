#include "kube/election.h"

#include <stdio.h>

#include "unit.h"

static const struct lease_timing TIMING = {15 * SECOND, 10 * SECOND, 2 * SECOND};

enum happening { END, WATCHED, SENT, ANSWERED, CONFLICT, FAILED, ASK, LEAVE };

/* What happens, then the next move, when it is due (0: at once) and the end of the hold (0: not held). */
struct row {
    enum happening what;
    msec at;
    struct lease_record record;
    enum election_move next;
    msec next_at, held_until, retry_after;
};

#define LEASE(number, who, ...)                                                                  \
    {                                                                                            \
        .exists = true, .revision = (number), .holder = {who}, .renewed = {#number}, __VA_ARGS__ \
    }
#define GONE(number)         \
    {                        \
        .revision = (number) \
    }
#define SEND(time, hold)                                                               \
    {                                                                                  \
        SENT, (time), .next = ELECTION_NOTHING, .next_at = NEVER, .held_until = (hold) \
    }
#define THEN(move, time, hold) .next = ELECTION_##move, .next_at = (time), .held_until = (hold)
#define FINDS(record, then)       \
    SEND(0, 0),                   \
    {                             \
        ANSWERED, 0, record, then \
    }
#define HOLDS                                                          \
    SEND(0, 0), {ANSWERED, 0, GONE(0), THEN(CLAIM, 0, 0)}, SEND(0, 0), \
    {                                                                  \
        ANSWERED, 0, LEASE(5, "me"), THEN(CLAIM, 2000, 10000)          \
    }

struct story {
    const char *name;
    struct row rows[14];
};

/* clang-format off */
static const struct story STORIES[] = {
    {"the hold counts from when the renewal was sent", {HOLDS, SEND(2000, 10000),
        {ANSWERED, 5000, LEASE(6, "me"), THEN(CLAIM, 0, 12000)}}},
    {"its own identity is resumed at once, but not held before a renewal", {
        FINDS(LEASE(5, "me"), THEN(CLAIM, 0, 0))}},
    {"a released Lease is taken at once", {FINDS(LEASE(5, "other"), THEN(READ, 4000, 0)),
        {WATCHED, 700, LEASE(6, ""), THEN(CLAIM, 0, 0)}}},
    {"an abandoned Lease is taken after the duration that it names", {
        FINDS(LEASE(5, "other", .duration = 60000), THEN(READ, 4000, 0)), SEND(58000, 0),
        {ANSWERED, 58000, LEASE(5, "other", .duration = 60000), THEN(CLAIM, 60000, 0)}}},
    {"each renewal restarts the wait", {FINDS(LEASE(5, "other", .duration = 3000), THEN(CLAIM, 3000, 0)),
        {WATCHED, 2000, LEASE(6, "other", .duration = 3000), THEN(CLAIM, 5000, 0)}}},
    {"an edit that is no renewal does not", {FINDS(LEASE(5, "other", .duration = 3000), THEN(CLAIM, 3000, 0)),
        {WATCHED, 2000, {true, 6, .holder = "other", .renewed = "5", .duration = 3000}, THEN(CLAIM, 3000, 0)}}},
    {"a deleted Lease is still its holder's", {FINDS(LEASE(5, "other", .duration = 3000), THEN(CLAIM, 3000, 0)),
        {WATCHED, 1000, GONE(6), THEN(CLAIM, 3000, 0)}}},
    {"the holder makes a deleted Lease again at once", {HOLDS, {WATCHED, 500, GONE(6), THEN(CLAIM, 0, 10000)}}},
    {"a renewal that finds no Lease does not extend the hold", {HOLDS, SEND(2000, 10000),
        {ANSWERED, 2000, GONE(0), THEN(CLAIM, 0, 10000)}}},
    {"another holder ends the hold", {HOLDS, {WATCHED, 500, LEASE(6, "other"), THEN(READ, 4500, 0)}}},
    {"late news does not", {HOLDS, {WATCHED, 500, LEASE(4, "other"), THEN(CLAIM, 2000, 10000)}}},
    {"a success that was overtaken gives no hold", {HOLDS, SEND(2000, 10000),
        {WATCHED, 2100, LEASE(7, "other"), THEN(NOTHING, NEVER, 0)},
        {ANSWERED, 2200, LEASE(6, "me"), THEN(READ, 6100, 0)}}},
    {"a restored etcd is believed", {HOLDS, SEND(2000, 10000), {CONFLICT, 2000, THEN(READ, 0, 10000)},
        SEND(2000, 10000), {ANSWERED, 2000, LEASE(2, "other"), THEN(READ, 6000, 0)}}},
    {"a second conflict in a row waits", {HOLDS, SEND(2000, 10000), {CONFLICT, 2000, THEN(READ, 0, 10000)},
        SEND(2000, 10000), {ANSWERED, 2000, LEASE(6, "me"), THEN(CLAIM, 0, 10000)},
        SEND(2000, 10000), {CONFLICT, 2000, THEN(READ, 4000, 10000)}}},
    {"failures wait, and Retry-After counts up to half the deadline", {HOLDS,
        SEND(2000, 10000), {FAILED, 2010, THEN(CLAIM, 4000, 10000)},
        SEND(4000, 10000), {FAILED, 4000, .retry_after = 60000, THEN(CLAIM, 9000, 10000)}}},
    {"after an outage the holder goes first", {FINDS(LEASE(5, "other"), THEN(READ, 4000, 0)),
        SEND(60000, 0), {FAILED, 60000, THEN(READ, 62000, 0)},
        SEND(62000, 0), {ANSWERED, 62000, LEASE(5, "other"), THEN(CLAIM, 66000, 0)}}},
    {"leaving ends the hold before the release", {HOLDS, {LEAVE, 100, THEN(RELEASE, 0, 0)}, SEND(100, 0),
        {ANSWERED, 100, LEASE(6, ""), THEN(NOTHING, NEVER, 0)}}},
    {"a takeover whose reply was lost is released too", {FINDS(LEASE(5, ""), THEN(CLAIM, 0, 0)), SEND(0, 0),
        {FAILED, 10, THEN(READ, 2000, 0)}, {LEAVE, 20, THEN(READ, 0, 0)}, SEND(20, 0),
        {ANSWERED, 30, LEASE(6, "me"), THEN(RELEASE, 0, 0)}}},
    {"a holder that is asked lets go, and takes back what the heir does not", {HOLDS,
        {WATCHED, 100, LEASE(6, "me", .heir = "new"), THEN(RELEASE, 0, 0)}, SEND(100, 0),
        {ANSWERED, 100, LEASE(7, "", .heir = "new"), THEN(CLAIM, 600, 0)}}},
    {"the heir asks once and does not wait", {FINDS(LEASE(5, "other", .shared = true), THEN(READ, 4000, 0)),
        {ASK, 0, THEN(ASK, 0, 0)}, SEND(0, 0),
        {ANSWERED, 0, LEASE(6, "other", .shared = true, .heir = "me"), THEN(READ, 4000, 0)},
        {WATCHED, 50, LEASE(7, "", .heir = "me"), THEN(CLAIM, 0, 0)}}},
    {"a holder that does not share is not asked", {FINDS(LEASE(5, "stock"), THEN(READ, 4000, 0)),
        {ASK, 0, THEN(READ, 4000, 0)}}},
};
/* clang-format on */

static void happen(struct election *election, const struct row *row)
{
    switch (row->what) {
    case WATCHED:
        election_watched(election, &row->record, row->at);
        break;
    case SENT:
        assert_true(election_next(election).at <= row->at);
        election_sent(election, election_next(election).move, row->at);
        break;
    case ANSWERED:
        election_answered(election, &row->record, row->at);
        break;
    case CONFLICT:
        election_conflicted(election, row->at);
        break;
    case FAILED:
        election_failed(election, row->retry_after, row->at);
        break;
    case ASK:
        election_ask(election);
        break;
    default:
        election_leave(election);
    }
}

TEST(stories)
{
    for (const struct story *story = STORIES; story < STORIES + COUNT_OF(STORIES); story++) {
        struct election election = election_start("me", TIMING, true);
        for (const struct row *row = story->rows; row->what != END; row++) {
            happen(&election, row);
            struct election_step step = election_next(&election);
            msec due = step.at <= row->at ? 0 : step.at, hold = MAX(election.held_until, 0);
            if (step.move != row->next || due != row->next_at || hold != row->held_until)
                fail_msg("%s, row %td: move %d at %lld, held until %lld", story->name, row - story->rows,
                         step.move, (long long)due, (long long)hold);
        }
    }
}

/* A candidate on a network that delays and loses requests, replies and events. */
struct candidate {
    struct election election;
    struct lease_record request, reply, event;
    bool arrived, conflict;
    msec paused_until;
};

static bool one_in(int odds)
{
    return random() % odds == 0;
}

static void serve(struct lease_record *stored, struct candidate *candidate)
{
    const struct election *election = &candidate->election;
    enum election_move move = election->pending;
    candidate->arrived = true;
    candidate->conflict = move != ELECTION_READ && candidate->request.revision != stored->revision;
    if (move != ELECTION_READ && !candidate->conflict) {
        stored->revision++;
        if (move == ELECTION_ASK) {
            snprintf(stored->heir, sizeof(stored->heir), "%s", election->identity);
        } else {
            stored->shared = move == ELECTION_CLAIM;
            snprintf(stored->holder, sizeof(stored->holder), "%s", stored->shared ? election->identity : "");
            snprintf(stored->renewed, sizeof(stored->renewed), "%d", (int)stored->revision);
            if (stored->shared)
                *stored->heir = '\0';
        }
    }
    candidate->reply = *stored;
}

static void act(struct lease_record *stored, struct candidate *candidate, msec now)
{
    struct election *election = &candidate->election;
    if (one_in(5)) {
        election_watched(election, &candidate->event, now);
        candidate->event = *stored;
    }
    if (one_in(300))
        election_ask(election);
    if (one_in(300))
        candidate->paused_until = now + random() % (30 * SECOND);

    if (election_next(election).at <= now) {
        candidate->request = election->record;
        candidate->arrived = false;
        election_sent(election, election_next(election).move, now);
    } else if (election->pending == ELECTION_NOTHING || one_in(2)) {
        return;
    } else if (one_in(10)) {
        election_failed(election, 0, now);
    } else if (!candidate->arrived) {
        serve(stored, candidate);
    } else if (candidate->conflict) {
        election_conflicted(election, now);
    } else {
        election_answered(election, &candidate->reply, now);
    }
}

TEST(two_candidates_never_hold_at_once)
{
    srandom(1);
    struct lease_record stored = {.exists = true, .revision = 1};
    struct candidate candidates[] = {{.election = election_start("a", TIMING, true), .event = stored},
                                     {.election = election_start("b", TIMING, true), .event = stored},
                                     {.election = election_start("c", TIMING, true), .event = stored}};
    int turns_held[COUNT_OF(candidates)] = {0};
    for (msec now = 0; now < 5 * HOUR; now += 100) {
        int holders = 0;
        for (size_t i = 0; i < COUNT_OF(candidates); i++)
            if (now >= candidates[i].paused_until)
                act(&stored, &candidates[i], now);
        for (size_t i = 0; i < COUNT_OF(candidates); i++) {
            holders += now < candidates[i].election.held_until;
            turns_held[i] += now < candidates[i].election.held_until;
        }
        assert_in_range(holders, 0, 1);
    }
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        assert_true(turns_held[i] > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stories),
        cmocka_unit_test(two_candidates_never_hold_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
