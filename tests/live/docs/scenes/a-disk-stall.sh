# shellcheck shell=sh
df --output=source . | grep -q '^/dev/' || skip "a disk stall needs TMPDIR on a disk"
cp "$(command -v dd)" server
cp "$(command -v dd)" backup

until_recorded() {
    eventually test -e disk.pftrace
    until [ -e recorded ]; do "$@" if=/dev/zero status=none && sleep 0.1; done
}
until_recorded ./server of=journal bs=4k count=1 conv=fsync &
until_recorded ./backup of=archive bs=1M count=32 conv=fdatasync,notrunc &

before() {
    case $1 in
    'probesctl report '*) touch recorded ;;
    esac
}

verify() {
    expect ' (server|backup)-[0-9]+ +/.*/(journal|archive)$'
    expect 'MiB .* backup'
    expect_of_perfetto '"server",'
}
