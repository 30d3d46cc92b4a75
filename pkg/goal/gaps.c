#include "goal/gaps.h"

#include <math.h>
#include <string.h>

/* Gaps fade over a day, or over this many of them if that is longer. */
#define MEMORY 86400.0
#define FEWEST_REMEMBERED 32.0
/* A cluster is as wide as part of the way to its nearest few gaps: narrow only where several agree. Wider
 * ones miss fewer calls, and wake sooner; tuned. */
#define NEIGHBOURS 2.5
#define REACH 0.5
#define NARROWEST 0.15
/* Part of an imagined gap of no particular length, a minute or far more, stands for what has not been seen.
 */
#define IMAGINED_COUNT 0.2
#define IMAGINED_SCALE 60.0
#define STEPS_PER_WIDTH 4

/* Lengths are close by their ratio. */
static void merge_closest(struct gaps *gaps)
{
    struct gap_cluster *all = gaps->clusters;
    int closest = 0;

    for (int i = 1; i + 1 < gaps->count; i++)
        if (all[i + 1].length / all[i].length < all[closest + 1].length / all[closest].length)
            closest = i;

    struct gap_cluster *low = &all[closest], *high = low + 1;

    if (gaps->count <= GAP_CLUSTERS && low->length < high->length)
        return;

    float share = high->count / (low->count + high->count), apart = high->length - low->length;

    low->length += share * apart;
    low->count += high->count;
    low->variance += share * (high->variance - low->variance) + share * (1 - share) * apart * apart;
    gaps->count--;
    memmove(high, high + 1, (size_t)(gaps->count - closest - 1) * sizeof *high);
}

static float width_of(const struct gaps *gaps, int index)
{
    const struct gap_cluster *all = gaps->clusters, *own = &all[index];
    double count = own->count, distance = 0;

    for (int low = index - 1, high = index + 1; count < NEIGHBOURS && distance < own->length;) {
        double below = low >= 0 ? own->length - all[low].length : INFINITY;
        double above = high < gaps->count ? all[high].length - own->length : INFINITY;

        distance = fmin(own->length, fmin(below, above));
        if (distance < own->length)
            count += all[below < above ? low-- : high++].count;
    }
    return (float)sqrt(NARROWEST * NARROWEST + own->variance + REACH * REACH * distance * distance);
}

void gaps_add_cluster(struct gaps *gaps, struct gap_cluster cluster)
{
    int place = gaps->count++;

    for (; place > 0 && gaps->clusters[place - 1].length > cluster.length; place--)
        gaps->clusters[place] = gaps->clusters[place - 1];
    gaps->clusters[place] = cluster;
    if (gaps->count > 1)
        merge_closest(gaps);
    for (int i = 0; i < gaps->count; i++)
        gaps->clusters[i].width = width_of(gaps, i);
}

void gaps_observe(struct gaps *gaps, double length)
{
    float kept = (float)(1 - fmin(length / MEMORY, 1 / FEWEST_REMEMBERED));
    int count = 0;

    for (int i = 0; i < gaps->count; i++) {
        gaps->clusters[count] = gaps->clusters[i];
        gaps->clusters[count].count *= kept;
        count += gaps->clusters[count].count >= FAINTEST_GAP;
    }
    gaps->count = count;
    gaps_add_cluster(gaps, (struct gap_cluster){.length = (float)fmin(length, 2 * LONGEST_GAP), .count = 1});
}

/* Each cluster is a Student's t distribution with two degrees of freedom, for its long tails and closed form.
 */
double gaps_hazard(const struct gaps *gaps, double idle)
{
    double longer = IMAGINED_COUNT / sqrt(1 + idle / IMAGINED_SCALE),
           ending = longer / 2 / (idle + IMAGINED_SCALE);

    for (const struct gap_cluster *cluster = gaps->clusters; cluster < gaps->clusters + gaps->count;
         cluster++) {
        double widths = (idle - cluster->length) / cluster->width, nearness = 1 / sqrt(2 + widths * widths);

        ending += cluster->count * nearness * nearness * nearness / cluster->width;
        longer += cluster->count * (1 - widths * nearness) / 2;
    }
    return ending / longer;
}

/* Far from every cluster the hazard changes slowly. */
static double safe_step(const struct gaps *gaps, double idle)
{
    double nearest = INFINITY;

    for (int i = 0; i < gaps->count; i++)
        nearest = fmin(nearest, fmax(fabs(idle - gaps->clusters[i].length), gaps->clusters[i].width));
    return fmax(1, floor(nearest / STEPS_PER_WIDTH));
}

struct lull gaps_lull(const struct gaps *gaps, double idle, double cold_start)
{
    struct lull lull = {idle, 1, 0};

    while (lull.ends <= LONGEST_GAP) {
        double hazard = gaps_hazard(gaps, lull.ends);

        if (hazard * cold_start > 1)
            return lull;

        double step = safe_step(gaps, lull.ends);

        lull.saving += lull.lasts * step * (1 - hazard * cold_start);
        lull.lasts *= exp(-hazard * step);
        lull.ends += step;
    }
    return (struct lull){INFINITY, 0, INFINITY};
}

double gaps_spread(const struct gaps *gaps, double least)
{
    for (int i = 0; i < gaps->count; i++)
        if (gaps->clusters[i].length > least)
            return gaps->clusters[gaps->count - 1].length / gaps->clusters[i].length;
    return 1;
}
