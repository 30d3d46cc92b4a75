#compdef kpad
# Completion of kpad for zsh.
compadd -- ${(f)"$(kubectl_complete-kpad "${(@)words[2,CURRENT]}")"} || _files
