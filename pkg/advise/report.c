#include "advise/report.h"

#include "base/json.h"
#include "sim/waits.h"

#define LINE_WIDTH 100
#define NAME_WIDTH_LIMIT 60
#define ROW "%-*s %9s %9s %9s %7s %7s %7s %7s"

/* Each line of `text` becomes a paragraph that starts with `first`. Clears the text. */
static void print_wrapped(FILE *out, struct buf *text, const char *first)
{
    int indent = (int)strlen(first), column = 0;

    for (const char *word = buf_text(text); *word;) {
        int length = (int)strcspn(word, " \n");

        if (column == 0)
            column = fprintf(out, "%s", first);
        else if (column + 1 + length > LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, word);
        if (word[length] != ' ') {
            fputc('\n', out);
            column = 0;
        }
        word += length + (word[length] != '\0');
    }
    buf_clear(text);
}

static char *title_of(const struct advice *advice)
{
    return make_printable(xasprintf("%s/%s", advice->namespace, advice->name));
}

/* Most Services get the same few annotations, so each set is printed once. Returns its number, from 1. */
static size_t number_of_set(struct assignments *sets, const struct assignments *changes)
{
    struct buf yaml = {0};
    size_t at = 0;

    assignments_put_yaml(&yaml, changes, "        ");
    while (at < sets->count && !streq(sets->items[at], buf_text(&yaml)))
        at++;
    if (at == sets->count)
        assignments_add(sets, buf_text(&yaml));
    buf_free(&yaml);
    return at + 1;
}

static void print_row(FILE *out, const struct advice *advice, int width, struct assignments *sets)
{
    char *title = title_of(advice), cold[2][24];
    struct buf remark = {0};

    snprintf(cold[0], sizeof *cold, "%.0f", advice->before.cold_starts);
    snprintf(cold[1], sizeof *cold, "%.0f", advice->after.cold_starts);
    if (advice->verdict == VERDICT_NOT_PLAYED)
        fprintf(out, "  %-*s %9s", width, title, format_amount(advice->before.pod_hours).text);
    else
        fprintf(out, "  " ROW, width, title, format_amount(advice->before.pod_hours).text,
                format_amount(advice->after.pod_hours).text, format_amount(advice_saving(advice)).text,
                cold[0], cold[1], format_share(advice->before.late).text,
                format_share(advice->after.late).text);
    if (advice->changes.count > 0)
        fprintf(out, "  [%zu]", number_of_set(sets, &advice->changes));
    fputc('\n', out);
    buf_put_printable(&remark, buf_text(&advice->remark));
    print_wrapped(out, &remark, "      ");
    buf_free(&remark);
    free(title);
}

static void print_table(FILE *out, const struct cluster_advice *cluster, struct assignments *sets)
{
    size_t width = strlen("SERVICE");

    for (size_t i = 0; i < cluster->count; i++)
        width = MAX(width, strlen(cluster->services[i].namespace) + 1 + strlen(cluster->services[i].name));
    width = MIN(width, NAME_WIDTH_LIMIT);
    fprintf(out, "\n  %*s %29s %15s %15s\n", (int)width, "", "--------- POD-HOURS --------",
            "- COLD STARTS -", "---- LATE ----");
    fprintf(out, "  " ROW "  PASTE\n", (int)width, "SERVICE", "USED", "ADVISED", "SAVED", "BEFORE", "AFTER",
            "BEFORE", "AFTER");
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (cluster_totals(cluster, verdict).services > 0)
            fprintf(out, "%s:\n", verdict_heading(verdict, cluster->options->stock));
        for (size_t i = 0; i < cluster->count; i++)
            if (cluster->services[i].verdict == verdict)
                print_row(out, &cluster->services[i], (int)width, sets);
    }
}

void cluster_advice_print_text(FILE *out, const struct cluster_advice *cluster)
{
    struct assignments sets = {0};
    struct buf text = {0};

    put_scope(&text, cluster);
    put_warnings(&text, cluster);
    print_wrapped(out, &text, "");
    print_table(out, cluster, &sets);
    if (sets.count > 0)
        fputs("\nPaste under spec.template.metadata.annotations:\n", out);
    for (size_t i = 0; i < sets.count; i++)
        fprintf(out, "        # [%zu]\n%s", i + 1, sets.items[i]);
    fputc('\n', out);
    put_totals(&text, cluster);
    print_wrapped(out, &text, "");
    fputs("\nAssumptions:\n", out);
    put_assumptions(&text, cluster);
    print_wrapped(out, &text, "- ");
    buf_free(&text);
    assignments_free(&sets);
}

static void add_amount(cJSON *object, const char *key, double amount)
{
    cJSON_AddNumberToObject(object, key, round(amount * 1e6) / 1e6);
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    struct buf json = {0};

    buf_put_json(&json, text);
    cJSON_AddRawToObject(object, key, buf_text(&json));
    buf_free(&json);
}

static void add_basis(cJSON *json, const struct basis *basis)
{
    cJSON_AddBoolToObject(json, "settingsKnown", basis->declared);
    add_amount(json, basis->capacity_is_rps ? "podRps" : "podConcurrency", basis->capacity);
    add_amount(json, "requests", round(basis->requests));
    add_amount(json, "countedRequests", round(basis->counted_requests));
    add_amount(json, "requestSeconds", basis->request_time);
    cJSON_AddBoolToObject(json, "requestSecondsMeasured", basis->request_time_measured);
    add_amount(json, "startSeconds", in_seconds(basis->start_time));
    cJSON_AddBoolToObject(json, "startSecondsMeasured", basis->start_time_measured);
    add_amount(json, "recordedHours", basis->recorded_hours);
    add_amount(json, "playedHours", basis->played_hours);
}

static cJSON *service_json(const struct advice *advice)
{
    cJSON *json = cJSON_CreateObject();

    add_text(json, "namespace", advice->namespace);
    add_text(json, "name", advice->name);
    add_text(json, "verdict", verdict_name(advice->verdict));
    add_amount(json, "podHours", advice->before.pod_hours);
    add_amount(json, "advisedPodHours", advice->after.pod_hours);
    add_amount(json, "coldStarts", advice->before.cold_starts);
    add_amount(json, "advisedColdStarts", advice->after.cold_starts);
    add_amount(json, "lateShare", advice->before.late);
    add_amount(json, "advisedLateShare", advice->after.late);
    if (advice->basis.declared)
        add_amount(json, "gpusPerPod", advice->gpus);
    if (advice->remark.length > 0)
        add_text(json, "remark", buf_text(&advice->remark));
    assignments_add_json(json, &advice->changes);
    add_basis(cJSON_AddObjectToObject(json, "basis"), &advice->basis);
    return json;
}

static void add_lines(cJSON *array, const struct cluster_advice *cluster,
                      void (*put)(struct buf *, const struct cluster_advice *))
{
    struct buf text = {0};

    put(&text, cluster);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && *line;)
        cJSON_AddItemToArray(array, cJSON_CreateString(line));
    buf_free(&text);
}

void cluster_advice_print_json(FILE *out, const struct cluster_advice *cluster)
{
    struct totals all = cluster_totals(cluster, VERDICT_COUNT);
    cJSON *json = cJSON_CreateObject();

    add_text(json, "since", format_timestamp(cluster->since * SECOND).text);
    add_text(json, "until", format_timestamp(cluster->until * SECOND).text);
    add_amount(json, "stepSeconds", cluster->step);
    add_text(json, "goal", wait_goal_format(cluster->options->goal).text);

    cJSON *services = cJSON_AddArrayToObject(json, "services"),
          *total = cJSON_AddObjectToObject(json, "total");

    for (size_t i = 0; i < cluster->count; i++)
        cJSON_AddItemToArray(services, service_json(&cluster->services[i]));
    add_amount(total, "podHours", all.before.pod_hours);
    add_amount(total, "advisedPodHours", all.after.pod_hours);
    add_amount(total, "gpuHours", all.before.gpu_hours);
    add_amount(total, "advisedGpuHours", all.after.gpu_hours);
    if (cluster->price > 0 || cluster->gpu_price > 0) {
        add_amount(total, "cost", all.before.cost);
        add_amount(total, "advisedCost", all.after.cost);
    }
    add_lines(cJSON_AddArrayToObject(json, "assumptions"), cluster, put_assumptions);
    add_lines(cJSON_AddArrayToObject(json, "warnings"), cluster, put_warnings);

    json_finish_line(out, json);
}
