#include "knative/replica_failure.h"

#include "knative/words.h"

/* The API server's refusal reads `pods "NAME" is forbidden: WHY`. Users choose the name, and much of the
 * rest, so only the start of WHY counts. */
static const char *without_subject(const char *message)
{
    static const char SUBJECT[] = "pods \"", VERDICT[] = "\" is forbidden: ";
    const char *name_end = has_prefix(message, SUBJECT) ? strchr(message + strlen(SUBJECT), '"') : NULL;

    return name_end && has_prefix(name_end, VERDICT) ? name_end + strlen(VERDICT) : message;
}

/* "failed quota" is not among them: it asks for limits in the pod's spec, and more room would not mend it. */
static bool is_over_quota(const char *why)
{
    return has_prefix(why, "exceeded quota: ") || has_prefix(why, "insufficient quota to ");
}

struct replica_failure replica_failure_decode(struct arena *arena, const cJSON *status)
{
    const cJSON *condition = find_condition(status, "ReplicaFailure");

    if (!streq(json_text(JSON_AT(condition, "status")), "True"))
        return (struct replica_failure){CAUSE_NONE, ""};

    const char *message = keep_quote(arena, json_text(JSON_AT(condition, "message")));

    if (streq(json_text(JSON_AT(condition, "reason")), "FailedDelete"))
        return (struct replica_failure){CAUSE_FAILED_DELETE, message};
    return (struct replica_failure){
        is_over_quota(without_subject(message)) ? CAUSE_QUOTA : CAUSE_FAILED_CREATE, message};
}
