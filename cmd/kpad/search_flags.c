#include "search_flags.h"

#include "sim/scenario.h"

bool read_goal(struct wait_goal *goal, const char *text, struct err *err)
{
    return wait_goal_parse(text, goal) ||
           err_set(err, "\"%s\" is not %s, such as \"%s\"", text, WAIT_GOAL_FORM, DEFAULT_GOAL);
}

bool read_kept(bool kept[SETTING_COUNT], const char *key, struct err *err)
{
    enum setting_place place;
    int row = scenario_find_key(key, &place);

    if (row < 0)
        return err_set(err, "there is no setting \"%s\"", key);
    if (row < SETTING_COUNT)
        kept[row] = true;
    return true;
}
