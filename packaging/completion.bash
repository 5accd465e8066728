# shellcheck shell=bash
# Completion for bash. The program itself knows its flags and presets.

_railyard() {
  local line current=$2
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line == :files ]]; then
      compopt -o filenames 2>/dev/null || :
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
    else
      [[ $line != *= ]] || compopt -o nospace 2>/dev/null
      COMPREPLY+=("$line")
    fi
  done < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
  # Bash makes a word of "=", after which a path may follow.
  [[ ${COMP_WORDS[COMP_CWORD]} != = && $3 != = ]] || { COMPREPLY=(); compopt -o default; }
}

complete -F _railyard railyard SimAI_simulator SimAI_analytical
