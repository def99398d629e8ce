# shellcheck shell=sh
verify() {
    eventually test -s live-0001.pftrace
}
