# shellcheck shell=sh disable=SC2154
plant_player_and_indexer

# Other threads of a busy machine may have waited longer still.
as_typed() {
    case $1 in
    'probesctl summary '*) echo "$1 --top 100" ;;
    'probesctl dump '*)
        times=$(LC_ALL=C awk '$5 ~ /^player-/ && $6 ~ /^indexer-/ {
            printf "-M %s --from %s --to %.6f", $4, $3, $3 + $1 / 1000 + 0.0001; exit }' "$transcript")
        echo "$1" | sed "s/-M 1 --from [0-9.]* --to [0-9.]*/$times/"
        ;;
    *) printf %s "$1" ;;
    esac
}

verify() {
    expect ' [0-9]{2,}\.[0-9]+ ms .* player-[0-9]+ +indexer-[0-9]+$'
    expect 'sched_switch: prev_comm=indexer .*prev_prio=49 .*next_comm=player .*next_prio=89'
    expect_of_perfetto '[0-9]{2,}\.[0-9]+,"indexer"'
}
