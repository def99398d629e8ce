# shellcheck shell=sh
# In a guest: the live tests that /suites names, which build their own programs.

# The scripts of a foreign system's packages have not run.
if ! command -v cc >/dev/null; then
    ln -s gcc /usr/bin/cc
    ln -s g++ /usr/bin/c++
    ldconfig
fi
mount -t cgroup2 cgroup2 /sys/fs/cgroup
# Until this file has been written, as systemd does, new cgroups lack the perf_event controller.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
# Emulated interrupts are slow, and the kernel would lower the sample rate for good.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

status=0
read -r suites </suites
for suite in $suites; do
    echo "$suite:"
    python3 "$PROBESD_SOURCE_DIR/tests/live/$suite.py" --verbose || status=1
done
exit $status
