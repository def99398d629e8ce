# shellcheck shell=sh
# What every lesson begins with. It also runs in the guests, whose shell is BusyBox's.

transcript=$PWD/../transcript
shims=$PWD/../shims
prefix=$(dirname "$PROBESD_BINDIR")
mkdir "$shims"
: >"$transcript"

export PATH="$shims:$PROBESD_BINDIR:$PATH"
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$PROBESD_BUILD_DIR/stage"
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1

leave() {
    status=$?
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
    cat "$transcript"
    exit "$status"
}
trap leave EXIT
trap 'exit 1' HUP INT TERM

skip() {
    echo "SKIP: $*"
    exit 77
}

# Usage: program PATH [SHELL] <TEXT
program() {
    { echo "#!${2:-/bin/sh}" && cat; } >"$1"
    chmod +x "$1"
}

eventually() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.1
    done
    echo "this never came true: $*"
    exit 1
}

program "$shims/sudo" <<'END'
exec "$@"
END

# For "systemctl enable --now probesd.socket".
start_daemon() {
    mkdir -p /run/probesd
    probesd --listen /run/probesd/control.sock &
    eventually probesctl sessions 2>/dev/null
}

# The reader's hands

takes_signals() {
    grep -q '^SigBlk:.*[1-9a-f]' "/proc/$1/status"
}

# A scene may replace these: a command with the reader's own numbers, the status that it should have,
# what happens before it, and what happens while a recording waits for Ctrl-C.
as_typed() { printf %s "$1"; }
status_of() { echo 0; }
before() { :; }
meanwhile() { sleep 1; }

follow() {
    set -- "$(as_typed "$1")"
    echo "\$ $1" >>"$transcript"
    before "$1"
    status=0
    case $1 in
    'sudo systemctl enable --now probesd.socket') start_daemon ;;
    *'&') eval "$1" >>"$transcript" 2>&1 && eventually takes_signals $! && sleep 0.5 ;;
    *) eval "$1" >>"$transcript" 2>&1 || status=$? ;;
    esac
    # 141 is a pipe that "head" has closed.
    [ "$status" = "$(status_of "$1")" ] || [ "$status" = 141 ] || {
        echo "status $status from: $1"
        exit 1
    }
}

interrupt() {
    follow "$1 &"
    recording=$!
    meanwhile
    kill -INT "$recording"
    wait "$recording"
}

compile_file() {
    follow "cc -std=gnu11 -Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags probesd-plugin) $1"
}

# The scene's `frame` is C that declares what the fragments use, and includes FRAGMENT.
compile_fragment() {
    frame >frame.c
    compile_file "-DFRAGMENT='\"$1\"' frame.c"
}

# Runs on the lesson's newest trace.
query() {
    if [ -z "${PERFETTO_DIR:-}" ]; then
        echo "SKIP: a query needs PERFETTO_DIR"
        return
    fi
    printf %s "$1" >query.sql
    # shellcheck disable=SC2012
    "$PERFETTO_DIR/trace_processor_shell" -q query.sql "$(ls -t ./*.pftrace | head -n 1)" \
        2>>"$transcript" | sed 's/^/perfetto: /' >>"$transcript"
}

# For `verify`

# A command has printed a line like this.
expect() {
    grep -v '^\$ ' "$transcript" | grep -E -- "$1" >/dev/null || {
        echo "no line is like: $1"
        exit 1
    }
}

expect_of_perfetto() {
    [ -z "${PERFETTO_DIR:-}" ] || expect "^perfetto: $1"
}

verify() { :; }

# For the recipes about waiting: "player" wakes every 5 ms, and meanwhile "indexer" takes
# its CPU for 80 ms.
plant_player_and_indexer() {
    chrt -f 50 true || skip "the planted delay needs a real-time priority"
    mkfifo never
    program indexer /bin/bash <<'END'
read -rt 0.2 <>never
for ((end = ${EPOCHREALTIME/[.,]/} + 80000; ${EPOCHREALTIME/[.,]/} < end; )); do :; done
END
    program player /bin/bash <<'END'
taskset -pc "$(taskset -pc $$ | grep -o '[0-9]*$')" $$ >/dev/null
chrt -f -p 10 $$
chrt -f 50 ./indexer &
for _ in {1..150}; do read -rt 0.005 <>never; done
wait
END
}

# For the pages about why: "worker" waits for a lock that "janitor" holds across a sleep.
plant_held_lock() {
    cc -D_GNU_SOURCE -O2 -pthread -o server "$PROBESD_SOURCE_DIR/tests/live/analysis/programs/lock.c"
}
