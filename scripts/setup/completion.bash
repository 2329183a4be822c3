# SPDX-License-Identifier: GPL-2.0-only
# Commands, options and values come from the program itself, so they cannot go out of date.

# bash splits words at = and :, so this joins them again, as far as the cursor.
_perf_sf_words()
{
	local piece glue=

	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		if [[ $glue || $piece == [=:] ]]; then
			words[-1]+=$piece
		else
			words+=("$piece")
		fi
		[[ $piece == [=:] ]] && glue=1 || glue=
	done
}

# Completes the last item of an option's list. A value may come from a file, so it is only quoted,
# and never goes through compgen, which would expand it.
_perf_sf_values()
{
	local option=${words[-2]} value=${words[-1]} input=perf.data i choice rest
	local replaced=${COMP_WORDS[COMP_CWORD]#[=:]}

	[[ $value == --*=* ]] && option=${value%%=*} value=${value#*=}
	for ((i = 2; i < ${#words[@]}; i++)); do
		[[ ${words[i - 1]} == -i || ${words[i - 1]} == --input ]] && input=${words[i]}
		[[ ${words[i]} == --input=* ]] && input=${words[i]#*=}
	done
	value=${value##*,}
	[[ $option == -* ]] && while IFS=$'\t' read -r choice rest; do
		[[ $choice == "$value"* ]] || continue
		printf -v rest %q "${choice#"$value"}"
		COMPREPLY+=("$replaced${rest#\'\'}")
	done < <("$1" complete "${words[1]}" "$option" "$input" 2>/dev/null)
}

_perf_sf()
{
	local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices= words=()

	COMPREPLY=()
	_perf_sf_words
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $3 == -- ]] && choices=$(compgen -c -- "$word")
	elif [[ $word == -* ]]; then
		choices=$("$1" "$command" --help 2>/dev/null | grep -E '^ {2,6}-' |
			sed -E "s,([^ ])  .*,\1," | grep -oE -- '--[a-z][a-z0-9-]*')
	else
		_perf_sf_values "$1"
		return 0
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _perf_sf perf-sf
