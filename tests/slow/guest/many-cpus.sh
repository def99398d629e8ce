# shellcheck shell=sh
# In a guest: one session of events and samples, with every CPU at work.
cpus=$(nproc)
calls=2000
# The programs and their symbols, and for each CPU its output and its ring of samples.
max_kib=$((32768 + cpus * (512 + 1024)))

fail() {
    echo "FAIL: $*"
    exit 1
}

# One thread emulates all CPUs in turn. If all stayed busy, each would stand still for seconds, so
# they make their calls at once, and then switch for three sampling periods, one after another.
cat >work <<'END'
centiseconds() { read -r seconds _ </proc/uptime && now=${seconds%.*}${seconds#*.}; }
load syscalls "$1"
for cpu in $(seq 0 $(($(nproc) - 1))); do
    taskset -pc "$cpu" $$
    centiseconds
    end=$((now + 30))
    while centiseconds && [ "$now" -lt $end ]; do load sched 200; done
done >/dev/null
grep -E 'VmHWM|Threads' /proc/$PPID/status >status
END
# At the default rate, the timers' interrupts alone can be too much for that thread.
probesd --fail-on-loss --profile --sample-rate 10 -e sched_switch,sched_waking,sys_enter_getppid \
    -o trace -- sh work $calls
probesctl summary trace | head -n 20

# Arguments: the name of an event, and how many of the load's each CPU must have.
cpus_with() {
    probesctl dump -e "$1" --comm load trace | sed -n 's/^[^[]*\[0*\([0-9][0-9]*\)\].*/\1/p' | sort -n | uniq -c |
        awk "\$1 $2" | wc -l
}
[ "$(cpus_with sys_enter_getppid "== $calls")" = "$cpus" ] || fail "a CPU lacks some of its calls"
[ "$(cpus_with sched_switch '>= 100')" = "$cpus" ] || fail "a CPU lacks its switches"
[ "$(cpus_with perf '> 0')" = "$cpus" ] || fail "a CPU has no samples"
probesctl flame --format folded trace | grep -q '^load;.*;main' || fail "no stack reaches main"

cat status
[ "$(awk '/VmHWM/ { print $2 }' status)" -le "$max_kib" ] || fail "the peak is above $max_kib KiB"
echo "PASS: $cpus CPUs"
