#include "buckets/certificates.h"

#include "base/buf.h"
#include "base/clock.h"
#include "kube/lease.h"

#define CERTIFICATES_LEASE "kpad-replicas"
#define ENTRY_PREFIX "kpad/replica-"
/* Anyone who can open a connection to a replica can make it refresh. */
#define REFRESH_PAUSE SECOND
/* The entries of dead replicas pile up. Beyond this many all are removed, and the living add theirs again. */
#define ENTRIES_MAX 64

struct certificates {
    struct kube *kube;
    struct certificates_options options;
    char *own_key;
    struct kube_call *call;
    bool creating;
    msec pause_ends;
    cJSON *removals; /* for the next patch; may be NULL */
    struct err err;
};

struct certificates *certificates_new(struct kube *kube, const struct certificates_options *options)
{
    struct certificates *list = xcalloc(1, sizeof *list);

    *list = (struct certificates){.kube = kube,
                                  .options = *options,
                                  .own_key = xasprintf(ENTRY_PREFIX "%s", options->name),
                                  .pause_ends = LONG_AGO};
    return list;
}

void certificates_free(struct certificates *list)
{
    if (!list)
        return;
    kube_cancel(list->call);
    cJSON_Delete(list->removals);
    free(list->own_key);
    free(list);
}

static void take_entries(struct certificates *list, const cJSON *annotations)
{
    struct buf entries = {0};
    cJSON *others = cJSON_CreateObject();
    const cJSON *entry;

    cJSON_ArrayForEach (entry, annotations) {
        if (!entry->string || !has_prefix(entry->string, ENTRY_PREFIX))
            continue;
        buf_puts(&entries, json_text(entry));
        if (!streq(entry->string, list->own_key))
            cJSON_AddNullToObject(others, entry->string);
    }
    if (cJSON_GetArraySize(others) >= ENTRIES_MAX)
        list->removals = others;
    else
        cJSON_Delete(others);
    list->options.read(list->options.arg, buf_text(&entries));
    buf_free(&entries);
}

static void send_entry(struct certificates *list, bool creating);

static void on_reply(void *arg, const struct kube_reply *reply)
{
    struct certificates *list = arg;

    list->call = NULL;
    list->pause_ends = clock_mono() + REFRESH_PAUSE;
    list->err = (struct err){0};
    if (kube_ok(reply))
        take_entries(list, JSON_AT(reply->body, "metadata", "annotations"));
    else if (reply->status == 404 && !list->creating)
        send_entry(list, true);
    else
        err_set(&list->err, "cannot write Lease " CERTIFICATES_LEASE ": %s", reply->error);
}

/* A patch that changes nothing is not stored, so this also serves as the read. */
static void send_entry(struct certificates *list, bool creating)
{
    cJSON *lease = cJSON_CreateObject(), *metadata = cJSON_AddObjectToObject(lease, "metadata");
    cJSON *annotations = list->removals ? list->removals : cJSON_CreateObject();

    list->removals = NULL;
    list->creating = creating;
    cJSON_AddStringToObject(lease, "apiVersion", LEASES.api_version);
    cJSON_AddStringToObject(lease, "kind", LEASES.kind);
    cJSON_AddStringToObject(metadata, "name", CERTIFICATES_LEASE);
    cJSON_AddStringToObject(annotations, list->own_key, list->options.certificate);
    cJSON_AddItemToObject(metadata, "annotations", annotations);

    char *body = json_finish(lease);
    struct kube_request request = {.verb = creating ? KUBE_CREATE : KUBE_MERGE_PATCH,
                                   .resource = &LEASES,
                                   .namespace = list->options.namespace,
                                   .name = creating ? NULL : CERTIFICATES_LEASE,
                                   .body = body};

    list->call = kube_send(list->kube, &request, on_reply, list);
    free(body);
}

void certificates_refresh(struct certificates *list)
{
    if (!list->call && clock_mono() >= list->pause_ends)
        send_entry(list, false);
}

const char *certificates_error(const struct certificates *list)
{
    return list->err.text;
}
