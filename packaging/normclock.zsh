#compdef normclock
local clocks='(realtime utc realtime_coarse monotonic monotonic_coarse monotonic_raw boottime)'
local modes='(--list --slices --summary --check --report)'
local kinds='{compadd -S "" process: thread: category: name: source:}'
_arguments -s \
    '(-o --output)'{-o+,--output=}'[write a file, whole or not at all]:file:_files' \
    '(-z --compress)'{-z+,--compress=}'[compress the output]:format:(gzip zstd none)' \
    "--clock=[the output clock]:clock:$clocks" \
    '--shift=[move the whole timeline]:duration' \
    "*--assume-clock=[the clock of packets that name none]:clock:$clocks" \
    '--unplaced=[what becomes of packets whose time is unknown]:action:(keep drop fail)' \
    '--lookahead=[wait at most this far for a late snapshot]:size' \
    '--salvage[skip damage instead of stopping at it]' \
    '--align=[what lines several inputs up]:alignment:(clock none start slice\:)' \
    '*--offset=[move one input]:input and duration' \
    '*--binaries=[name the frames of perf.data from these ELF files]:directory:_directories' \
    '--start=[keep events from this time]:time' \
    '--end=[keep events before this time]:time' \
    '(--start --end)--around=[keep the window of the longest slice with this name]:pattern' \
    '--margin=[widen that window on each side]:duration' \
    "*--keep=[keep only the events that match]:rule:$kinds" \
    "*--drop=[leave out the events that match]:rule:$kinds" \
    '--min-duration=[leave out shorter slices]:duration' \
    '--split=[write consecutive windows]:duration' \
    "$modes--list=-[print the events]::format:(tsv jsonl)" \
    "$modes--slices=-[print whole slices]::format:(tsv jsonl)" \
    "$modes--summary=-[say where the bytes and the time go]::format:(text json)" \
    "$modes--check=-[say what is wrong or lost]::format:(text json)" \
    '--fail-on=[exit with 2 for such a finding]:severity:(error warning)' \
    "$modes--report[write one HTML page that leads to the slow part]" \
    '(-q --quiet)'{-q,--quiet}'[no warnings or progress]' \
    '(-v --verbose)'{-v,--verbose}'[print a closing summary]' \
    '(- *)'{-h,--help}'[print help]' \
    '(- *)'{-V,--version}'[print the version]' \
    '*:trace:_files'
