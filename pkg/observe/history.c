#include "observe/history.h"

#include <utlist.h>

/* Keeps the answer about one revision short enough for one turn of the loop. */
#define ENTRIES_MAX 2000

struct entry {
    struct entry *next;
    msec at;
    int32_t from, to;
    char texts[]; /* the cause and the message, each with its NUL */
};

/* It is never empty. */
struct history {
    struct revision_state *state;
    struct entry *oldest, *newest;
    size_t count;
    struct history *prev, *next;
};

static const char *message_of(const struct entry *entry)
{
    return entry->texts + strlen(entry->texts) + 1;
}

static size_t entry_size(const char *cause, const char *message)
{
    return sizeof(struct entry) + strlen(cause) + 1 + strlen(message) + 1;
}

static void drop_oldest(struct histories *histories, struct history *history)
{
    struct entry *entry = history->oldest;

    history->oldest = entry->next;
    histories->bytes -= entry_size(entry->texts, message_of(entry));
    free(entry);
    if (--history->count > 0)
        return;
    history->state->history = NULL;
    DL_DELETE(histories->each, history);
    histories->bytes -= sizeof *history;
    free(history);
}

/* Among equals, the one that changed longest ago, which is the earlier in the list. */
static struct history *longest(const struct histories *histories)
{
    struct history *each, *found = histories->each;

    DL_FOREACH (histories->each, each) {
        if (each->count > found->count)
            found = each;
    }
    return found;
}

void history_add(struct histories *histories, struct revision_state *state, struct happening happening)
{
    size_t size = entry_size(happening.cause, happening.message);
    struct entry *entry = xcalloc(1, size);
    struct history *history = state->history;

    *entry = (struct entry){.at = happening.at, .from = happening.from, .to = happening.to};
    stpcpy(stpcpy(entry->texts, happening.cause) + 1, happening.message);
    if (history) {
        history->newest->next = entry;
        DL_DELETE(histories->each, history);
    } else {
        history = state->history = xcalloc(1, sizeof *history);
        *history = (struct history){.state = state, .oldest = entry};
        histories->bytes += sizeof *history;
    }
    DL_APPEND(histories->each, history);
    history->newest = entry;
    histories->bytes += size;
    if (++history->count > ENTRIES_MAX)
        drop_oldest(histories, history);
    while (histories->bytes > HISTORY_BUDGET)
        drop_oldest(histories, longest(histories));
}

void history_release(struct histories *histories, struct revision_state *state)
{
    while (state->history)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the last drop clears it */
        drop_oldest(histories, state->history);
}

void history_explain(cJSON *json, const struct revision_state *state)
{
    cJSON *array = cJSON_AddArrayToObject(json, "history");

    for (const struct entry *entry = state->history ? state->history->oldest : NULL; entry;
         entry = entry->next) {
        cJSON *item = cJSON_CreateObject();
        bool scaled = entry->to != UNSTATED;

        cJSON_AddStringToObject(item, "time", format_micro_time(entry->at).text);
        if (scaled) {
            json_add_integer(item, "from", entry->from);
            json_add_integer(item, "to", entry->to);
        }
        cJSON_AddStringToObject(item, scaled ? "rule" : "event", entry->texts);
        cJSON_AddStringToObject(item, "reason", message_of(entry));
        cJSON_AddItemToArray(array, item);
    }
}
