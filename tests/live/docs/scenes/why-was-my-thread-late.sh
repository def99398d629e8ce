# shellcheck shell=sh
plant_player_and_indexer

verify() {
    expect '^player waited [0-9.]+ ms for a CPU behind indexer'
    expect ' player-[0-9]+ +indexer-[0-9]+$'
    expect_of_perfetto '[0-9]{2,}\.[0-9]+,"indexer"'
}
