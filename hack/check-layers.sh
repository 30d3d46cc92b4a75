#!/bin/sh
# Usage: check-layers.sh OBJECTS   Checks that each folder includes only what it may, that no modules include each
# other, and that the scaling core is pure.
# OBJECTS is the folder that holds the release build of pkg/.
set -eu

objects=$1

CORE="load policy goal tracker rollout pool plan summary"

# The folders, and the libraries with I/O, whose headers a folder may include beside its own.
may_include() {
	case $1 in
	base) echo "" ;;
	knative | settings) echo "base" ;;
	trace) echo "base settings" ;;
	load) echo "base settings" ;;
	policy) echo "base knative settings load" ;;
	goal) echo "base knative settings load policy" ;;
	tracker) echo "base settings load policy goal" ;;
	rollout) echo "base knative settings policy" ;;
	pool) echo "base knative settings" ;;
	plan) echo "base knative settings load policy tracker rollout pool" ;;
	summary) echo "base knative tracker plan" ;;
	check) echo "base knative settings pool" ;;
	sim) echo "base knative settings load policy tracker rollout pool plan summary check trace" ;;
	tune) echo "base settings trace sim" ;;
	advise) echo "base knative settings check trace sim net curl" ;;
	net) echo "base ev.h curl openssl wslay" ;;
	kube | stats) echo "base net ev.h curl openssl" ;;
	buckets) echo "base net kube ev.h" ;;
	store) echo "base knative settings load policy tracker rollout pool plan summary" ;;
	observe) echo "base knative settings load policy tracker rollout pool plan summary store net kube stats ev.h curl" ;;
	metrics) echo "base knative settings load tracker plan store observe net kube stats ev.h curl" ;;
	collect) echo "base knative settings load policy tracker rollout pool plan summary store observe net kube stats ev.h" ;;
	apply) echo "base knative settings load policy tracker rollout pool plan summary store observe net kube ev.h" ;;
	controller) echo "base knative settings load policy tracker rollout pool plan summary store observe metrics collect apply net kube stats buckets ev.h" ;;
	*) echo "pkg/$1 is new: say in $0 what it may include" >&2 && return 1 ;;
	esac
}

check_includes() {
	for path in pkg/*/; do
		folder=$(basename "$path")
		allowed=" $folder $(may_include "$folder") "
		grep -nHE '^#include ("[^"]*/|<(ev\.h|curl/|openssl/|wslay/))' "$path"*.[ch] | while read -r place included; do
			used=$(echo "$included" | sed -E 's/^.([^/">]*).*/\1/')
			case $allowed in
			*" $used "*) ;;
			*) echo "${place%:*}: pkg/$folder may not include $included" ;;
			esac
		done
	done
}

# A module is a .c file with its .h.
check_cycles() {
	grep -HE '^#include "' pkg/*/*.[ch] cmd/kpad/*.[ch] |
		sed -E 's,^(pkg/|cmd/kpad/)([^.]*)\.[ch]:#include "([^.]*).*,\2 \3,' | tsort 2>&1 >/dev/null |
		sed -E 's/^tsort: .*loop:$/these modules include each other:/; s/^tsort: /  /'
}

# What the core may call outside kpad: memory, text and arithmetic.
PURE='^_*(mem|str|v?snprintf|qsort|bsearch|free|abort|assert_fail|stack_chk|ctype_|GLOBAL_OFFSET_TABLE|cJSON_'
PURE="$PURE|(ceil|floor|l*roundf?|trunc|fmax|fmin|fmod|fabs|remainder|pow|exp|exp2|log|log2|sqrtf?|l*abs)$)"

check_purity() {
	# shellcheck disable=SC2086 # One word a folder.
	harmless=$(cd "$objects" && find base knative settings $CORE \
		-name '*.o' ! -name clock.o ! -name log.o ! -name backoff.o -exec nm --defined-only --extern-only -j {} +)
	for folder in $CORE; do
		for object in "$objects/$folder"/*.o; do
			nm --undefined-only -j "$object" | grep -vxF "$harmless" | grep -vE "$PURE" |
				sed "s|.*|pkg/$folder/$(basename "$object" .o).c: calls &, which may do I/O or read a clock|"
		done
	done
}

faults=$(check_includes && check_cycles && check_purity)
[ -z "$faults" ] || {
	echo "$faults" >&2
	exit 1
}
