/* Compares the plans of a dry run with what the cluster's own autoscaler does. */
#pragma once

#include "observe/notify.h"

/* Logs and counts a difference that lasts. */
plan_notice_fn compare_with_cluster;
