#include "pool/ledger.h"

#include <math.h>

#include "base/buf.h"

#define FORMAT_LINE "kpad-pool 1"
#define NOBODY "-"
/* A load or a worth has drifted once it is off by a third, and by more than a trifle. */
#define DRIFT_RATIO 1.33
#define DRIFT_LEAST 0.05

/* As after a time without the pool, or after kubectl scale. Only a new division may take such pods. */
static bool knows_its_pods(const struct pool_member *member, struct pod_tally tally)
{
    return member && tally.replicas <= member->pods;
}

/* A pod that terminates still takes its room, so it cannot be replaced out of the same charge. */
int32_t member_allowance(const struct pool_member *member, struct pod_tally tally)
{
    if (!knows_its_pods(member, tally))
        return tally.replicas;

    int64_t unspent = (int64_t)member->pods + member->leaving - tally.leaving;

    return (int32_t)MIN(member->grant, MAX(tally.replicas, unspent));
}

int64_t member_charge(const struct pool_member *member)
{
    return MAX((int64_t)member->pods + member->leaving, member->seen);
}

/* Where the key is, or belongs. */
static size_t place_of(const struct ledger *ledger, const char *key)
{
    size_t low = 0, high = ledger->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strcmp(ledger->members[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct pool_member *ledger_find(const struct ledger *ledger, const char *key)
{
    size_t at = place_of(ledger, key);

    return at < ledger->count && streq(ledger->members[at].key, key) ? &ledger->members[at] : NULL;
}

struct pool_member *ledger_ensure(struct ledger *ledger, const char *key, double weight)
{
    size_t at = place_of(ledger, key);

    if (at == ledger->count || !streq(ledger->members[at].key, key)) {
        ledger->members = xrealloc(ledger->members, ++ledger->count, sizeof *ledger->members);
        memmove(&ledger->members[at + 1], &ledger->members[at],
                (ledger->count - 1 - at) * sizeof *ledger->members);
        ledger->members[at] = (struct pool_member){.key = key, .weight = weight};
    }
    return &ledger->members[at];
}

void ledger_report(struct ledger *ledger, const char *key, double weight, const struct pool_claim *claim,
                   struct pod_tally tally)
{
    struct pool_member *member = ledger_ensure(ledger, key, weight);

    /* Pods that were running before are the member's. Knative orders a deploy's first without asking. */
    if (knows_its_pods(member, tally))
        member->grant = member_allowance(member, tally);
    else if (!claim->deploying)
        member->share = member->grant = tally.replicas;
    member->weight = weight;
    member->claim = *claim;
    member->pods = MAX(member->grant, MAX(tally.replicas, tally.ordered));
    member->leaving = tally.leaving;
}

struct ledger ledger_copy(const struct ledger *ledger)
{
    struct ledger copy = {.members = xcalloc(ledger->count, sizeof *copy.members), .count = ledger->count};

    for (size_t i = 0; i < ledger->count; i++)
        copy.members[i] = ledger->members[i];
    return copy;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->members);
    free(ledger->text);
    *ledger = (struct ledger){0};
}

static bool is_stored(const struct pool_member *member)
{
    return member->claim.want > 0 || member->pods > 0 || member->leaving > 0;
}

static bool has_drifted(double a, double b)
{
    return fmax(a, b) > fmin(a, b) * DRIFT_RATIO + DRIFT_LEAST;
}

/* Of a count of pods that is claimed. How far beyond its share a member would go matters only once that has
 * risen, and then it is written anyway. */
static bool differs_near(int32_t share, int32_t a, int32_t b)
{
    return a != b && MIN(a, b) <= share;
}

static enum ledger_change compare_members(const struct pool_member *old, const struct pool_member *next)
{
    const struct pool_claim *a = &old->claim, *b = &next->claim;
    bool drifted = has_drifted((double)a->load / LOAD_SCALE, (double)b->load / LOAD_SCALE);

    if (old->weight != next->weight || old->pods != next->pods || old->leaving != next->leaving ||
        old->share != next->share || old->grant != next->grant || old->woken_until != next->woken_until ||
        a->floor != b->floor || differs_near(next->share, a->want, b->want))
        return LEDGER_MOVED;
    if (differs_near(next->share, a->need, b->need) || differs_near(next->share, a->steady, b->steady) ||
        a->priority != b->priority || a->deploying != b->deploying || a->young_until != b->young_until ||
        a->turn_at != b->turn_at)
        return LEDGER_RERANKED;
    /* Steady pods are ranked by the load alone. Of the others, the last is the first to go. */
    if (b->want > b->steady)
        drifted |= has_drifted(claim_worth(a, MAX(1, next->share)), claim_worth(b, MAX(1, next->share)));
    return drifted ? LEDGER_DRIFTED : LEDGER_SAME;
}

enum ledger_change ledger_compare(const struct ledger *stored, const struct ledger *draft)
{
    enum ledger_change most = LEDGER_SAME;
    size_t matched = 0;

    for (const struct pool_member *next = draft->members; next < draft->members + draft->count; next++) {
        if (!is_stored(next))
            continue;
        if (matched == stored->count || !streq(stored->members[matched].key, next->key))
            return LEDGER_MOVED;

        enum ledger_change change = compare_members(&stored->members[matched++], next);

        most = MAX(most, change);
    }
    return matched < stored->count ? LEDGER_MOVED : most;
}

/* A line has the key, whom it gave way to, the weight, and then these. Worths of 0 at its end are left out.
 */
enum {
    PODS,
    LEAVING,
    SHARE,
    GRANT,
    FLOOR,
    STEADY,
    NEED,
    WANT,
    DEPLOYING,
    LOAD,
    PRIORITY,
    WOKEN_UNTIL,
    GRANTED_AT,
    YOUNG_UNTIL,
    TURN_AT,
    IDLE_SINCE,
    WORTH,
    NUMBERS = WORTH + WORTH_POINTS
};

static void put_member(struct buf *out, const struct pool_member *member)
{
    const struct pool_claim *claim = &member->claim;

    buf_printf(out, "%s %s %.0f %d %d %d %d %d %d %d %d %d %d %d %jd %jd %jd %jd %jd", member->key,
               member->gave_to ? member->gave_to : NOBODY, member->weight, member->pods, member->leaving,
               member->share, member->grant, claim->floor, claim->steady, claim->need, claim->want,
               claim->deploying, claim->load, claim->priority, (intmax_t)member->woken_until,
               (intmax_t)member->granted_at, (intmax_t)claim->young_until, (intmax_t)claim->turn_at,
               (intmax_t)claim->idle_since);
    for (int i = 0; i < WORTH_POINTS && claim->worth[i] > 0; i++)
        buf_printf(out, " %d", claim->worth[i]);
    buf_puts(out, "\n");
}

char *ledger_encode(const struct ledger *ledger)
{
    struct buf out = {0};

    buf_puts(&out, FORMAT_LINE "\n");
    for (size_t i = 0; i < ledger->count; i++)
        if (is_stored(&ledger->members[i]))
            put_member(&out, &ledger->members[i]);
    return buf_take(&out);
}

static bool read_numbers(int64_t numbers[NUMBERS], char *rest)
{
    int count = 0;

    for (; *rest == ' ' && count < NUMBERS; count++) {
        bool is_time = count >= WOKEN_UNTIL && count < WORTH;
        const char *start = rest;

        numbers[count] = strtoll(start, &rest, 10);
        if (rest == start || numbers[count] < (count == PRIORITY ? INT32_MIN : 0) ||
            numbers[count] > (is_time ? NEVER / SECOND : INT32_MAX))
            return false;
    }
    return count >= WORTH && !*rest;
}

static bool read_member(struct pool_member *member, char *line)
{
    const char *key = strsep(&line, " "), *gave_to = strsep(&line, " ");
    double weight = line ? strtod(line, &line) : 0;
    int64_t n[NUMBERS] = {0};

    if (!(weight >= 1 && weight < 1e30) || !strchr(key, '/') || !read_numbers(n, line))
        return false;
    *member = (struct pool_member){
        .key = key,
        .gave_to = streq(gave_to, NOBODY) ? NULL : gave_to,
        .weight = weight,
        .pods = (int32_t)n[PODS],
        .leaving = (int32_t)n[LEAVING],
        .share = (int32_t)n[SHARE],
        .grant = (int32_t)n[GRANT],
        .woken_until = n[WOKEN_UNTIL],
        .granted_at = n[GRANTED_AT],
        .claim = {.floor = (int32_t)n[FLOOR],
                  .steady = (int32_t)n[STEADY],
                  .need = (int32_t)n[NEED],
                  .want = (int32_t)n[WANT],
                  .priority = (int32_t)n[PRIORITY],
                  .deploying = n[DEPLOYING],
                  .load = (int32_t)n[LOAD],
                  .young_until = n[YOUNG_UNTIL],
                  .turn_at = n[TURN_AT],
                  .idle_since = n[IDLE_SINCE]},
    };
    for (int i = 0; i < WORTH_POINTS; i++)
        member->claim.worth[i] = (int32_t)n[WORTH + i];
    return member->grant <= member->pods && is_stored(member);
}

bool ledger_decode(struct ledger *ledger, const char *text, struct err *err)
{
    size_t lines = 1;

    for (const char *end = text; (end = strchr(end, '\n')); end++)
        lines++;
    *ledger = (struct ledger){.members = xcalloc(lines, sizeof *ledger->members), .text = xstrdup(text)};

    char *rest = ledger->text;
    bool ok = streq(strsep(&rest, "\n"), FORMAT_LINE) || err_set(err, "it does not begin with " FORMAT_LINE);

    while (ok && rest && *rest) {
        struct pool_member *member = &ledger->members[ledger->count++];

        if (!read_member(member, strsep(&rest, "\n")) ||
            (ledger->count > 1 && strcmp(member[-1].key, member->key) >= 0))
            ok = err_set(err, "line %zu is not a member in its place", ledger->count + 1);
    }
    if (!ok)
        ledger_free(ledger);
    return ok;
}
