
# Engram's search key for fish.

function _engram_pick
    set -l chosen (@ENGRAM@ pick -- (commandline | string collect) </dev/tty | string collect)
    test -n "$chosen"; and commandline --replace -- $chosen
    commandline --function repaint
end

# fish has its own bindings only from the first prompt on.
function _engram_bind_key --on-event fish_prompt
    functions --erase _engram_bind_key
    set -l mode default
    string match -qr 'vi|hybrid' -- "$fish_key_bindings"; and set mode insert
    if bind --mode $mode @KEY@ 2>/dev/null | string match -qv '*_engram_pick*'
        echo '@TAKEN@' >&2
    else
        bind --mode $mode @KEY@ _engram_pick
    end
end
