/* The rules that keep pods while a signal has no value on some of them, or on all. */
#pragma once

#include "plan/bound.h"
#include "plan/words.h"

rule_fn hold_for_missing_signal, hold_for_partial_signal;
words_fn put_missing_signal, put_partial_signal;
