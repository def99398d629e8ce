# shellcheck shell=sh disable=SC1091,SC2154
# In a guest: records every event of the kernel into ./snapshot, and puts tracefs back.
. "$PROBESD_SOURCE_DIR/tests/slow/guest/snapshot.sh"

mkdir disk
clock=$(sed 's/.*\[//; s/\].*//' "$tracefs/trace_clock")
size=$(sed 's/.*: //; s/)//' "$tracefs/buffer_size_kb")

begin_recording 8192 '*:*'
mount -t ramfs ramfs disk
(cd disk && load files 3)
umount disk
load sched 20
load marks 5 "$tracefs/trace_marker"
sleep 0.05
save_snapshot "$PWD/snapshot" copy_all_symbols

put set_event ''
put trace_clock "$clock"
put buffer_size_kb "$size"
put tracing_on 1
