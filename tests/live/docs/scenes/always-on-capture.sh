# shellcheck shell=sh
cp "$(command -v sleep)" server
program janitor <<'END'
kill -KILL "$1"
END

before() {
    case $1 in
    'sudo probesctl snapshot '*)
        ./server 600 &
        eventually grep -qx server /proc/$!/comm
        ./janitor $!
        wait $! 2>/dev/null || true
        ;;
    esac
}

verify() {
    expect 'janitor-[0-9]+ .*signal_generate: .*comm=server .*sig=9'
    test -s flight.pftrace
}
