/* A stored summary. Whatever it says, a successor keeps no pod for longer than the settings allow. */
#include "../unit/usual.h"
#include "fuzz.h"
#include "summary/takeover.h"

#define UID "0c5b7a52-6f1e-4a53-9d0c-2f6a1d3e8b47"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    struct settings settings = usual_settings();
    struct facts facts = usual_facts(&settings);
    struct err err;
    struct plan plan;

    settings.scale_down_delay = HOUR;
    parse_timestamp("2026-03-02T10:00:00Z", &facts.now.wall);

    struct tracker *tracker = track(&facts, (struct tracker_options){0});
    struct autoscaler autoscaler = {.object.uid = UID, .summary = text};
    struct view view = plain_view(&facts);

    takeover_resume(&autoscaler, 0, tracker, &view, &facts.inherited, &err);
    facts.now.mono += HOUR + 2 * MINUTE;
    tracker_decide(tracker, facts.now.mono);
    measure(tracker, &facts);
    plan_make(&plan, &facts);
    assert(!plan.bounds[RULE_DELAY].applies && !plan.bounds[RULE_RESTART].applies);
    tracker_free(tracker);
    settings.wait_goal = (struct wait_goal){0.99, SECOND};
    slot_follow(&usual_slot, &settings);
    takeover_learned(&usual_slot, &autoscaler, true, facts.now);
    free(text);
    return 0;
}
