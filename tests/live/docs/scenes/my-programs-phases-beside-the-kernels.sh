# shellcheck shell=sh disable=SC2154
verify() {
    sed -n '/print: B|[0-9]*|reply/,/print: E|/p' "$transcript" | grep 'prev_comm=phases .*prev_state=S '
    expect_of_perfetto '"reply","S",[0-9]{2,}\.'
}
