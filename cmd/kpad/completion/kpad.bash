# shellcheck shell=bash
# Completion of kpad for bash. Where it has no command or flag to offer, bash offers files.
_kpad() {
	mapfile -t COMPREPLY < <(kubectl_complete-kpad "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _kpad kpad
