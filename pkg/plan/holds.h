/* The rules that follow the load: what it asks for, and what keeps pods after it has fallen. */
#pragma once

#include "plan/bound.h"

rule_fn demand_for_load, demand_for_activation, demand_with_spare;

/* A hold may name more pods than there are; the plan cuts it down to those. */
rule_fn hold_for_up_rate, hold_for_down_rate, hold_for_delay, hold_for_tolerance, hold_for_step;
rule_fn hold_for_activation, hold_without_samples, hold_after_restart, hold_while_blind, hold_while_starting;
rule_fn hold_for_unready_pods, hold_for_first_traffic;
