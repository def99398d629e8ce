# shellcheck shell=sh disable=SC2154
program "$shims/make" <<'END'
sleep 0.1
END
program server <<'END'
cat /dev/null
END

verify() {
    expect 'sched/sched_switch$'
    # Each line of the page's picture is in the summary of the fixture.
    tar -xf "$PROBESD_SOURCE_DIR/tests/fixtures/linux-6.12.tar.xz"
    probesd --replay linux-6.12 -o fixture.pftrace
    probesctl summary --top 2 fixture.pftrace >printed
    sed -n '/^Duration /,/^```/p' "$PROBESD_SOURCE_DIR/README.md" | sed '$d' >picture
    test -s picture
    if grep -vxFf printed picture; then exit 1; fi
}
