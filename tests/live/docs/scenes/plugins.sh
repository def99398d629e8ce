# shellcheck shell=sh disable=SC2154
frame() {
    cat <<'END'
#include <probesd/plugin.h>
void frame(struct probesd_source *source, struct probesd_writer *writer, uint64_t forks)
{
#include FRAGMENT
}
END
}

verify() {
    follow 'probesctl dump trace.pftrace'
    expect 'hello\.ticks'
    # The page says that it shows all of the example.
    sed -n '/^#include/,$p' "$prefix/share/doc/probesd/examples/hello.c" | cmp - hello.c
}
