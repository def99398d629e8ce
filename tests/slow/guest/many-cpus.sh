# shellcheck shell=sh
# In a guest: one session of events and samples, with every CPU at work.
cpus=$(nproc)
calls=2000
# What docs/reliability.md counts for a session, without the kernel's buffers, and the symbols.
max_kib=$((8192 + cpus * 512 + 32768))

fail() {
    echo "FAIL: $*"
    exit 1
}

# One thread emulates all CPUs in turn. If all stayed busy, each would stand still for seconds, so
# they make their calls at once, and then compute one after another.
cat >work <<END
load syscalls $calls
for cpu in \$(seq 0 $((cpus - 1))); do
    taskset -c \$cpu sh -c 'load sched 50; i=0; while [ \$i -lt 1000 ]; do i=\$((i + 1)); done'
done >/dev/null
grep -E 'VmHWM|Threads' /proc/\$PPID/status >status
END
probesd --fail-on-loss --profile -e sched_switch,sched_waking,sys_enter_getppid -o trace -- sh work
probesctl summary trace | head -n 20

# Arguments: the name of an event, and how many of it each CPU must have.
cpus_with() {
    probesctl dump -e "$1" trace | sed -n 's/^[^[]*\[0*\([0-9][0-9]*\)\].*/\1/p' | sort -n | uniq -c |
        awk "\$1 $2" | wc -l
}
[ "$(cpus_with sys_enter_getppid ">= $calls")" = "$cpus" ] || fail "a CPU lacks some of its calls"
[ "$(cpus_with sched_switch '>= 100')" = "$cpus" ] || fail "a CPU lacks its switches"
[ "$(cpus_with perf '> 0')" = "$cpus" ] || fail "a CPU has no samples"
probesctl flame --format folded trace | grep -q '^load;.*;main' || fail "no stack reaches main"

cat status
[ "$(awk '/VmHWM/ { print $2 }' status)" -le "$max_kib" ] || fail "the peak is above $max_kib KiB"
echo "PASS: $cpus CPUs"
