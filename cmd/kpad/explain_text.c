#include "explain_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text_file.h"
#include "explain_members.h"

#define LABEL_WIDTH 12
#define TEXT_WIDTH 96

/* Prints a label and its text, wrapped between words. */
PRINTF_LIKE(2, 3) static void row(const char *label, const char *format, ...)
{
    char *safe = make_printable(FORMATTED(format));

    for (const char *rest = safe; *rest; label = "") {
        size_t length = strlen(rest);
        const char *space = length > TEXT_WIDTH ? memrchr(rest, ' ', TEXT_WIDTH) : NULL;

        length = space ? (size_t)(space - rest) : strcspn(rest, length > TEXT_WIDTH ? " " : "");
        printf("  %-*s%.*s\n", LABEL_WIDTH, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
    }
    free(safe);
}

static void print_load(const cJSON *load)
{
    char age[48] = "no samples";

    if (JSON_AT(load, "sampleAgeSeconds"))
        snprintf(age, sizeof age, "last sample %.1f s ago", number(load, "sampleAgeSeconds"));
    if (flag(load, "known"))
        row("Load", "%s averages %.2f in the stable window (%g s) and %.2f in the panic window (%g s); %s",
            text(load, "metric"), number(load, "stable"), number(load, "stableWindowSeconds"),
            number(load, "panic"), number(load, "panicWindowSeconds"), age);
    else
        row("Load", "%s not known; %s", text(load, "metric"), age);
    row("Panic", "%s%s", flag(load, "panicking") ? "yes, until " : "no", text(load, "panicUntil"));
}

static void print_signals(const cJSON *signals)
{
    const cJSON *signal;

    cJSON_ArrayForEach (signal, signals)
        row("Signal", "%s: %s", text(signal, "name"), text(signal, "summary"));
}

static void print_learned(const cJSON *learned)
{
    struct buf line = {0};

    if (JSON_AT(learned, "startSeconds"))
        buf_printf(&line, "pods start in %.1f s; ", number(learned, "startSeconds"));
    if (JSON_AT(learned, "stopSeconds"))
        buf_printf(&line, "pods stop in %.0f s; ", number(learned, "stopSeconds"));
    if (JSON_AT(learned, "requestSeconds"))
        buf_printf(&line, "requests take %.3f s; ", number(learned, "requestSeconds"));
    if (JSON_AT(learned, "slotsPerPod"))
        buf_printf(&line, "a pod works on %.4g at once; ", number(learned, "slotsPerPod"));
    row("Learned", "%sburstiness is %.1f, where 1 means that requests arrive independently", buf_text(&line),
        number(learned, "burstiness"));
    buf_free(&line);
}

static void print_goal(const cJSON *goal)
{
    const cJSON *sizing = JSON_AT(goal, "sizing"), *burst;

    if (!goal)
        return;
    if (JSON_AT(goal, "lateShareRecent"))
        row("Wait goal",
            "%s; about %.1f%% of recent requests were late, and %.1f%% of all that kpad remembers; %.0f are "
            "waiting now",
            text(goal, "goal"), 100 * number(goal, "lateShareRecent"), 100 * number(goal, "lateShareLasting"),
            number(goal, "waitingRequests"));
    else
        row("Wait goal", "%s; the waits are not known, because %s", text(goal, "goal"),
            text(goal, "waitsUnknown"));
    if (number(sizing, "pods") > 1)
        row("Sizing",
            "%.1f requests a minute would be late on %.0f pod%s, and %.1f on %.0f; kpad spends up to %.0f "
            "pod-seconds to prevent one",
            number(sizing, "latePerMinuteOnOneFewer"), number(sizing, "pods") - 1,
            number(sizing, "pods") == 2 ? "" : "s", number(sizing, "latePerMinute"), number(sizing, "pods"),
            number(sizing, "podSecondsPerLate"));
    cJSON_ArrayForEach (burst, JSON_AT(goal, "periodicBursts"))
        row("Bursts", "one comes every %s and needs %.0f pods; the next is due at %s", text(burst, "period"),
            number(burst, "pods"), text(burst, "next"));
    print_learned(JSON_AT(goal, "learned"));
}

static void print_pool(const cJSON *pool)
{
    struct buf holders = {0};
    const cJSON *holder;

    if (!pool)
        return;
    cJSON_ArrayForEach (holder, JSON_AT(pool, "holders"))
        buf_printf(&holders, "%s%s (%.0f)", holders.length ? ", " : "; most pods are held by ",
                   text(holder, "revision"), number(holder, "pods"));
    row("Pool", "%s grants it %.0f pod%s%s%s%s", text(pool, "name"), number(pool, "grantedPods"),
        number(pool, "grantedPods") == 1 ? "" : "s", *text(pool, "madeWayFor") ? "; it made way for " : "",
        text(pool, "madeWayFor"), buf_text(&holders));
    buf_free(&holders);
}

/* What a rule of that kind does with its count of pods. */
static const char *effect_of(const char *kind)
{
    static const char *const effects[][2] = {
        {"demand", "wants"}, {"hold", "keeps"},      {"floor", "at least"},
        {"guard", "keeps"},  {"ceiling", "at most"}, {"override", "exactly"},
    };

    for (size_t i = 0; i < COUNT_OF(effects); i++)
        if (streq(kind, effects[i][0]))
            return effects[i][1];
    return kind;
}

static void print_rules(const cJSON *rules)
{
    const char *label = "Rules";
    const cJSON *rule;

    cJSON_ArrayForEach (rule, rules) {
        const char *source = text(rule, "source"), *until = text(rule, "until");

        row(label, "%c %-8s %3.0f  %s%s%s%s%s%s", flag(rule, "decides") ? '>' : '-',
            effect_of(text(rule, "kind")), number(rule, "pods"), text(rule, "reason"),
            *until ? " until " : "", until, *source ? " (" : "", source, *source ? ")" : "");
        label = "";
    }
}

static const char *why_no_plan(const cJSON *revision)
{
    if (!flag(revision, "managed"))
        return "its class belongs to another autoscaler";
    return *text(revision, "owner") ? "ask its owner, the pod " : "no replica holds its Lease at the moment";
}

/* Two conditions can have one cause, as when a wake-up fails for want of pods. The first tells of it. */
static bool repeats_a_cause(const cJSON *conditions, const cJSON *condition)
{
    for (const cJSON *earlier = conditions->child; earlier != condition; earlier = earlier->next)
        if (streq(text(earlier, "reason"), text(condition, "reason")) &&
            streq(text(earlier, "severity"), text(condition, "severity")))
            return true;
    return false;
}

static void print_warnings(const cJSON *warnings)
{
    const cJSON *warning;

    cJSON_ArrayForEach (warning, warnings)
        if (!repeats_a_cause(warnings, warning))
            row("Warning", "%s: %s", text(warning, "reason"), text(warning, "message"));
}

static void print_revision(const cJSON *revision)
{
    const char *route = text(revision, "route");

    printf("%s/%s\n", text(revision, "namespace"), text(revision, "name"));
    if (!flag(revision, "owned")) {
        row("Not here", "%s%s", why_no_plan(revision),
            flag(revision, "managed") ? text(revision, "owner") : "");
        return;
    }
    row("Pods", "%.0f, of which %.0f ready; the activator is %s the path", number(revision, "replicas"),
        number(revision, "readyPods"), flag(revision, "activatorInPath") ? "in" : "out of");
    row("Because", "%s", text(revision, "reason"));
    if (JSON_AT(revision, "limited"))
        row("Limited", "the revision needs %.0f pods, which is more than that maximum allows",
            number(JSON_AT(revision, "limited"), "demand"));
    print_warnings(JSON_AT(revision, "warnings"));
    row("Routing", "%s; %s%s names it", text(revision, "reachability"), *route ? "Route " : "no Route",
        route);
    if (JSON_AT(revision, "rollout"))
        row("Rollout", "%s: %s", text(JSON_AT(revision, "rollout"), "step"),
            text(JSON_AT(revision, "rollout"), "waitsFor"));
    if (JSON_AT(revision, "standby"))
        row("Standby", "%s", text(JSON_AT(revision, "standby"), "message"));
    print_pool(JSON_AT(revision, "pool"));
    print_load(JSON_AT(revision, "load"));
    print_signals(JSON_AT(revision, "signals"));
    print_goal(JSON_AT(revision, "waitGoal"));
    print_rules(JSON_AT(revision, "rules"));
    row("Next", "%s", text(revision, "next"));
    row("Scaled by", "%s", text(revision, "owner"));
}

void explain_print_details(const cJSON *revisions)
{
    const cJSON *revision;

    cJSON_ArrayForEach (revision, revisions) {
        print_revision(revision);
        fputs(revision->next ? "\n" : "", stdout);
    }
}

void explain_print_table(const cJSON *revisions)
{
    const cJSON *revision;
    int namespace_width = (int)strlen("NAMESPACE"), name_width = (int)strlen("REVISION");

    cJSON_ArrayForEach (revision, revisions) {
        namespace_width = MAX(namespace_width, (int)strlen(text(revision, "namespace")));
        name_width = MAX(name_width, (int)strlen(text(revision, "name")));
    }
    printf("%-*s  %-*s  %-11s  %7s  %8s  %s\n", namespace_width, "NAMESPACE", name_width, "REVISION",
           "ROUTING", "READY", "LOAD", "RULE");
    cJSON_ArrayForEach (revision, revisions) {
        const cJSON *warning = cJSON_GetArrayItem(JSON_AT(revision, "warnings"), 0);
        char pods[32];

        printf("%-*s  %-*s  ", namespace_width, text(revision, "namespace"), name_width,
               text(revision, "name"));
        if (!flag(revision, "owned")) {
            printf("%s%s\n", why_no_plan(revision), text(revision, "owner"));
            continue;
        }
        snprintf(pods, sizeof pods, "%.0f/%.0f", number(revision, "readyPods"), number(revision, "replicas"));
        printf("%-11s  %7s  %8.2f  %s%s%s\n", text(revision, "reachability"), pods,
               number(JSON_AT(revision, "load"), "stable"), text(revision, "rule"), warning ? ", " : "",
               text(warning, "reason"));
    }
}

static void print_conditions(const cJSON *conditions)
{
    const char *label = "Conditions";
    const cJSON *condition;

    cJSON_ArrayForEach (condition, conditions) {
        const char *type = text(condition, "type"), *reason = text(condition, "reason"),
                   *message = repeats_a_cause(conditions, condition) ? "" : text(condition, "message");

        if (!*reason && !streq(type, "Ready"))
            continue;
        row(label, "%s=%s%s%s%s%s", type, text(condition, "status"), *reason ? ", " : "", reason,
            *message ? ": " : "", message);
        label = "";
    }
}

/* Whether an Event only repeats one of `shown`, which are conditions or texts. */
static bool repeats_one_of(const cJSON *shown, const cJSON *event)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, shown) {
        const char *message = cJSON_IsString(each) ? json_text(each) : text(each, "message");

        if (*message && strstr(text(event, "message"), message))
            return true;
    }
    return false;
}

static const char *why_no_reason(const cJSON *revision)
{
    return flag(revision, "managed") ? "no reason is stored yet; kpad stores one with its next change"
                                     : "its class belongs to another autoscaler";
}

static void print_object(const cJSON *revision)
{
    const cJSON *events = JSON_AT(revision, "events"), *each;

    print_line(stdout, "%s/%s", text(revision, "namespace"), text(revision, "name"));
    row("Pods", "%.0f, of which %.0f ready", number(revision, "replicas"), number(revision, "readyPods"));
    if (JSON_AT(revision, "reason"))
        row("Because", "%s; as of %s", text(revision, "reason"), text(revision, "asOf"));
    else
        row("Because", "%s", why_no_reason(revision));
    if (JSON_AT(revision, "route"))
        row("Routing", "%.0f%% of Route %s", number(revision, "percent"), text(revision, "route"));
    else
        row("Routing", "no Route sends it traffic");
    print_conditions(JSON_AT(revision, "conditions"));
    cJSON_ArrayForEach (each, JSON_AT(revision, "findings"))
        row("Setting", "%s", json_text(each));
    cJSON_ArrayForEach (each, events) {
        bool repeats = repeats_one_of(JSON_AT(revision, "conditions"), each) ||
                       repeats_one_of(JSON_AT(revision, "findings"), each);

        row(each == events->child ? "Events" : "", "%s %s: %s", text(each, "time"), text(each, "reason"),
            repeats ? "as above" : text(each, "message"));
    }
}

static void print_retired(const cJSON *revisions)
{
    const cJSON *revision;
    int count = 0;

    cJSON_ArrayForEach (revision, revisions)
        count += flag(revision, "retired");
    if (count > 0)
        printf("\nRevisions with neither traffic nor pods, which are left out: %d. Name one to see it.\n",
               count);
}

void explain_print_objects(const cJSON *revisions)
{
    const char *separator = "";
    const cJSON *revision;

    cJSON_ArrayForEach (revision, revisions) {
        if (flag(revision, "retired"))
            continue;
        fputs(separator, stdout);
        print_object(revision);
        separator = "\n";
    }
    print_retired(revisions);
}

void explain_print_object_table(const cJSON *revisions)
{
    const cJSON *revision;
    int width = (int)strlen("REVISION");

    cJSON_ArrayForEach (revision, revisions)
        width = MAX(width, (int)strlen(text(revision, "name")));
    printf("%-*s  TRAFFIC  PODS  READY  BECAUSE\n", width, "REVISION");
    cJSON_ArrayForEach (revision, revisions)
        if (!flag(revision, "retired"))
            print_line(stdout, "%-*s  %6.0f%%  %4.0f  %5.0f  %s", width, text(revision, "name"),
                       number(revision, "percent"), number(revision, "replicas"),
                       number(revision, "readyPods"),
                       JSON_AT(revision, "reason") ? text(revision, "reason") : why_no_reason(revision));
    print_retired(revisions);
}
