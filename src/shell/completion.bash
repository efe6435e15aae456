# shellcheck shell=bash
# Completion for stplugin, which knows its own commands and options.
_stplugin() {
	mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}")
	[[ ${COMPREPLY[0]-} != */ ]] || compopt -o nospace
}
complete -F _stplugin stplugin
