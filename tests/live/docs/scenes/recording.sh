# shellcheck shell=sh
tar -xf "$PROBESD_SOURCE_DIR/tests/fixtures/linux-6.12.tar.xz"
mv linux-6.12 SNAPSHOT

verify() {
    follow 'probesctl summary out.pftrace'
    expect sched_switch
}
