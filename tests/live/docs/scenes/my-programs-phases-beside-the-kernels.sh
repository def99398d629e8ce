# shellcheck shell=sh
verify() {
    expect ' reply$'
    expect '^phases slept 5[0-9.]+ ms in main'
    expect_of_perfetto '"reply","S",[0-9]{2,}\.'
}
