# shellcheck shell=sh disable=SC2154
program "$shims/make" <<'END'
sleep 0.1
END
plant_held_lock

verify() {
    expect '^worker waited .* in handle_request for janitor, which slept .* in refresh_cache'
    grep -q '>handle_request<' flame.svg
    # Each line of the page's answer is what the saved trace gives.
    probesctl why --comm worker "$PROBESD_SOURCE_DIR/tests/released/format-2/trace.pftrace" >printed
    sed -n '/^worker waited /,/^```/p' "$PROBESD_SOURCE_DIR/README.md" | sed '$d' >shown
    test -s shown
    if grep -vxFf printed shown; then exit 1; fi
}
