/* Compares the plans of a dry run with what the cluster's own autoscaler does. */
#pragma once

#include "observe/notify.h"

/* Logs a difference that lasts, and counts the plan towards the verdict. */
plan_notice_fn compare_with_cluster;
