# Completion of packctl for fish. `packctl --complete` knows the commands, flags and packs.

function __packctl_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l answer ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    string join \n -- $answer[2..]

    set -l lead (string match -r -- '^--[^=]*=' "$typed")
    set -l path (string replace -r -- '^--[^=]*=' '' "$typed")
    set -l found
    switch "$answer[1]"
        case files
            set found (__fish_complete_path "$path")
        case folders
            set found (__fish_complete_directories "$path")
        case programs
            set found (complete -C "$typed")
    end
    string join \n -- "$lead"$found
end

complete -c packctl -f -a '(__packctl_complete)'
