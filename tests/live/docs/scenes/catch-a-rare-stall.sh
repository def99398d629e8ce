# shellcheck shell=sh
plant_player_and_indexer

# A busy machine has stalls of its own, which may be saved first.
is_caught() {
    ./player &
    player=$!
    wait $player
    for caught in stall-*.pftrace; do
        ! probesctl why --comm player "$caught" 2>&1 | grep "stall, in player-$player:" >/dev/null || return 0
    done
    return 1
}

meanwhile() {
    eventually is_caught
}

as_typed() {
    echo "$1" | sed "s/stall-0001.pftrace/--comm player ${caught:-}/"
}

verify() {
    expect '^player waited .* behind indexer'
}
