# shellcheck shell=sh
cc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o planted "$PROBESD_SOURCE_DIR/tests/live/perf/planted.c"
program server <<'END'
exec ./planted hot 600
END

verify() {
    expect '[0-9]{2}\.[0-9]% .* burn$'
    expect ' ms +[0-9]{3} +parse_rows$'
    grep -q '>parse_rows<' hot.svg
}
