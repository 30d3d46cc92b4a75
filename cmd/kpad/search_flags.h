/* What tune and advise, which both search for settings, have in common. */
#pragma once

#include "settings/settings.h"

#define DEFAULT_GOAL "99% within 1s"
/* Begins each line of progress on a terminal. */
#define ERASE_LINE "\r\033[K"

/* The values of --goal and --keep. Errors do not name the flag. */
bool read_goal(struct wait_goal *goal, const char *text, struct err *err);
bool read_kept(bool kept[SETTING_COUNT], const char *key, struct err *err);
