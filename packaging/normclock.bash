# shellcheck shell=bash
_normclock() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices
    # Bash makes a word of the "=" in --clock=realtime.
    if [[ $word == = ]]; then
        word='' option+='='
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}=
    fi
    case $option in
    --clock | --clock= | --assume-clock | --assume-clock=)
        choices='realtime utc realtime_coarse monotonic monotonic_coarse monotonic_raw boottime' ;;
    -z | --compress | --compress=) choices='gzip zstd none' ;;
    --unplaced | --unplaced=) choices='keep drop fail' ;;
    --keep | --keep= | --drop | --drop=)
        choices='process: thread: category: name: source:'
        compopt -o nospace 2> /dev/null ;;
    --align | --align=) choices='clock none start slice:' ;;
    --fail-on | --fail-on=) choices='error warning' ;;
    --list= | --slices=) choices='tsv jsonl' ;;
    --summary= | --check=) choices='text json' ;;
    *)
        [[ $word == -* ]] || return 0
        choices='--output --compress --clock --shift --assume-clock --unplaced --lookahead --salvage
                 --align --offset --binaries --start --end --around --margin --keep --drop --min-duration
                 --split --list --slices --summary --check --fail-on --report --quiet --verbose --help --version' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _normclock normclock
