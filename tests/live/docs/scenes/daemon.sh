# shellcheck shell=sh
verify() {
    for trace in trace now last; do
        probesctl summary $trace.pftrace | grep sched_switch
    done
}
