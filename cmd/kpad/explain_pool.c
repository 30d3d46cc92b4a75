#include "explain_pool.h"

#include <stdio.h>

#include "base/json.h"
#include "base/text_file.h"
#include "explain_members.h"
#include "settings/pools.h"

static int count(const cJSON *json, const char *key)
{
    return json_int32(JSON_AT(json, key), 0);
}

static double amount(const cJSON *json, const char *key)
{
    return amount_of(cJSON_GetNumberValue(JSON_AT(json, key)));
}

#define AMOUNT(json, key) format_quantity(amount(json, key)).text

static const char *name_of(const cJSON *member)
{
    const char *slash = strchr(text(member, "revision"), '/');

    return slash ? slash + 1 : "";
}

static void print_member(const cJSON *member, int width)
{
    const char *waits = text(member, "waitsBecause"), *way = text(member, "madeWayFor");
    struct buf why = {0};

    buf_puts(&why, text(member, "holdsFor"));
    if (*waits)
        buf_printf(&why, "%swaits: %s", why.length ? "; " : "", waits);
    if (*way)
        buf_printf(&why, "%smade way for %s", why.length ? "; " : "", way);
    print_line(stdout, "  %-*s  %4s  %8d  %4d  %8d  %5d  %5d  %s", width, name_of(member),
               AMOUNT(member, "perPod"), count(member, "priority"), count(member, "grantedPods"),
               count(member, "stoppingPods"), count(member, "neededPods"), count(member, "wantedPods"),
               buf_text(&why));
    buf_free(&why);
}

static void print_namespace(const cJSON *namespace)
{
    int width = (int)strlen("REVISION");
    const cJSON *member;

    cJSON_ArrayForEach (member, JSON_AT(namespace, "members"))
        width = MAX(width, (int)strlen(name_of(member)));
    putchar('\n');
    print_line(stdout, "Namespace %s holds %s; guarantee %s, limit %s, priority %d", text(namespace, "name"),
               AMOUNT(namespace, "held"), AMOUNT(namespace, "guarantee"),
               JSON_AT(namespace, "limit") ? AMOUNT(namespace, "limit") : "none",
               count(namespace, "priority"));
    printf("  %-*s  EACH  PRIORITY  PODS  STOPPING  NEEDS  WANTS  WHY\n", width, "REVISION");
    cJSON_ArrayForEach (member, JSON_AT(namespace, "members"))
        print_member(member, width);
}

void explain_print_pool(const cJSON *pool)
{
    const cJSON *namespace;

    print_line(stdout, "Pool %s: %s of %s %s are held, %s of them by idle pods; %s more are needed",
               text(pool, "name"), AMOUNT(pool, "held"), AMOUNT(pool, "size"), text(pool, "resource"),
               AMOUNT(pool, "idle"), AMOUNT(pool, "missing"));
    if (amount(pool, "minimums") > amount(pool, "size"))
        printf("Minimums and pins alone take %s, which is more than the pool has.\n",
               AMOUNT(pool, "minimums"));
    cJSON_ArrayForEach (namespace, JSON_AT(pool, "namespaces"))
        print_namespace(namespace);
}
