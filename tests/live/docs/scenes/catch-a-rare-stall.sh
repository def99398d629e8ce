# shellcheck shell=sh
plant_player_and_indexer

# A busy machine has stalls of its own, which may be saved first.
is_caught() {
    ./player &
    player=$!
    wait $player
    for caught in stall-*.pftrace; do
        ! probesctl dump -e 'track/*' "$caught" 2>&1 | grep "key=$player\$" >/dev/null || return 0
    done
    return 1
}

meanwhile() {
    eventually is_caught
}

as_typed() {
    echo "$1" | sed "s/stall-0001.pftrace/${caught:-}/; s/ summary / summary --top 100 /"
}

verify() {
    expect "Slow waits.*key=$player\$"
    expect ' [0-9]{2,}\.[0-9]+ ms .* player-[0-9]+ +indexer-[0-9]+$'
}
