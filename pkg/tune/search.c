#include "tune/search.h"

#include <math.h>

#define COST_OF_SIMPLICITY 1.01
#define NEIGHBOURS_PER_KNOB 8
/* With few knobs, most draws repeat an earlier one. */
#define DRAWS_PER_TRIAL 10
/* The other shares that the search aims at are up to this many times the allowed one, or as much smaller. */
#define AIM_SPREAD 4.0

/* erand48's state. POSIX fixes its sequence. */
struct chance {
    unsigned short state[3];
};

static double fraction(struct chance *chance)
{
    return erand48(chance->state);
}

static size_t below(struct chance *chance, size_t bound)
{
    return (size_t)(fraction(chance) * (double)bound);
}

static void attempt(struct search *search, struct candidate candidate)
{
    struct trial trial = {.candidate = candidate};

    for (size_t i = 0; i < search->count; i++)
        if (memcmp(&search->trials[i].candidate, &candidate, sizeof candidate) == 0)
            return;
    if (!search->measure(search->arg, &trial))
        return;
    search->trials = xrealloc(search->trials, search->count + 1, sizeof *search->trials);
    search->trials[search->count++] = trial;
}

static double within_reach(const struct search *search, double allowed)
{
    double least = 1;

    for (size_t i = 0; i < search->count; i++)
        least = fmin(least, search->trials[i].late);
    return fmax(allowed, least);
}

/* The latest among equals, so that the search can drift over changes that make no difference by themselves.
 */
static struct trial cheapest(const struct search *search, double allowed)
{
    struct trial best = {.cost = INT64_MAX};

    allowed = within_reach(search, allowed);
    for (size_t i = 0; i < search->count; i++)
        if (search->trials[i].late <= allowed && search->trials[i].cost <= best.cost)
            best = search->trials[i];
    return best;
}

static void sweep(struct search *search)
{
    for (size_t knob = 0; knob < search->knobs->count; knob++) {
        struct candidate candidate = {0};

        while (search->knobs->items[knob].swept &&
               candidate.choices[knob] < search->knobs->items[knob].count) {
            candidate.choices[knob]++;
            attempt(search, candidate);
        }
    }
}

static uint8_t any_value(const struct knob *knob, struct chance *chance)
{
    return (uint8_t)(1 + below(chance, knob->count));
}

static struct candidate scattered(const struct knobs *knobs, struct chance *chance)
{
    struct candidate candidate = {0};

    for (size_t i = 0; i < knobs->count; i++)
        if (below(chance, 5) < 2)
            candidate.choices[i] = any_value(&knobs->items[i], chance);
    return candidate;
}

static uint8_t varied_choice(const struct knob *knob, uint8_t choice, struct chance *chance)
{
    static const int STEPS[] = {-2, -1, -1, 1, 1, 2};
    double draw = fraction(chance);

    if (choice == 0 || draw < 0.25)
        return any_value(knob, chance);
    if (draw < 0.4)
        return 0;

    int next = choice + STEPS[below(chance, COUNT_OF(STEPS))];

    return (uint8_t)MAX(1, MIN(next, (int)knob->count));
}

/* Often several knobs at once: a saving in one usually needs a reserve in another. */
static struct candidate varied(const struct knobs *knobs, struct candidate candidate, struct chance *chance)
{
    do {
        size_t i = below(chance, knobs->count);

        candidate.choices[i] = varied_choice(&knobs->items[i], candidate.choices[i], chance);
    } while (below(chance, 5) < 3);
    return candidate;
}

/* A cheap near miss is often one setting away from the goal, and chance seldom finds which. */
static void try_neighbours(struct search *search, struct candidate centre)
{
    for (size_t knob = 0; knob < search->knobs->count; knob++) {
        size_t count = search->knobs->items[knob].count;
        struct candidate neighbour = centre;

        for (size_t choice = 1; choice <= count; choice += 1 + count / NEIGHBOURS_PER_KNOB) {
            neighbour.choices[knob] = (uint8_t)choice;
            attempt(search, neighbour);
        }
    }
}

static void evolve(struct search *search, double allowed, size_t until, struct chance *chance)
{
    for (size_t draw = 0; search->count < until && draw < DRAWS_PER_TRIAL * until; draw++) {
        double aim = below(chance, 2) ? allowed : allowed * pow(AIM_SPREAD, 2 * fraction(chance) - 1);

        attempt(search, varied(search->knobs, cheapest(search, aim).candidate, chance));
    }
}

void search_explore(struct search *search, double allowed, size_t budget)
{
    const struct knobs *knobs = search->knobs;
    struct chance chance = {{1, 2, 3}};

    attempt(search, (struct candidate){0});
    if (knobs->count == 0)
        return;
    sweep(search);
    for (size_t draw = 0; draw < budget / 4; draw++)
        attempt(search, scattered(knobs, &chance));
    evolve(search, allowed, budget * 2 / 3, &chance);
    try_neighbours(search, cheapest(search, 2 * allowed).candidate);
    evolve(search, allowed, budget, &chance);
}

static bool is_simpler(const struct trial *a, const struct trial *b)
{
    size_t a_changes = candidate_changes(&a->candidate), b_changes = candidate_changes(&b->candidate);

    if (a_changes != b_changes)
        return a_changes < b_changes;
    return a->cost != b->cost ? a->cost < b->cost : a->late < b->late;
}

static struct trial simplest(const struct search *search, double allowed)
{
    struct trial best = cheapest(search, allowed);
    double affordable = (double)best.cost * COST_OF_SIMPLICITY;

    allowed = within_reach(search, allowed);
    for (const struct trial *trial = search->trials; trial < search->trials + search->count; trial++)
        if (trial->late <= allowed && (double)trial->cost <= affordable && is_simpler(trial, &best))
            best = *trial;
    return best;
}

struct trial search_choose(struct search *search, double allowed)
{
    for (;;) {
        struct trial best = simplest(search, allowed);
        size_t before = search->count;

        for (size_t knob = 0; knob < search->knobs->count; knob++) {
            struct candidate fewer = best.candidate;

            fewer.choices[knob] = 0;
            attempt(search, fewer);
        }
        if (search->count == before)
            return best;
    }
}
