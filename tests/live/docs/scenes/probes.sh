# shellcheck shell=sh
verify() {
    expect ' malloc$'
}
