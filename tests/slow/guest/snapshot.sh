# shellcheck shell=sh
# Functions that record the guest's top-level buffer as a snapshot, with the shell alone.

tracefs=/sys/kernel/tracing

put() {
    echo "$2" >"$tracefs/$1"
}

# Arguments: the buffer size in KiB, then events as group:event.
begin_recording() {
    put tracing_on 0
    put trace_clock boot
    put buffer_size_kb "$1"
    shift
    for event; do
        echo "$event" >>"$tracefs/set_event"
    done
    put tracing_on 1
}

copy_file() {
    [ -e "$tracefs/$1" ] || return 0
    mkdir -p "$snapshot/$(dirname "$1")"
    cat "$tracefs/$1" >"$snapshot/$1"
}

copy_formats() {
    {
        tr : / <"$tracefs/set_event"
        printf 'ftrace/%s\n' print bprint bputs kernel_stack funcgraph_entry funcgraph_exit
    } | sed 's|.*|events/&/format|' >/tmp/formats
    # shellcheck disable=SC2046 # a word for each file
    (cd "$tracefs" && cp --parents $(cat /tmp/formats) "$snapshot")
    chmod -R u+w,a+rX "$snapshot"
}

# The statistics come first, as they are before anything is read.
copy_cpus() {
    for online in /sys/devices/system/cpu/cpu[0-9]*/topology/core_id; do
        cpu=per_cpu/$(echo "$online" | cut -d / -f 6)
        copy_file "$cpu/stats"
        "$PROBESD_BUILD_DIR/tests/slow/guest/drain" "$tracefs/$cpu/trace_pipe_raw" \
            >"$snapshot/$cpu/trace_pipe_raw"
    done
}

# Keeps the functions that the kernel's own text of the trace names, and the one after each, which
# tells where it ends.
copy_named_symbols() {
    tr -cs 'A-Za-z0-9_.' '\n' <"$tracefs/trace" | sort -u >/tmp/words
    grep ' [tTwW] ' /proc/kallsyms | awk '
        NR == FNR { named[$1]; next }
        $3 in named || $3 ~ /^_[se]text$/ { print; last = $1; next }
        last != "" && $1 != last { print; last = "" }' /tmp/words - >"$snapshot/kallsyms"
}

copy_all_symbols() {
    cat /proc/kallsyms >"$snapshot/kallsyms"
}

# Arguments: the absolute path of the directory to make, and one of the two functions above.
save_snapshot() {
    snapshot=$1
    put tracing_on 0
    for file in events/header_page events/header_event printk_formats saved_cmdlines trace_clock \
        buffer_subbuf_size_kb; do
        copy_file "$file"
    done
    uname -srvm >"$snapshot/uname"
    copy_formats
    "$2"
    copy_cpus
}
