# SPDX-License-Identifier: GPL-2.0-only
# Commands and options come from the program's own help, so they cannot go out of date.

_perf_sf()
{
	local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=

	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $3 == -- ]] && choices=$(compgen -c -- "$word")
	elif [[ $word == -* ]]; then
		choices=$("$1" "$command" --help 2>/dev/null | grep -E '^ {2,6}-' |
			sed -E "s,([^ ])  .*,\1," | grep -oE -- '--[a-z][a-z0-9-]*')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _perf_sf perf-sf
