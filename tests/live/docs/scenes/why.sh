# shellcheck shell=sh
plant_held_lock

verify() {
    expect '^worker waited .* in handle_request for janitor, which slept .* in refresh_cache'
}
