/* Takes in a revision's load, from reports and scrapes, and decides on it every two seconds. */
#pragma once

#include "controller/view.h"

struct ticker *ticker_new(struct controller *controller);
void ticker_free(struct ticker *ticker); /* after all entries */

/* For a revision that this replica manages. A report that wakes it is acted on before this returns. */
void load_report(struct entry *entry, const struct report *report);
/* Takes in a reading of the pods; a failed one is ignored. */
void load_take_reading(struct entry *entry, const struct scrape_result *result);
void load_pods_changed(struct entry *entry);

/* Starts, adjusts or ends the measuring to suit a gathered view, and brings the view's facts up to date. */
void load_follow(struct view *view);
void load_add_facts(const struct entry *entry, struct facts *facts);
/* Forgets all that was measured: the revision is no longer this replica's to scale. */
void load_release(struct entry *entry);
