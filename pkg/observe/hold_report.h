/* Pods that are kept or held back for a reason that people may not expect: a delay, a rollout, a quota, or
 * the minimum of a revision that no Route has claimed. */
#pragma once

#include "observe/notify.h"

plan_notice_fn notify_holds;
