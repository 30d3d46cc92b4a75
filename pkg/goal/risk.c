#include "goal/risk.h"

/* Margins widen from steps of 0.2 at the lowest, up to about 70. */
#define LOWEST_MARGIN (-0.5)
#define MARGIN_SCALE 1.5
#define MARGINS_PER_E 8.0
#define LEVELS_PER_DOUBLING 1.5
/* While the shadow with this margin has a backlog, the load is in one leap. */
#define LEAP_MARGIN 1.5

#define MEMORY 3600.0
#define FADING_STEP 64.0
/* A level with less than this many seconds of its own leans on all levels. More spreads one burst's lesson
 * further, and costs pods at every level; tuned. With less than this many requests, they lean on independent
 * arrivals, whose tail falls off at that scale. */
#define BORROWED_SECONDS 200.0
#define ASSUMED_REQUESTS 20.0
#define ASSUMED_SCALE 0.25

static double place_of(double margin)
{
    return MARGINS_PER_E * log(1 + fmax(0, margin - LOWEST_MARGIN) / MARGIN_SCALE);
}

static int level_of(double root)
{
    return (int)fmin(LEVELS - 1, LEVELS_PER_DOUBLING * log2(1 + 2 * root));
}

static void fade(struct lateness *lateness, double kept)
{
    for (int margin = 0; margin < MARGINS; margin++)
        lateness->late[margin] *= (float)kept;
    lateness->exposure *= (float)kept;
}

static void age(struct risk *risk, struct lateness *level, double seconds)
{
    level->exposure += (float)seconds;
    /* A level forgets only while the load is at it, so that the night does not erase the day. */
    if (level->exposure > MEMORY + FADING_STEP)
        fade(level, MEMORY / level->exposure);
    risk->unfaded_seconds += seconds;
    if (risk->unfaded_seconds >= FADING_STEP) {
        fade(&risk->all, kept_after(risk->unfaded_seconds, MEMORY));
        risk->unfaded_seconds = 0;
    }
}

void risk_rest(struct risk *risk, double seconds)
{
    age(risk, &risk->at_level[0], seconds);
}

void risk_observe(struct risk *risk, const struct terms *terms, struct risk_sample sample)
{
    double per_slot = requests_per_slot(terms), root = sqrt(sample.forecast * per_slot);
    double drained = kept_after(1, terms->length), widening = exp(1 / MARGINS_PER_E), width = MARGIN_SCALE;

    /* A leap is charged to the level that it began at. From next to nothing, it says little about the others.
     */
    if (risk->backlog[(int)place_of(LEAP_MARGIN)] == 0 || root < risk->calm_root)
        risk->calm_root = root;

    struct lateness *origin = &risk->at_level[level_of(risk->calm_root)];
    double typical = pow(fmin(1, pow(risk->calm_root + 1, 2) / (sample.busy * per_slot + 1)), 2);

    for (int margin = 0; margin < MARGINS; margin++) {
        double side = fmax(0, root + LOWEST_MARGIN + width - MARGIN_SCALE);
        double slots = fmax(1, round(side * side / per_slot / terms->slots)) * terms->slots;
        double before = risk->backlog[margin];

        width *= widening;
        /* Wider margins have no queue either. */
        if (before == 0 && sample.met <= slots)
            break;

        double backlog = fmax(before + sample.busy - slots, before * drained);
        double queued = sample.met + fmin(before, backlog) / terms->length - slots * per_slot;
        double late = fmax(0, fmin(sample.arrivals, queued));

        /* Pods are ordered for a real backlog, so it does not grow for ever. */
        backlog = fmin(backlog, slots * (terms->within + sample.start));
        risk->backlog[margin] = backlog > 0.01 * terms->length ? (float)backlog : 0;
        origin->late[margin] += (float)late;
        risk->all.late[margin] += (float)(late * typical);
    }
    risk->all.exposure += (float)(sample.arrivals * typical);
    age(risk, &risk->at_level[level_of(root)], 1);
}

struct odds risk_assess(const struct risk *risk, const struct terms *terms, double forecast, double rate)
{
    struct odds odds = {.terms = terms, .all = &risk->all, .root = sqrt(forecast * requests_per_slot(terms))};

    odds.level = &risk->at_level[level_of(odds.root)];
    odds.own = 1 / (odds.level->exposure + BORROWED_SECONDS);
    odds.borrowed = odds.own * BORROWED_SECONDS * rate / (risk->all.exposure + ASSUMED_REQUESTS);
    odds.unknown = odds.borrowed * ASSUMED_REQUESTS;
    return odds;
}

static double late_at(const struct odds *odds, int margin)
{
    return margin < MARGINS ? odds->own * odds->level->late[margin] + odds->borrowed * odds->all->late[margin]
                            : 0;
}

double odds_late(const struct odds *odds, double pods)
{
    double margin = sqrt(pods * odds->terms->slots * requests_per_slot(odds->terms)) - odds->root;
    double place = fmin(MARGINS, place_of(margin));
    int below = (int)place;

    return late_at(odds, below) + (late_at(odds, below + 1) - late_at(odds, below)) * (place - below) +
           odds->unknown / 2 * exp(-fmax(0, margin) / ASSUMED_SCALE);
}
