# Completion of packctl for bash. `packctl --complete` knows the commands, flags and packs.

# Fills `words` up to the cursor, unquoted, and whole again where bash split them at = or :.
_packctl_words() {
	local line=${COMP_LINE:0:COMP_POINT} index piece
	for ((index = 0; index <= COMP_CWORD; index++)); do
		[[ $index == 0 || $line == [[:space:]]* ]] && words+=("")
		line=${line#"${line%%[![:space:]]*}"}
		piece=${line:0:${#COMP_WORDS[index]}}
		line=${line:${#piece}}
		case $piece in
		[\'\"]*) piece=${piece:1} piece=${piece%[\'\"]} ;;
		*) piece=${piece//\\/} ;;
		esac
		words[-1]+=$piece
	done
}

_packctl() {
	local words=() answer=() candidate lead=
	_packctl_words
	mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)

	# Bash replaces only $2, which is what follows the last = or :.
	local typed=${2//\\/}
	[[ ${words[-1]} == *"$typed" ]] && lead=${words[-1]%"$typed"}
	COMPREPLY=()
	case ${answer[0]-} in
	files) mapfile -t COMPREPLY < <(compgen -f -- "$typed") ;;
	folders) mapfile -t COMPREPLY < <(compgen -d -- "$typed") ;;
	programs) mapfile -t COMPREPLY < <(compgen -c -- "$typed") ;;
	esac
	local bash_quotes=${#COMPREPLY[@]}
	((bash_quotes)) && compopt -o filenames

	for candidate in "${answer[@]:1}"; do
		candidate=${candidate%%$'\t'*}
		candidate=${candidate#"$lead"}
		[[ $candidate == */ ]] && compopt -o nospace
		if ((!bash_quotes)) && [[ ${COMP_WORDS[COMP_CWORD]} != [\'\"]* ]]; then
			printf -v candidate %q "$candidate"
		fi
		COMPREPLY+=("$candidate")
	done
}

complete -F _packctl packctl
