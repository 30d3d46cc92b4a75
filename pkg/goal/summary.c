#include "goal/summary.h"

#include <math.h>

#include "base/json.h"

#define LARGEST_NUMBER 1e12
/* What is read counts for no more than this much experience, so that a revision that differs soon shows it.
 */
#define START_SAMPLES 2.0
#define REQUESTS 30.0
#define FULL_POD_SECONDS 30.0
#define SECONDS 600.0
#define OPENINGS 3.0
#define SURGE_REQUESTS 2000.0

/* Each surge bin is a letter for its share of the requests: 'a' for all, each next one for half as many. */
#define FIRST_LETTER 'a'
#define LAST_LETTER 'z'
#define EMPTY_BIN '.'

/* Appends "key":[a,b], or nothing where nothing is known. */
static void put_pair(struct buf *out, const char *key, bool known, double a, double b)
{
    if (known)
        buf_printf(out, ",\"%s\":[%.3g,%.3g]", key, fmin(a, LARGEST_NUMBER), fmin(b, LARGEST_NUMBER));
}

static void put_surges(struct buf *out, const struct surge_histogram *surges)
{
    char letters[SURGE_BINS + 1] = "";

    for (int bin = 0; bin < SURGE_BINS; bin++) {
        double halvings = fmax(0, round(log2((double)surges->exposure / surges->requests[bin])));
        bool shows = surges->requests[bin] > 0 && halvings <= LAST_LETTER - FIRST_LETTER;

        letters[bin] = (char)(shows ? FIRST_LETTER + (int)halvings : EMPTY_BIN);
    }
    buf_printf(out, ",\"surges\":\"%s\",\"surgeRequests\":%.0f", letters,
               fmin(surges->exposure, SURGE_REQUESTS));
}

static void put_gaps(struct buf *out, const struct gaps *gaps)
{
    buf_puts(out, ",\"gaps\":[");
    for (int i = 0; i < gaps->count; i++) {
        const struct gap_cluster *cluster = &gaps->clusters[i];

        buf_printf(out, "%s%.0f,%g,%.0f", i > 0 ? "," : "", cluster->length,
                   cluster->count < 1 ? round(cluster->count * 100.0) / 100 : round((double)cluster->count),
                   sqrt((double)cluster->variance));
    }
    buf_puts(out, "]");
}

void goal_save(const void *state, struct buf *out)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;
    const struct pace *pace = &model->pace;
    const struct allowance *allowance = &model->allowance;
    const struct openings *openings = &model->openings;

    buf_printf(out, "{\"debt\":%.2f,\"burstiness\":%.3g", allowance->debt,
               fmin(rate_burstiness(&model->rate), LARGEST_NUMBER));
    put_pair(out, "start", model->start.samples > 0, model->start.mean, model->start.deviation);
    put_pair(out, "request", pace->spans[0].finished >= 1, pace_request_seconds(pace),
             fmin(pace->spans[0].finished, REQUESTS));
    put_pair(out, "fullPod", pace->full.seconds >= 1, fmax(0, pace->full.finished) / pace->full.seconds,
             fmin(pace->full.seconds, FULL_POD_SECONDS));
    put_pair(out, "usual", allowance->seconds > 0, allowance->lasting.requests / allowance->seconds,
             allowance->pod_seconds / allowance->seconds);
    put_pair(out, "opening", openings->count > 0, openings->requests / openings->count,
             openings->crowds / openings->count);
    put_surges(out, &model->surges.all);
    put_gaps(out, &model->gaps);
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

/* Returns false when the key is absent. */
static bool read_pair(struct reader *reader, const char *key, double *a, double *b)
{
    const cJSON *pair = JSON_AT(reader->json, key);

    if (!pair)
        return false;
    reader->valid &= cJSON_IsArray(pair) && cJSON_GetArraySize(pair) == 2;
    *a = read_number(reader, cJSON_GetArrayItem(pair, 0), 0, LARGEST_NUMBER);
    *b = read_number(reader, cJSON_GetArrayItem(pair, 1), 0, LARGEST_NUMBER);
    return true;
}

static void read_pods(struct reader *reader, struct goal_model *model)
{
    double mean, weight;

    if (read_pair(reader, "start", &model->start.mean, &model->start.deviation))
        model->start.samples = START_SAMPLES;
    reader->valid &= model->start.mean + model->start.deviation <= LONGEST_GAP;
    if (read_pair(reader, "request", &mean, &weight))
        model->pace.spans[0] = (struct pace_tally){mean * fmin(weight, REQUESTS), fmin(weight, REQUESTS)};
    if (read_pair(reader, "fullPod", &mean, &weight))
        model->pace.full =
            (struct pace_tally){fmin(weight, FULL_POD_SECONDS), mean * fmin(weight, FULL_POD_SECONDS)};
}

static void read_load(struct reader *reader, struct goal_model *model)
{
    double requests, pods, crowd;

    if (read_pair(reader, "usual", &requests, &pods))
        model->allowance = (struct allowance){
            .seconds = SECONDS, .pod_seconds = pods * SECONDS, .lasting.requests = requests * SECONDS};
    if (read_pair(reader, "opening", &requests, &crowd))
        model->openings =
            (struct openings){.count = OPENINGS, .requests = requests * OPENINGS, .crowds = crowd * OPENINGS};
    model->allowance.debt = read_number(reader, JSON_AT(reader->json, "debt"), LEAST_DEBT, MOST_DEBT);
    rate_assume_burstiness(&model->rate,
                           read_number(reader, JSON_AT(reader->json, "burstiness"), 1, LARGEST_NUMBER));
}

static void read_surges(struct reader *reader, struct surge_histogram *surges)
{
    const char *letters = json_text(JSON_AT(reader->json, "surges"));

    surges->exposure = (float)read_number(reader, JSON_AT(reader->json, "surgeRequests"), 0, SURGE_REQUESTS);
    reader->valid &= strlen(letters) == SURGE_BINS;
    for (int bin = 0; bin < SURGE_BINS && reader->valid; bin++) {
        if (letters[bin] >= FIRST_LETTER && letters[bin] <= LAST_LETTER)
            surges->requests[bin] = (float)(surges->exposure * pow(0.5, letters[bin] - FIRST_LETTER));
        else
            reader->valid = letters[bin] == EMPTY_BIN;
    }
}

/* Three numbers for each cluster: its length, count and standard deviation. */
static void read_gaps(struct reader *reader, struct gaps *gaps)
{
    const cJSON *numbers = JSON_AT(reader->json, "gaps");
    int count = cJSON_GetArraySize(numbers);

    reader->valid &= cJSON_IsArray(numbers) && count % 3 == 0 && count <= 3 * GAP_CLUSTERS;
    for (const cJSON *at = reader->valid ? numbers->child : NULL; at; at = at->next->next->next) {
        float deviation = (float)read_number(reader, at->next->next, 0, 2 * LONGEST_GAP);

        gaps_add_cluster(gaps, (struct gap_cluster){
                                   .length = (float)read_number(reader, at, 1, 2 * LONGEST_GAP),
                                   .count = (float)read_number(reader, at->next, FAINTEST_GAP, LONGEST_GAP),
                                   .variance = deviation * deviation,
                               });
    }
}

bool goal_load(void *state, const char *text, UNUSED struct instant now, bool awake)
{
    struct goal_state *goal = state;
    struct err err;
    size_t length = strlen(text);
    cJSON *json = length <= LONGEST_GOAL_SUMMARY ? json_parse(text, length, &err) : NULL;
    struct reader reader = {json, cJSON_IsObject(json)};
    struct goal_state read = {.model.has_had_request = awake};

    read_pods(&reader, &read.model);
    read_load(&reader, &read.model);
    read_surges(&reader, &read.model.surges.all);
    read_gaps(&reader, &read.model.gaps);
    cJSON_Delete(json);
    if (reader.valid)
        *goal = read;
    return reader.valid;
}
