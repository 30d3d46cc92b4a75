#include "settings/findings.h"

#include <ctype.h>

enum { LONGEST_NAME = 63, FAR = 99 };

void findings_report(const struct findings *findings, enum finding finding, const char *key,
                     const char *format, ...)
{
    if (!findings)
        return;
    char *message = make_printable(FORMATTED(format));
    findings->report(findings->arg, finding, key, message);
    free(message);
}

/* A name's letters and digits in lower case, so that scaleDownDelay and scale_down_delay are alike. */
struct letters {
    char text[LONGEST_NAME];
    int length;
};

static struct letters letters_of(const char *text, size_t length)
{
    struct letters letters = {0};
    for (size_t i = 0; i < length && letters.length < LONGEST_NAME; i++)
        if (isalnum((unsigned char)text[i]))
            letters.text[letters.length++] = (char)tolower((unsigned char)text[i]);
    return letters;
}

static const char *without_prefix(const char *key)
{
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : key;
}

static struct letters name_of(const char *key)
{
    return letters_of(without_prefix(key), strlen(without_prefix(key)));
}

static struct letters prefix_of(const char *key)
{
    return letters_of(key, (size_t)(without_prefix(key) - key));
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static int edit_distance(struct letters a, struct letters b)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= a.length; i++) {
        for (int j = 0; j <= b.length; j++) {
            int best = i + j;
            if (i && j)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] + (a.text[i - 1] != b.text[j - 1]));
            if (i > 1 && j > 1 && a.text[i - 1] == b.text[j - 2] && a.text[i - 2] == b.text[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.length][b.length];
}

/* FAR, unless `name` could be a slip for the name in `known`. */
static int slip_distance(struct letters name, const char *known)
{
    if (!known)
        return FAR;
    struct letters wanted = name_of(known);
    int allowed = wanted.length < 8 ? 1 : 2;
    int distance = abs(name.length - wanted.length) > allowed ? FAR : edit_distance(name, wanted);
    return distance <= allowed ? distance : FAR;
}

static int row_distance(int row, enum setting_place place, struct letters name)
{
    /* On a Service, only its own keys are meant, perhaps without their first word. */
    if (place == ON_SERVICE && row < SETTING_COUNT)
        return FAR;
    int nearest = place == ON_SERVICE ? slip_distance(name, setting_name(row) + strlen("service-")) : FAR;
    for (enum setting_place other = 0; other < PLACE_COUNT; other++) {
        int distance = slip_distance(name, setting_table[row].keys[other].name);
        nearest = MIN(nearest, distance);
    }
    return nearest;
}

/* Annotations are shared with other tools, and a bare word such as "target" may well be theirs. */
static bool seems_ours(enum setting_place place, const char *key)
{
    if (place == IN_CONFIG_AUTOSCALER || place == IN_CONFIG_DEPLOYMENT)
        return key[0] != '_';
    if (!strchr(key, '/'))
        return name_of(key).length >= 8;
    return edit_distance(prefix_of(key), prefix_of(AUTOSCALING_PREFIX)) <= 3 ||
           edit_distance(prefix_of(key), prefix_of(SERVING_PREFIX)) <= 3;
}

void findings_unknown_key(const struct findings *findings, enum setting_place place, const char *key)
{
    static const char *const prepositions[] = {"in", "in", "on", "on"};
    _Static_assert(COUNT_OF(prepositions) == PLACE_COUNT, "each place has a preposition");
    if (!findings || !seems_ours(place, key))
        return;
    int meant = 0, nearest = FAR;
    for (int row = 0; row < ROW_COUNT; row++) {
        int distance = row_distance(row, place, name_of(key));
        if (distance < nearest) {
            nearest = distance;
            meant = row;
        }
    }

    const struct setting_key *keys = setting_table[meant].keys;
    const char *in = prepositions[place], *here = setting_place_name(place);
    enum setting_place home = setting_home(meant);
    /* A Service's keys work on its revision template too. */
    const char *spelling = keys[place == ON_REVISION && home == ON_SERVICE ? home : place].name;
    if (nearest == FAR) {
        if (place == IN_CONFIG_AUTOSCALER || (place == ON_REVISION && has_prefix(key, AUTOSCALING_PREFIX)))
            findings_report(findings, FINDING_WARNING, key,
                            "%.200s is not a known key %s %s, and has no effect", key, in, here);
    } else if (spelling) {
        findings_report(findings, FINDING_WARNING, key, "%.200s has no effect %s %s; did you mean %s?", key,
                        in, here, spelling);
    } else {
        findings_report(findings, nearest ? FINDING_WARNING : FINDING_ERROR, key,
                        "%.200s has no effect %s %s; set %s %s %s", key, in, here, keys[home].name,
                        prepositions[home], setting_place_name(home));
    }
}
