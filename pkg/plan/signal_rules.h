/* The rules that keep pods where a signal alone would let too many go: while it has no value on some of them
 * or on all, and where fewer pods drove it past its target before. */
#pragma once

#include "plan/bound.h"
#include "plan/words.h"

rule_fn hold_for_missing_signal, hold_for_partial_signal, hold_against_saturation;
words_fn put_missing_signal, put_partial_signal, put_saturation;
