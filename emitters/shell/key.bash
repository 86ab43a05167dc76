
# Engram's search key for bash.

_engram_pick() {
  local chosen
  chosen=$(@ENGRAM@ pick -- "${READLINE_LINE-}" </dev/tty) || return 0
  READLINE_LINE=$chosen
  READLINE_POINT=2147483647 # the end, whether this bash counts bytes or characters
}

_engram_bind_key() {
  local key='@KEY@' line
  # In vi mode, Alt and a letter is also Esc and that letter.
  local taken=$([[ -o vi && $key == '\e'* ]] && echo yes)
  while IFS= read -r line; do
    [[ $line == *self-insert || $line == *_engram_pick* ]] && continue
    [[ $line == "\"$key"* || $line == "\"${key/'\e'/'\M-'}"* ]] && taken=yes
  done <<<"$(bind -p; bind -s; bind -X)"
  if [[ $taken ]]; then
    echo '@TAKEN@' >&2
  else
    bind -x "\"$key\": _engram_pick"
  fi
}

if [[ $- == *i* ]] && [[ -o emacs || -o vi ]]; then _engram_bind_key; fi
