/* What the decoders of this package share. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/mem.h"
#include "base/times.h"

/* Returns the text of a JSON string, or "", valid for as long as the arena. The words that nearly every
 * object holds take no room in it. */
const char *keep_text(struct arena *arena, const cJSON *string);
const char *keep_word(struct arena *arena, const char *text);

/* The same for a message that is to be quoted, which is cut if it is long. */
const char *keep_quote(struct arena *arena, const char *message);

/* Among the conditions of an object's status; or NULL. */
const cJSON *find_condition(const cJSON *status, const char *type);

/* Places an API timestamp on the monotonic clock. A stamp drops its fraction of a second, so the end of that
 * second is taken: no wait that counts from it is cut short. */
static inline msec mono_of_stamp(struct instant now, msec wall)
{
    return now.mono - MAX(0, now.wall - (wall + SECOND));
}
