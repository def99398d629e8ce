# shellcheck shell=sh
tar -xOf "$PROBESD_SOURCE_DIR/tests/fixtures/trace-cmd/linux-6.12.tar.xz" ./v6.dat >trace.dat

verify() {
    follow 'probesctl summary trace.pftrace'
    expect sched_switch
}
