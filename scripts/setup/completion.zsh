#compdef perf-sf
# SPDX-License-Identifier: GPL-2.0-only
# Commands and options come from the program's own help, so they cannot go out of date.

local -a choices
local separator=${words[(i)--]}

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
	choices=(${(f)"$($words[1] --help | sed -nE 's/^  ([a-z-]+) +/\1:/p')"})
	_describe command choices
elif (( separator < CURRENT )); then
	shift $separator words
	(( CURRENT -= separator ))
	_normal
elif [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null | grep -E '^ {2,6}-' |
		sed -E 's,([^ ])  .*,\1,' | grep -oE -- '--[a-z][a-z0-9-]*')"})
	compadd -a choices
else
	_files
fi
