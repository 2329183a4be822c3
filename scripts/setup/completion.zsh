#compdef perf-sf
# SPDX-License-Identifier: GPL-2.0-only
# Commands, options and values come from the program itself, so they cannot go out of date.

local -a choices
local separator=${words[(i)--]} option=$words[CURRENT-1] input=perf.data i

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
	choices=(${(f)"$($words[1] --help | sed -nE 's/^  ([a-z-]+) +/\1:/p')"})
	_describe command choices
elif (( separator < CURRENT )); then
	shift $separator words
	(( CURRENT -= separator ))
	_normal
elif [[ $PREFIX == -* && $PREFIX != --*=* ]]; then
	choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null | grep -E '^ {2,6}-' |
		sed -E 's,([^ ])  .*,\1,' | grep -oE -- '--[a-z][a-z0-9-]*')"})
	compadd -a choices
else
	[[ $PREFIX == --*=* ]] && option=${PREFIX%%=*} && compset -P 1 '*='
	for (( i = 3; i < CURRENT; i++ )); do
		[[ $words[i-1] == (-i|--input) ]] && input=${(Q)words[i]}
		[[ $words[i] == --input=* ]] && input=${(Q)words[i]#*=}
	done
	[[ $option == -* ]] && choices=(${(f)"$($words[1] complete $words[2] $option $input 2>/dev/null |
		sed -e 's/[\\:]/\\&/g' -e 's/\t/:/')"})
	if (( $#choices )); then
		compset -P '*,'
		_describe value choices
	else
		_files
	fi
fi
