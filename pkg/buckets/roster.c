#include "buckets/roster.h"

#include "base/buf.h"
#include "base/clock.h"
#include "kube/lease.h"

#define ENTRY_PREFIX "kpad/replica-"
/* Anyone who can open a connection to a replica can make it refresh. */
#define REFRESH_PAUSE SECOND
/* The entries of dead replicas pile up. Beyond this many all are removed, and the living add theirs again. */
#define ENTRIES_MAX 64

struct roster {
    struct kube *kube;
    struct roster_options options;
    char *own_key;
    struct kube_call *call;
    bool creating;
    msec pause_ends;
    cJSON *removals; /* for the next patch; may be NULL */
    struct err err;
};

struct roster *roster_new(struct kube *kube, const struct roster_options *options)
{
    struct roster *roster = xcalloc(1, sizeof *roster);

    *roster = (struct roster){.kube = kube,
                              .options = *options,
                              .own_key = xasprintf(ENTRY_PREFIX "%s", options->name),
                              .pause_ends = LONG_AGO};
    return roster;
}

void roster_free(struct roster *roster)
{
    if (!roster)
        return;
    kube_cancel(roster->call);
    cJSON_Delete(roster->removals);
    free(roster->own_key);
    free(roster);
}

static void take_entries(struct roster *roster, const cJSON *annotations)
{
    struct buf certificates = {0};
    cJSON *others = cJSON_CreateObject();
    const cJSON *entry;

    cJSON_ArrayForEach (entry, annotations) {
        if (!entry->string || !has_prefix(entry->string, ENTRY_PREFIX))
            continue;
        buf_puts(&certificates, json_text(entry));
        if (!streq(entry->string, roster->own_key))
            cJSON_AddNullToObject(others, entry->string);
    }
    if (cJSON_GetArraySize(others) >= ENTRIES_MAX)
        roster->removals = others;
    else
        cJSON_Delete(others);
    roster->options.read(roster->options.arg, buf_text(&certificates));
    buf_free(&certificates);
}

static void send_entry(struct roster *roster, bool creating);

static void on_reply(void *arg, const struct kube_reply *reply)
{
    struct roster *roster = arg;

    roster->call = NULL;
    roster->pause_ends = clock_mono() + REFRESH_PAUSE;
    roster->err = (struct err){0};
    if (kube_ok(reply))
        take_entries(roster, JSON_AT(reply->body, "metadata", "annotations"));
    else if (reply->status == 404 && !roster->creating)
        send_entry(roster, true);
    else
        err_set(&roster->err, "cannot write Lease " ROSTER_LEASE ": %s", reply->error);
}

/* A patch that changes nothing is not stored, so this also serves as the read. */
static void send_entry(struct roster *roster, bool creating)
{
    cJSON *lease = cJSON_CreateObject(), *metadata = cJSON_AddObjectToObject(lease, "metadata");
    cJSON *annotations = roster->removals ? roster->removals : cJSON_CreateObject();

    roster->removals = NULL;
    roster->creating = creating;
    cJSON_AddStringToObject(lease, "apiVersion", LEASES.api_version);
    cJSON_AddStringToObject(lease, "kind", LEASES.kind);
    cJSON_AddStringToObject(metadata, "name", ROSTER_LEASE);
    cJSON_AddStringToObject(annotations, roster->own_key, roster->options.certificate);
    cJSON_AddItemToObject(metadata, "annotations", annotations);

    char *body = json_finish(lease);
    struct kube_request request = {.verb = creating ? KUBE_CREATE : KUBE_MERGE_PATCH,
                                   .resource = &LEASES,
                                   .namespace = roster->options.namespace,
                                   .name = creating ? NULL : ROSTER_LEASE,
                                   .body = body};

    roster->call = kube_send(roster->kube, &request, on_reply, roster);
    free(body);
}

void roster_refresh(struct roster *roster)
{
    if (!roster->call && clock_mono() >= roster->pause_ends)
        send_entry(roster, false);
}

const char *roster_error(const struct roster *roster)
{
    return roster->err.text;
}
