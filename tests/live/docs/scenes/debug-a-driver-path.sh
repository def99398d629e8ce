# shellcheck shell=sh
# The clock's driver allows one user at a time.
exec 9</dev/rtc0

status_of() {
    case $1 in
    *'-- hwclock'*) echo 1 ;;
    *) echo 0 ;;
    esac
}

verify() {
    expect 'funcgraph_entry: .*\|   rtc_dev_open\(\)'
    expect 'result=-16$'
    expect 'do_dentry_open'
}
