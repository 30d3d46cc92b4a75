#include "tune/tune.h"

#include <math.h>

#include "sim/replay.h"
#include "tune/drawn_requests.h"

/* The search makes as many trials as fit in a few seconds, within these bounds. Work is counted in requests
 * and not on the clock, so that every machine finds the same settings. */
enum { FEWEST_TRIALS = 300, MOST_TRIALS = 1200, SEARCH_WORK = 25000000, WORK_OF_A_SECOND = 10 };

/* Each allows this many times the goal's share of late requests. */
static const struct {
    const char *name;
    double lateness;
} TRADE_OFFS[] = {{"cheapest", 4}, {"cheaper", 2}, {"chosen", 1}, {"safer", 0.5}, {"safest", 0.1}};

enum { CHOSEN = 2 };

_Static_assert(2 + COUNT_OF(TRADE_OFFS) <= MOST_PROPOSALS,
               "each trade-off has a place beside the present and the wait goal");

struct tuner {
    struct tuning *tuning;
    const struct tune_options *options;
    const struct trace *trace;
    struct trace first_part; /* borrows from the trace */
    struct knobs knobs;
    struct search search;
    size_t budget;
};

double allowed_share(struct wait_goal goal)
{
    /* One late request in ten meets 90%, although 1 - 0.9 is a hair less than 0.1. */
    return 1 - goal.share + 1e-12;
}

/* Two thirds by requests and not by time, so that neither part is idle. */
static bool split(struct tuner *tuner, struct err *err)
{
    const struct trace *trace = tuner->trace;
    size_t requests = trace->request_count * 2 / 3;
    size_t seconds = requests > 0 ? (size_t)trace->requests[requests].arrival : 0;

    while (requests > 0 && trace->requests[requests - 1].arrival >= (double)seconds)
        requests--;
    if (requests == 0)
        return err_set(err, "the trace is too short to choose settings on one part and test them on another");
    tuner->tuning->parts[FIRST_PART] = (struct part_size){seconds, requests};
    tuner->tuning->parts[REST] = (struct part_size){trace->count - seconds, trace->request_count - requests};
    tuner->first_part = *trace;
    tuner->first_part.count = seconds;
    tuner->first_part.request_count = requests;
    return true;
}

/* The pods that the busiest second of the first part fills. */
static double pods_at_peak(const struct tuner *tuner)
{
    int32_t slots = tuner->tuning->container_concurrency;
    double peak = 0;

    for (size_t second = 0; second < tuner->first_part.count; second++)
        peak = fmax(peak, tuner->first_part.seconds[second].concurrency);
    return slots > 0 ? fmax(1, ceil(peak / slots)) : 1;
}

/* The rest is played after the first part, so it starts with the pods and the history that this leaves. */
static bool play_changes(struct replay *replay, const struct tuner *tuner, const struct assignments *changes,
                         enum trace_part part)
{
    struct replay_options options = {.count_from = part == REST ? tuner->first_part.count : 0};
    struct scenario scenario;
    struct err err;
    bool ok = scenario_build(&scenario, tuner->options->source, changes, &err);

    if (ok)
        *replay = replay_run(part == REST ? tuner->trace : &tuner->first_part, &scenario, options);
    scenario_free(&scenario);
    return ok;
}

static bool play(struct replay *replay, const struct tuner *tuner, const struct candidate *candidate,
                 enum trace_part part)
{
    struct assignments changes = candidate_assignments(candidate, &tuner->knobs);
    bool ok = play_changes(replay, tuner, &changes, part);

    assignments_free(&changes);
    return ok;
}

static bool measure(void *arg, struct trial *trial)
{
    const struct tuner *tuner = arg;
    const struct tune_options *options = tuner->options;
    struct replay replay;

    if (!play(&replay, tuner, &trial->candidate, FIRST_PART))
        return false;
    trial->cost = replay.pod_seconds;
    trial->late = waits_share_over(replay.waits, tuner->first_part.request_count, options->goal.within);
    replay_free(&replay);
    if (options->progress)
        options->progress(options->arg, fmin(1, (double)tuner->search.count / (double)tuner->budget));
    return true;
}

static struct outcome outcome_of(const struct tuner *tuner, const struct assignments *changes,
                                 enum trace_part part)
{
    const struct tuning *tuning = tuner->tuning;
    size_t skipped = part == REST ? tuning->parts[FIRST_PART].requests : 0;
    size_t count = tuning->parts[part].requests;
    struct outcome outcome = {0};
    struct replay replay;

    if (play_changes(&replay, tuner, changes, part)) {
        outcome.pod_seconds = replay.pod_seconds;
        outcome.starts = replay.starts;
        outcome.late = waits_share_over(replay.waits + skipped, count, tuning->goal.within);
        outcome.waits = waits_summarize(replay.waits + skipped, count);
        outcome.meets_goal = outcome.late <= allowed_share(tuning->goal);
        replay_free(&replay);
    }
    return outcome;
}

/* Takes over the changes. */
static struct proposal *propose_changes(struct tuner *tuner, const char *name, struct assignments changes)
{
    struct proposal *proposal = &tuner->tuning->proposals[tuner->tuning->count++];

    proposal->name = name;
    proposal->changes = changes;
    for (enum trace_part part = 0; part < PART_COUNT; part++)
        proposal->outcomes[part] = outcome_of(tuner, &proposal->changes, part);
    return proposal;
}

static struct proposal *propose(struct tuner *tuner, const char *name, const struct candidate *candidate)
{
    return propose_changes(tuner, name, candidate_assignments(candidate, &tuner->knobs));
}

/* It is offered and never chosen: it learns as it goes, so the first part is no fair measure of it. */
static void offer_wait_goal(struct tuner *tuner)
{
    struct assignments changes = {0};

    assignments_addf(&changes, AUTOSCALING_PREFIX "wait-goal=%s", wait_goal_format(tuner->tuning->goal).text);
    propose_changes(tuner, "wait-goal", changes);
}

static void explain_miss(struct tuner *tuner, const struct candidate *closest)
{
    struct tuning *tuning = tuner->tuning;
    struct replay replay;

    if (!play(&replay, tuner, closest, FIRST_PART))
        return;
    if (replay.ceiling)
        buf_printf(&tuning->obstacle,
                   "Requests wait while %s denies them pods. The revision gets at most %jd, and its busiest "
                   "second would fill %.0f.",
                   replay.ceiling, (intmax_t)replay.most_pods, pods_at_peak(tuner));
    else
        buf_printf(
            &tuning->obstacle,
            "Requests wait for pods that take %s to start, and the settings that tune may change do not "
            "keep enough of them ready.",
            format_duration(tuning->start_time).text);
    replay_free(&replay);
}

/* A trade-off gets a row only if it is clearly cheaper or safer than its neighbour nearer to the chosen one.
 * */
static bool is_trade_off(const struct trial picks[], size_t i)
{
    if (i < CHOSEN)
        return picks[i].cost < picks[i + 1].cost && picks[i].late > picks[i + 1].late;
    if (i + 1 < COUNT_OF(TRADE_OFFS) && picks[i + 1].cost <= picks[i].cost &&
        picks[i + 1].late < picks[i].late)
        return false;
    return picks[i].late < picks[i - 1].late;
}

static void choose(struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    double allowed = allowed_share(tuning->goal);
    struct trial picks[COUNT_OF(TRADE_OFFS)] = {0};

    search_explore(&tuner->search, allowed, tuner->budget);
    /* Each choice makes trials that can improve on another, so go on until none does. */
    for (size_t trials = 0; trials != tuner->search.count;) {
        trials = tuner->search.count;
        for (size_t i = 0; i < COUNT_OF(TRADE_OFFS); i++)
            picks[i] = search_choose(&tuner->search, allowed * TRADE_OFFS[i].lateness);
    }
    propose(tuner, "present", &(struct candidate){0});
    for (size_t i = 0; i < COUNT_OF(TRADE_OFFS); i++) {
        if (i == CHOSEN)
            tuning->chosen = propose(tuner, picks[i].late <= allowed ? TRADE_OFFS[i].name : "closest",
                                     &picks[i].candidate);
        else if (is_trade_off(picks, i))
            propose(tuner, TRADE_OFFS[i].name, &picks[i].candidate);
    }
    if (picks[CHOSEN].late > allowed)
        explain_miss(tuner, &picks[CHOSEN].candidate);
}

static void add_notes(struct tuning *tuning, const struct trace *trace, bool drawn)
{
    if (drawn)
        buf_printf(
            &tuning->notes,
            "Samples cannot show waits, so tune drew %zu requests of %s each, at random, at the sampled "
            "rates. Real traffic is often burstier.\n",
            trace->request_count, format_wait(llround(trace->requests[0].duration * SECOND)).text);
    if (tuning->container_concurrency == 0)
        buf_puts(
            &tuning->notes,
            "Without a containerConcurrency, requests wait only for a first pod, so tune changed only when "
            "the last pod leaves. To tune the rest, give --set containerConcurrency=N.\n");
    if ((double)tuning->parts[REST].requests * allowed_share(tuning->goal) < 1)
        buf_printf(
            &tuning->notes,
            "The rest has only %zu requests, so a single late one misses the goal. Use a longer trace.\n",
            tuning->parts[REST].requests);
}

static bool tune_from(struct tuner *tuner, const struct scenario *present, struct err *err)
{
    struct tuning *tuning = tuner->tuning;

    tuning->container_concurrency = present->container_concurrency;
    if (!split(tuner, err))
        return false;

    struct part_size first = tuning->parts[FIRST_PART];
    size_t affordable = SEARCH_WORK / (first.requests + WORK_OF_A_SECOND * first.seconds);
    /* A second's mean hides the peaks within it. */
    double most_pods = tuning->container_concurrency > 0 ? 2 * pods_at_peak(tuner) + 2 : 1;

    tuner->budget = MAX(FEWEST_TRIALS, MIN(affordable, MOST_TRIALS));
    tuner->knobs = knobs_for(&(struct knob_limits){
        .present = present,
        .most_pods = (int32_t)fmin(most_pods, INT32_MAX),
        .span = (msec)first.seconds * SECOND,
        .stock = tuner->options->source->stock,
        .kept = tuner->options->kept,
    });
    choose(tuner);
    if (!tuner->options->source->stock && !tuner->options->kept[SET_WAIT_GOAL] &&
        tuning->container_concurrency > 0)
        offer_wait_goal(tuner);
    return true;
}

bool tune(struct tuning *tuning, struct trace *trace, const struct tune_options *options, struct err *err)
{
    struct tuner tuner = {.tuning = tuning, .options = options, .trace = trace};
    struct scenario present;
    bool drawn = trace->request_count == 0;

    *tuning = (struct tuning){.goal = options->goal,
                              .start_time = options->source->start_time,
                              .stop_time = options->source->stop_time};
    tuner.search = (struct search){.knobs = &tuner.knobs, .measure = measure, .arg = &tuner};

    bool ok = scenario_build(&present, options->source, &(struct assignments){0}, err) &&
              (!drawn || draw_requests(trace, err)) && tune_from(&tuner, &present, err);

    if (ok)
        add_notes(tuning, trace, drawn);
    tuning->trials = tuner.search.trials;
    tuning->trial_count = tuner.search.count;
    knobs_free(&tuner.knobs);
    scenario_free(&present);
    return ok;
}

void tuning_free(struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->count; i++)
        assignments_free(&tuning->proposals[i].changes);
    free(tuning->trials);
    buf_free(&tuning->obstacle);
    buf_free(&tuning->notes);
}
