#include "apply/pacer.h"

#include "base/mem.h"

#define IN_FLIGHT_LIMIT 16
/* Writes to pods and to Knative's kinds pass webhooks of their own, and hang when those do. Together they
 * must leave room for scaling. */
#define SLOTS_BESIDE_SCALING 10
/* Requests wait for a wake-up, so nothing else may take its last slots. */
#define SLOTS_BESIDE_WAKING 14
#define LONGEST_AFTERMATH (SECOND / 2)

static const size_t SLOTS[URGENCY_COUNT] = {
    [URGENCY_WAKE] = IN_FLIGHT_LIMIT,
    [URGENCY_SCALE_UP] = IN_FLIGHT_LIMIT,
    [URGENCY_PATH] = 4,
    [URGENCY_SCALE_DOWN] = 4,
    [URGENCY_COST] = 4,
    [URGENCY_ROUTINE] = 8,
};

struct pacer pacer_make(double qps, double burst, msec now)
{
    return (struct pacer){.qps = qps, .burst = burst, .tokens = burst, .tokens_at = now};
}

bool pacer_has_slot(const struct pacer *pacer, enum urgency urgency)
{
    const size_t *sent = pacer->sent;
    bool scales = urgency == URGENCY_WAKE || urgency == URGENCY_SCALE_UP || urgency == URGENCY_SCALE_DOWN;

    return pacer->in_flight < IN_FLIGHT_LIMIT && sent[urgency] < SLOTS[urgency] &&
           (urgency == URGENCY_WAKE || pacer->in_flight - sent[URGENCY_WAKE] < SLOTS_BESIDE_WAKING) &&
           (scales || sent[URGENCY_PATH] + sent[URGENCY_COST] + sent[URGENCY_ROUTINE] < SLOTS_BESIDE_SCALING);
}

/* Deletion costs are worthless unless they are written at once. */
static bool is_rate_limited(const struct pacer *pacer, enum urgency urgency)
{
    return pacer->qps > 0 && urgency != URGENCY_COST;
}

msec pacer_wait(struct pacer *pacer, enum urgency urgency, msec now)
{
    if (!is_rate_limited(pacer, urgency))
        return 0;
    pacer->tokens = MIN(pacer->burst, pacer->tokens + in_seconds(now - pacer->tokens_at) * pacer->qps);
    pacer->tokens_at = now;
    return pacer->tokens >= 1 ? 0 : 1 + (msec)((1 - pacer->tokens) / pacer->qps * SECOND);
}

msec pacer_rush_left(struct pacer *pacer, bool urgent, msec now)
{
    if (urgent && !pacer->rushing)
        pacer->rush_began = now;
    else if (!urgent && pacer->rushing)
        pacer->rush_ends = now + MIN((now - pacer->rush_began) / 2, LONGEST_AFTERMATH);
    pacer->rushing = urgent;
    return urgent ? NEVER : MAX(0, pacer->rush_ends - now);
}

void pacer_take_slot(struct pacer *pacer, enum urgency urgency)
{
    pacer->in_flight++;
    pacer->sent[urgency]++;
    if (is_rate_limited(pacer, urgency))
        pacer->tokens--;
}

void pacer_return_slot(struct pacer *pacer, enum urgency urgency)
{
    pacer->in_flight--;
    pacer->sent[urgency]--;
}
