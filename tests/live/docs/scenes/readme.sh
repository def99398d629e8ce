# shellcheck shell=sh disable=SC2154
program "$shims/make" <<'END'
sleep 0.1
END
plant_held_lock

verify() {
    expect '^worker waited .* in handle_request for janitor, which slept .* in refresh_cache'
    grep -q '>handle_request<' flame.svg
}
