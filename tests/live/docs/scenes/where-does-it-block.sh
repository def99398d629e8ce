# shellcheck shell=sh
cc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o planted "$PROBESD_SOURCE_DIR/tests/live/perf/planted.c"
program server <<'END'
exec ./planted lock 5
END

verify() {
    expect 'worker +janitor +handle_request .* <- refresh_cache'
    grep -q '>handle_request<' waits.svg
}
