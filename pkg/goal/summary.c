#include "goal/summary.h"

#include "base/json.h"

/* Release 0.2.0 wrote no format. */
#define FORMAT 2
#define LARGEST_NUMBER 1e12
/* What is read counts for no more than this much experience, so that a revision that differs soon shows it.
 */
#define TIMED_PODS 2.0
#define REQUESTS 30.0
#define SECONDS 600.0
#define RISK_REQUESTS 2000.0

/* Each margin is a letter for its share of late requests: 'a' for all, each next one for half as many. */
#define FIRST_LETTER 'a'
#define LAST_LETTER 'z'
#define NONE_LATE '.'

/* Appends ,"key":[a,b,...], or nothing if there are no numbers. Large ones are times, and keep every digit.
 */
static void put_numbers(struct buf *out, const char *key, const double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        if (i == 0)
            buf_printf(out, ",\"%s\":", key);
        buf_puts(out, i == 0 ? "[" : ",");
        buf_printf(out, numbers[i] < 100 ? "%.3g" : "%.0f", fmin(numbers[i], LARGEST_NUMBER));
    }
    buf_puts(out, count > 0 ? "]" : "");
}

static void put_pair(struct buf *out, const char *key, bool known, double a, double b)
{
    put_numbers(out, key, (double[]){a, b}, known ? 2 : 0);
}

static void put_risk(struct buf *out, const struct lateness *all)
{
    char letters[MARGINS + 1] = "";

    for (int margin = 0; margin < MARGINS; margin++) {
        double halvings = fmax(0, round(log2((double)all->exposure / all->late[margin])));
        bool shows = all->late[margin] > 0 && halvings <= LAST_LETTER - FIRST_LETTER;

        letters[margin] = (char)(shows ? FIRST_LETTER + (int)halvings : NONE_LATE);
    }
    buf_printf(out, ",\"risk\":\"%s\",\"riskRequests\":%.0f", letters, fmin(all->exposure, RISK_REQUESTS));
}

static void put_pauses(struct buf *out, const struct pauses *pauses)
{
    double numbers[3 * GAP_CLUSTERS], *at = numbers;

    for (const struct gap_cluster *gap = pauses->gaps.clusters;
         gap < pauses->gaps.clusters + pauses->gaps.count; gap++) {
        *at++ = gap->length;
        *at++ = gap->count;
        *at++ = round(sqrt((double)gap->variance));
    }
    put_numbers(out, "gaps", numbers, (int)(at - numbers));
    numbers[0] = pauses->opening_requests;
    for (int i = 0; i < pauses->openings; i++)
        numbers[i + 1] = round(pauses->opening_slots[i] * 10.0) / 10;
    put_numbers(out, "openings", numbers, pauses->openings > 0 ? pauses->openings + 1 : 0);
}

static void put_bursts(struct buf *out, const struct periods *periods)
{
    double numbers[5 * BURSTS], *at = numbers;

    for (const struct burst *burst = periods->bursts; burst < periods->bursts + BURSTS; burst++)
        if (burst->slots > 0) {
            memcpy(at,
                   (double[]){burst->at, burst->slots, burst->period, burst->jitter, fmin(burst->hits, 9)},
                   5 * sizeof *at);
            at += 5;
        }
    put_numbers(out, "bursts", numbers, (int)(at - numbers));
}

void goal_save(const void *state, struct buf *out)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;
    const struct timing *timing = &model->timing;
    const struct serving *serving = &model->serving;
    const struct allowance *allowance = &model->allowance;
    double wall = model->latest.wall;

    buf_printf(out, "{\"format\":%d,\"debt\":%.2f,\"burstiness\":%.3g", FORMAT, allowance->debt,
               fmin(rate_burstiness(&model->forecast.rate), LARGEST_NUMBER));
    put_pair(out, "start", timing->starts > 0, timing->start, timing->start_deviation);
    put_numbers(out, "stop", &timing->stop, timing->stops > 0);
    put_pair(out, "request", serving->pace.usual.finished >= 1, pace_usual(&serving->pace),
             fmin(serving->pace.usual.finished, REQUESTS));
    put_pair(out, "podLimit", serving->capacity.tried,
             serving->capacity.trial.pods > 0 ? serving->capacity.trial.former_limit
                                              : serving->capacity.limit,
             serving->capacity.settled);
    put_numbers(out, "podSlots", &serving->own_queue.slots, serving->own_queue.slots > 0);
    put_pair(out, "usual", allowance->seconds > 0, allowance->requests / allowance->seconds,
             allowance->pod_seconds / allowance->seconds);
    put_risk(out, &model->risk.all);
    put_pauses(out, &model->pauses);
    put_bursts(out, &model->periods);
    put_pair(out, "asleep", model->pauses.has_had_request && goal->choice.pods == 0 && model->age > 0,
             fmax(0, wall - model->pauses.idle),
             goal->choice.wakes ? fmax(1, wall + in_seconds(goal->choice.wake_at - model->observed)) : 0);
    buf_puts(out, "}");
}

struct reader {
    const cJSON *json;
    bool valid;
};

static double read_number(struct reader *reader, const cJSON *json, double least, double most)
{
    bool valid = cJSON_IsNumber(json) && json->valuedouble >= least && json->valuedouble <= most;

    reader->valid &= valid;
    return valid ? json->valuedouble : least;
}

/* Reads up to `most` groups of `size` numbers, and returns how many there are. The key may be absent. */
static int read_groups(struct reader *reader, const char *key, double *numbers, int size, int most)
{
    const cJSON *array = JSON_AT(reader->json, key), *number;
    int count = cJSON_GetArraySize(array);

    reader->valid &= !array || (cJSON_IsArray(array) && count % size == 0 && count <= size * most);
    if (!reader->valid)
        return 0;
    cJSON_ArrayForEach (number, array)
        *numbers++ = read_number(reader, number, 0, LARGEST_NUMBER);
    return reader->valid ? count / size : 0;
}

/* Release 0.2.0 took failed requests for short ones. Its figure is only a guess until requests have finished.
 */
static void read_pods(struct reader *reader, struct goal_model *model, bool trusted, bool own)
{
    struct timing *timing = &model->timing;
    struct serving *serving = &model->serving;
    double pair[2] = {0};

    if (read_groups(reader, "start", pair, 2, 1))
        *timing = (struct timing){.start = pair[0], .start_deviation = pair[1], .starts = TIMED_PODS};
    if (read_groups(reader, "stop", &timing->stop, 1, 1))
        timing->stops = TIMED_PODS;
    reader->valid &= timing->start + timing->start_deviation + timing->stop <= LONGEST_GAP;
    if (read_groups(reader, "request", pair, 2, 1)) {
        serving->pace.usual.finished = trusted ? fmin(pair[1], REQUESTS) : 1;
        pace_accept(&serving->pace, pair[0]);
    }
    read_groups(reader, "podSlots", &serving->own_queue.slots, 1, 1);
    /* Another revision may have more workers, so its limit is put to the test again. */
    if (read_groups(reader, "podLimit", pair, 2, 1))
        serving->capacity = (struct capacity){.limit = pair[0],
                                              .found = pair[0],
                                              .settled = own && pair[1] > 0,
                                              .tried = true,
                                              .calm_length = pace_usual(&serving->pace)};
}

static void read_risk(struct reader *reader, struct lateness *all)
{
    const char *letters = json_text(JSON_AT(reader->json, "risk"));

    all->exposure = (float)read_number(reader, JSON_AT(reader->json, "riskRequests"), 0, RISK_REQUESTS);
    reader->valid &= strlen(letters) == MARGINS;
    for (int margin = 0; margin < MARGINS && reader->valid; margin++) {
        if (letters[margin] >= FIRST_LETTER && letters[margin] <= LAST_LETTER)
            all->late[margin] = (float)(all->exposure * pow(0.5, letters[margin] - FIRST_LETTER));
        else
            reader->valid = letters[margin] == NONE_LATE;
    }
}

/* Release 0.2.0 charged outages and caps to the debt and the bursts, so those start afresh. */
static void read_load(struct reader *reader, struct goal_model *model, bool trusted)
{
    double usual[2], debt = read_number(reader, JSON_AT(reader->json, "debt"), LEAST_DEBT, MOST_DEBT);

    if (read_groups(reader, "usual", usual, 2, 1))
        model->allowance = (struct allowance){
            .seconds = SECONDS, .requests = usual[0] * SECONDS, .pod_seconds = usual[1] * SECONDS};
    rate_assume_burstiness(&model->forecast.rate,
                           read_number(reader, JSON_AT(reader->json, "burstiness"), 1, LARGEST_NUMBER));
    if (trusted) {
        model->allowance.debt = debt;
        read_risk(reader, &model->risk.all);
    }
}

static void read_pauses(struct reader *reader, struct pauses *pauses, bool trusted)
{
    double numbers[3 * GAP_CLUSTERS];
    int count = read_groups(reader, "gaps", numbers, 3, GAP_CLUSTERS);

    for (const double *gap = numbers; count-- > 0; gap += 3) {
        reader->valid &= gap[0] >= 1 && gap[1] > 0 && fmax(gap[0], fmax(gap[1], gap[2])) <= 2 * LONGEST_GAP;
        if (reader->valid)
            gaps_add_cluster(&pauses->gaps,
                             (struct gap_cluster){(float)gap[0], (float)gap[1], (float)(gap[2] * gap[2]), 0});
    }
    count = read_groups(reader, trusted ? "openings" : "opening", numbers, 1, OPENINGS + 1);
    for (int i = 1; i < count; i++) {
        pauses->opening_requests = numbers[0];
        pauses->opening_slots[pauses->openings++] = (float)numbers[i];
    }
}

static void read_bursts(struct reader *reader, struct periods *periods, double wall)
{
    double numbers[5 * BURSTS];
    int count = read_groups(reader, "bursts", numbers, 5, BURSTS);

    for (const double *at = numbers; count-- > 0; at += 5) {
        reader->valid &=
            at[2] == 0 || (at[2] >= SHORTEST_PERIOD / 2 && at[2] <= 2 * LONGEST_PERIOD && at[3] <= at[2]);
        /* One that is dated after the next period would never be missed. */
        if (at[0] <= wall + at[2] + SHORTEST_PERIOD)
            periods->bursts[(at - numbers) / 5] =
                (struct burst){at[0], at[1], at[2], at[3], .hits = (int)fmin(at[4], 9)};
    }
}

/* A revision that was awake may have had a request just now. One that slept goes on counting its pause. */
static void read_sleep(struct reader *reader, struct goal_state *goal, struct instant now, bool own)
{
    struct goal_model *model = &goal->model;
    double times[2], wall = in_seconds(now.wall);
    bool asleep = read_groups(reader, "asleep", times, 2, 1);

    model->pauses.has_had_request = own;
    if (!own || !asleep)
        return;
    model->pauses.idle = fmax(0, wall - times[0]);
    model->latest.wall = wall;
    model->observed = now.mono;
    model->age = 1;
    goal->choice.wakes = times[1] > 0;
    goal->choice.wake_at = now.mono + (msec)(fmin(times[1] - wall, LONGEST_GAP) * SECOND);
}

bool goal_load(void *state, const char *text, struct instant now, bool own)
{
    struct err err;
    size_t length = strlen(text);
    cJSON *json = length <= LONGEST_GOAL_SUMMARY ? json_parse(text, length, &err) : NULL;
    struct reader reader = {json, cJSON_IsObject(json)};
    bool trusted =
        JSON_AT(json, "format") && read_number(&reader, JSON_AT(json, "format"), FORMAT, FORMAT) > 0;
    struct goal_state read = {0};

    read_pods(&reader, &read.model, trusted, own);
    read_load(&reader, &read.model, trusted);
    read_pauses(&reader, &read.model.pauses, trusted);
    read_bursts(&reader, &read.model.periods, in_seconds(now.wall));
    read_sleep(&reader, &read, now, own);
    cJSON_Delete(json);
    if (reader.valid)
        *(struct goal_state *)state = read;
    return reader.valid;
}
