/* What the fields of events mean in a trace that has no EventType for them: one of format 1, or
 * Perfetto's own. The first row that matches holds. Names are globs, separated by '|'. A row with
 * .before is for kernels older than that. Only names that all kernels agree on belong here. */

#define FIRST_STATES {0x1, "S"}, {0x2, "D"}, {0x4, "T"}, {0x8, "t"}, {0x10, "X"}, {0x20, "Z"}
#define OLD_STATES FIRST_STATES, {0x40, "x"}, {0x80, "K"}, {0x100, "W"}, {0x200, "P"}, {0x400, "N"}

{"sched_switch", "prev_state", .kind = FIELD_KIND_NUMBER, .before = "4.8",
 .tables = {FLAGS(0x7ff, OLD_STATES), ENUM(0x7ff, {0, "R"}), ENUM(0x800, {0x800, "+"})}},
{"sched_switch", "prev_state", .kind = FIELD_KIND_NUMBER, .before = "4.14",
 .tables = {FLAGS(0xfff, OLD_STATES, {0x800, "n"}), ENUM(0xfff, {0, "R"}),
            ENUM(0x1000, {0x1000, "+"})}},
{"sched_switch", "prev_state", .kind = FIELD_KIND_NUMBER,
 .tables = {FLAGS(0xff, FIRST_STATES, {0x40, "P"}, {0x80, "I"}), ENUM(0xff, {0, "R"}),
            ENUM(0x100, {0x100, "+"})}},
{"softirq_entry|softirq_exit|softirq_raise", "vec", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {0, "HI"}, {1, "TIMER"}, {2, "NET_TX"}, {3, "NET_RX"}, {4, "BLOCK"},
                 {5, "IRQ_POLL"}, {6, "TASKLET"}, {7, "SCHED"}, {8, "HRTIMER"}, {9, "RCU"})}},
{"inet_sock_set_state|tcp_retransmit_skb", "oldstate|newstate|state", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {1, "TCP_ESTABLISHED"}, {2, "TCP_SYN_SENT"}, {3, "TCP_SYN_RECV"},
                 {4, "TCP_FIN_WAIT1"}, {5, "TCP_FIN_WAIT2"}, {6, "TCP_TIME_WAIT"}, {7, "TCP_CLOSE"},
                 {8, "TCP_CLOSE_WAIT"}, {9, "TCP_LAST_ACK"}, {10, "TCP_LISTEN"},
                 {11, "TCP_CLOSING"}, {12, "TCP_NEW_SYN_RECV"})}},
{"inet_sock_set_state|tcp_retransmit_skb", "saddr|daddr", .kind = FIELD_KIND_IP_ADDRESS},
{"kprobe_event", "type", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {1, "entry"}, {2, "return"}, {3, "hit"})}},
{"sys_enter|sys_exit", "id", .kind = FIELD_KIND_SYSCALL},
{"sys_exit|sys_exit_*", "ret", .kind = FIELD_KIND_RESULT},
{"kernel_stack|user_stack", "caller", .kind = FIELD_KIND_STACK},
{"*", "call_site|caller|fun|func|function|handler|ip|location|parent_ip|shrink", .kind = FIELD_KIND_SYMBOL},
{"*", "dev|s_dev|old_dev", .kind = FIELD_KIND_DEVICE},
{"*", "timer|hrtimer", .kind = FIELD_KIND_POINTER},
{"*", "*time*|now|*expires|*_ns|*_ts|*clock*", .kind = FIELD_KIND_NUMBER},
{"*", "args|*flags|*addr|*address|*ptr|*_ip|pfn|*mask", .kind = FIELD_KIND_HEXADECIMAL},
