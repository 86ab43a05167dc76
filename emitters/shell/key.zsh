
# Engram's search key for zsh.

_engram_pick() {
  emulate -L zsh
  local chosen
  if chosen=$(@ENGRAM@ pick -- "$BUFFER" </dev/tty); then
    BUFFER=$chosen
    CURSOR=$#BUFFER
  fi
  zle reset-prompt
}

_engram_bind_key() {
  emulate -L zsh
  local key='@KEY@'
  # In vi mode, Alt and a letter is also Esc and that letter.
  if [[ $(bindkey $key) != *' '(undefined-key|self-insert|_engram_pick) || -n $(bindkey -p $key) ||
    ($key == '\e'* && $(bindkey '\e') == *vi-cmd-mode) ]]; then
    print -u2 '@TAKEN@'
  else
    zle -N _engram_pick
    bindkey $key _engram_pick
  fi
}

if [[ -o interactive && -o zle ]]; then _engram_bind_key; fi
