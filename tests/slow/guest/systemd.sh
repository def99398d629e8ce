# shellcheck shell=sh disable=SC2317,SC2086
# In a guest: the Debian package under systemd. Each step begins where the last one ended.
tracefs=/sys/kernel/tracing
planted=/opt/planted

fail() {
    echo "$*"
    journalctl --no-pager -n 10 -u probesd.service -u probesd.socket
    exit 1
}

# Arguments: a pattern, and a command that must succeed and print it.
prints() {
    pattern=$1
    shift
    "$@" >output 2>&1 || fail "$* failed: $(cat output)"
    grep -Eq -e "$pattern" output || fail "$* did not print $pattern: $(head -n 40 output)"
}

record() {
    probesctl record --fail-on-loss --force -o trace "$@" 2>output || fail "$* failed: $(cat output)"
    [ ! -s output ] || fail "$* gave a warning: $(cat output)"
}

wait_until() {
    for _ in $(seq 300); do
        ! "$@" || return 0
        sleep 0.2
    done
    fail "it never happened: $*"
}

service_has() { [ "$(systemctl show --value -p "$1" probesd.service)" = "$2" ]; }
daemon_pid() { systemctl show --value -p MainPID probesd.service; }
folded() { probesctl flame --format folded "$@" trace; }
as() { user=$1 && shift && setpriv --reuid "$user" --regid "$user" --init-groups "$@"; }
left_in_tracefs() { ls $tracefs/instances && cat $tracefs/dynamic_events; }
tracefs_is_clean() { [ -z "$(left_in_tracefs)" ]; }

the_socket_starts_the_old_daemon() {
    prints 'Setting up' dpkg --install /opt/old.deb
    useradd --groups probesd member
    useradd stranger
    service_has ActiveState inactive || fail "the daemon runs before any client has come"
    probesctl record --detach --name old -e sched_switch -o old.pftrace
    prints '0\.2\.0' "/proc/$(daemon_pid)/exe" --version
    cp /usr/bin/probesctl old-probesctl
}

an_upgrade_ends_its_session_and_replaces_it() {
    prints 'over \(0\.2\.0\)' dpkg --install /opt/new.deb
    prints sched_switch probesctl summary old.pftrace
    ! grep '^probesctl:' output || fail "the old daemon's trace is not whole"
    tracefs_is_clean || fail "$(left_in_tracefs)"
    record -t 200ms
    prints "$(dpkg-deb --field /opt/new.deb Version)" "/proc/$(daemon_pid)/exe" --version
    ./old-probesctl record -t 200ms -e sched_switch -o old-client.pftrace
    prints sched_switch probesctl summary old-client.pftrace
}

the_socket_starts_the_new_daemon() {
    systemctl --quiet is-enabled probesd.socket
    systemctl --quiet stop probesd.service
    service_has Result success || fail "the daemon did not stop well"
    record -t 200ms
    prints sched_switch probesctl summary trace
    prints 'NoNewPrivs:.1' cat "/proc/$(daemon_pid)/status"
    prints 'Seccomp:.2' cat "/proc/$(daemon_pid)/status"
}

only_the_group_gets_in() {
    as member probesctl record --sample-rate 499 -F -o member.pftrace -- $planted hot 500
    prints '^planted;.*;main;parse_rows;burn' probesctl flame --format folded member.pftrace
    ! as stranger probesctl sessions || fail "a stranger got in"
}

a_profile_names_user_and_kernel_frames() {
    record --sample-rate 499 -F -- sh -c "$planted hot 500; $planted open 20000"
    prints '^planted;_start;.*;main;parse_rows;burn' folded
    prints ';main;load_settings;.*;path_openat_\[k\]' folded
}

a_block_has_its_stack_and_its_waker() {
    record --off-cpu -F -- $planted lock 5
    prints '^worker;.*;handle_request;.*\[woken by\].*;refresh_cache;.*janitor' folded --wakers
}

a_probed_call_returns() {
    record -u "$planted:parse_rows" -F -- $planted hot 100
    prints parse_rows probesctl report spans trace
    prints duration_ns probesctl dump --json trace
}

a_service_is_chosen_by_its_cgroup() {
    systemctl start chosen.slice
    cp $planted /opt/bystander
    record --cgroup /sys/fs/cgroup/chosen.slice --sample-rate 499 -s openat -- sh -c \
        "/opt/bystander hot 300; systemd-run --quiet --service-type oneshot --slice chosen $planted hot 300"
    prints '^planted;.*;parse_rows' folded
    prints 'planted-.*openat' probesctl dump trace
    ! grep 'bystander-' output || fail "a process outside the cgroup was recorded"
}

the_log_files_and_processes_are_named() {
    cat >config <<END
data_sources { config { name: "linux.kmsg" } }
data_sources { config { name: "linux.system_info" } }
data_sources { config { name: "linux.sys_stats" sys_stats_config { meminfo_period_ms: 100 } } }
data_sources { config { name: "linux.process_stats" process_stats_config { record_arguments: true } } }
END
    # shellcheck disable=SC2016 # the command's own text must not say 7
    record --preset sched --preset pagecache -c config -- sh -c \
        'echo planted line >/dev/kmsg; echo text >/opt/planted-file; sleep 1; (exit $((3 + 4))); sleep 1'
    prints 'planted line' probesctl dump trace
    prints /opt/planted-file probesctl dump trace
    prints sys_stats probesctl dump --json trace
    prints 'exit 7' probesctl report processes trace
}

a_crash_is_cleaned_up_and_the_daemon_comes_back() {
    probesctl record --detach --name doomed -e sched_switch -k vfs_read -u "$planted:burn" -o doomed.pftrace
    ! tracefs_is_clean || fail "the session is not in tracefs"
    kill -KILL "$(daemon_pid)"
    wait_until service_has NRestarts 1
    wait_until service_has ActiveState active
    tracefs_is_clean || fail "$(left_in_tracefs)"
    record -t 200ms
    prints sched_switch probesctl summary trace
}

removal_leaves_nothing() {
    probesctl record --detach --name last -e sched_switch -o last.pftrace
    prints Purging dpkg --purge probesd
    service_has ActiveState inactive || fail "the daemon still runs"
    tracefs_is_clean || fail "$(left_in_tracefs)"
    [ -z "$(find /etc/systemd /lib/systemd -name 'probesd*')" ] || fail "a unit is left"
}

status=0
for step in \
    the_socket_starts_the_old_daemon \
    an_upgrade_ends_its_session_and_replaces_it \
    the_socket_starts_the_new_daemon \
    only_the_group_gets_in \
    a_profile_names_user_and_kernel_frames \
    a_block_has_its_stack_and_its_waker \
    a_probed_call_returns \
    a_service_is_chosen_by_its_cgroup \
    the_log_files_and_processes_are_named \
    a_crash_is_cleaned_up_and_the_daemon_comes_back \
    removal_leaves_nothing; do
    # In a condition, a shell would ignore -e.
    $step &
    if wait $!; then echo "PASS: $step"; else echo "FAIL: $step" && status=1; fi
done
exit $status
