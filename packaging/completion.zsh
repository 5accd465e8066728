#compdef railyard SimAI_simulator SimAI_analytical
# Completion for zsh. The program itself knows its flags and presets.

compset -P '*=' && { _files; return }
local -a lines
lines=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compadd -- ${${lines:#:files}:#*=}
compadd -S '' -- ${(M)lines:#*=}
(( ! ${lines[(Ie):files]} )) || _files
