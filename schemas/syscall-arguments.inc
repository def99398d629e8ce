/* Names for the arguments of system calls, which the kernel's formats print as plain numbers. The
 * rows are those of default-types.inc. Values are the kernel's ABI, so they never change, but a few
 * differ between machines. */

#define CALLS(names) "sys_enter_@(" names ")"
#define X86_LIKE "x86_64|i?86|riscv*|loongarch*|s390*"
#define ARM_LIKE "aarch64*|arm*"
#define USUAL X86_LIKE "|" ARM_LIKE "|ppc*"

#define OPEN_CALLS CALLS("open|openat|open_by_handle_at")
#define ACCESS_MODE ENUM(03, {0, "O_RDONLY"}, {1, "O_WRONLY"}, {2, "O_RDWR"})
#define OPEN_FLAGS                                                                             \
    {0100, "O_CREAT"}, {0200, "O_EXCL"}, {0400, "O_NOCTTY"}, {01000, "O_TRUNC"},               \
    {02000, "O_APPEND"}, {04000, "O_NONBLOCK"}, {04010000, "O_SYNC"}, {010000, "O_DSYNC"},     \
    {020000, "FASYNC"}, {01000000, "O_NOATIME"}, {02000000, "O_CLOEXEC"}, {010000000, "O_PATH"}
#define SOCKET_FLAGS FLAGS(~UINT64_C(0xf), {04000, "SOCK_NONBLOCK"}, {02000000, "SOCK_CLOEXEC"})
#define AT_FLAGS                                                                               \
    {0x100, "AT_SYMLINK_NOFOLLOW"}, {0x400, "AT_SYMLINK_FOLLOW"}, {0x800, "AT_NO_AUTOMOUNT"},  \
    {0x1000, "AT_EMPTY_PATH"}, {0x2000, "AT_STATX_FORCE_SYNC"}, {0x4000, "AT_STATX_DONT_SYNC"}
#define SIGNALS                                                                                \
    {1, "SIGHUP"}, {2, "SIGINT"}, {3, "SIGQUIT"}, {4, "SIGILL"}, {5, "SIGTRAP"},               \
    {6, "SIGABRT"}, {7, "SIGBUS"}, {8, "SIGFPE"}, {9, "SIGKILL"}, {10, "SIGUSR1"},             \
    {11, "SIGSEGV"}, {12, "SIGUSR2"}, {13, "SIGPIPE"}, {14, "SIGALRM"}, {15, "SIGTERM"},       \
    {16, "SIGSTKFLT"}, {17, "SIGCHLD"}, {18, "SIGCONT"}, {19, "SIGSTOP"}, {20, "SIGTSTP"},     \
    {21, "SIGTTIN"}, {22, "SIGTTOU"}, {23, "SIGURG"}, {24, "SIGXCPU"}, {25, "SIGXFSZ"},        \
    {26, "SIGVTALRM"}, {27, "SIGPROF"}, {28, "SIGWINCH"}, {29, "SIGIO"}, {30, "SIGPWR"},       \
    {31, "SIGSYS"}
#define CLONE_FLAGS                                                                            \
    {0x100, "CLONE_VM"}, {0x200, "CLONE_FS"}, {0x400, "CLONE_FILES"}, {0x800, "CLONE_SIGHAND"}, \
    {0x1000, "CLONE_PIDFD"}, {0x2000, "CLONE_PTRACE"}, {0x4000, "CLONE_VFORK"},                \
    {0x8000, "CLONE_PARENT"}, {0x10000, "CLONE_THREAD"}, {0x20000, "CLONE_NEWNS"},             \
    {0x40000, "CLONE_SYSVSEM"}, {0x80000, "CLONE_SETTLS"}, {0x100000, "CLONE_PARENT_SETTID"},  \
    {0x200000, "CLONE_CHILD_CLEARTID"}, {0x800000, "CLONE_UNTRACED"},                          \
    {0x1000000, "CLONE_CHILD_SETTID"}, {0x2000000, "CLONE_NEWCGROUP"},                         \
    {0x4000000, "CLONE_NEWUTS"}, {0x8000000, "CLONE_NEWIPC"}, {0x10000000, "CLONE_NEWUSER"},   \
    {0x20000000, "CLONE_NEWPID"}, {0x40000000, "CLONE_NEWNET"}, {0x80000000, "CLONE_IO"}

/* Files */
{CALLS("*"), "dfd|olddfd|newdfd|from_dfd|to_dfd|mountdirfd", .kind = FIELD_KIND_NUMBER, .is_int = true,
 .tables = {ENUM(0xffffffff, {0xffffff9c, "AT_FDCWD"})}},
{CALLS("execveat"), "fd", .kind = FIELD_KIND_NUMBER, .is_int = true,
 .tables = {ENUM(0xffffffff, {0xffffff9c, "AT_FDCWD"})}},
{CALLS("*"), "fd|oldfd|newfd", .kind = FIELD_KIND_NUMBER, .is_int = true},
{OPEN_CALLS, "flags", .kind = FIELD_KIND_HEXADECIMAL, .machines = X86_LIKE,
 .tables = {ACCESS_MODE,
            FLAGS(~UINT64_C(3), OPEN_FLAGS, {020200000, "O_TMPFILE"}, {040000, "O_DIRECT"},
                  {0100000, "O_LARGEFILE"}, {0200000, "O_DIRECTORY"}, {0400000, "O_NOFOLLOW"})}},
{OPEN_CALLS, "flags", .kind = FIELD_KIND_HEXADECIMAL, .machines = ARM_LIKE,
 .tables = {ACCESS_MODE,
            FLAGS(~UINT64_C(3), OPEN_FLAGS, {020040000, "O_TMPFILE"}, {040000, "O_DIRECTORY"},
                  {0100000, "O_NOFOLLOW"}, {0200000, "O_DIRECT"}, {0400000, "O_LARGEFILE"})}},
{CALLS("pipe2|dup3|eventfd2|epoll_create1|inotify_init1|signalfd4|timerfd_create"), "flags",
 .kind = FIELD_KIND_HEXADECIMAL, .machines = USUAL,
 .tables = {FLAGS(UINT64_MAX, {04000, "O_NONBLOCK"}, {02000000, "O_CLOEXEC"})}},
{CALLS("access|faccessat|faccessat2"), "mode", .kind = FIELD_KIND_NUMBER,
 .tables = {FLAGS(UINT64_MAX, {4, "R_OK"}, {2, "W_OK"}, {1, "X_OK"}), ENUM(UINT64_MAX, {0, "F_OK"})}},
{CALLS("unlinkat"), "flag", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {0x200, "AT_REMOVEDIR"})}},
{CALLS("faccessat2"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {0x200, "AT_EACCESS"}, AT_FLAGS)}},
{CALLS("newfstatat|fstatat64|statx|linkat|fchownat|fchmodat2|utimensat|execveat"), "flag|flags",
 .kind = FIELD_KIND_HEXADECIMAL, .tables = {FLAGS(UINT64_MAX, AT_FLAGS)}},
{CALLS("renameat2"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "RENAME_NOREPLACE"}, {2, "RENAME_EXCHANGE"}, {4, "RENAME_WHITEOUT"})}},
{CALLS("lseek|llseek"), "whence", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {0, "SEEK_SET"}, {1, "SEEK_CUR"}, {2, "SEEK_END"}, {3, "SEEK_DATA"},
                 {4, "SEEK_HOLE"})}},
{CALLS("fcntl|fcntl64"), "cmd", .kind = FIELD_KIND_NUMBER, .machines = USUAL,
 .tables = {ENUM(UINT64_MAX, {0, "F_DUPFD"}, {1, "F_GETFD"}, {2, "F_SETFD"}, {3, "F_GETFL"},
                 {4, "F_SETFL"}, {5, "F_GETLK"}, {6, "F_SETLK"}, {7, "F_SETLKW"}, {8, "F_SETOWN"},
                 {9, "F_GETOWN"}, {36, "F_OFD_GETLK"}, {37, "F_OFD_SETLK"}, {38, "F_OFD_SETLKW"},
                 {1030, "F_DUPFD_CLOEXEC"}, {1031, "F_SETPIPE_SZ"}, {1032, "F_GETPIPE_SZ"},
                 {1033, "F_ADD_SEALS"}, {1034, "F_GET_SEALS"})}},
{CALLS("flock"), "cmd", .kind = FIELD_KIND_NUMBER,
 .tables = {FLAGS(UINT64_MAX, {1, "LOCK_SH"}, {2, "LOCK_EX"}, {4, "LOCK_NB"}, {8, "LOCK_UN"})}},
{CALLS("ioctl"), "cmd", .kind = FIELD_KIND_HEXADECIMAL, .machines = X86_LIKE "|" ARM_LIKE,
 .tables = {ENUM(UINT64_MAX, {0x5401, "TCGETS"}, {0x5402, "TCSETS"}, {0x5403, "TCSETSW"},
                 {0x540f, "TIOCGPGRP"}, {0x5410, "TIOCSPGRP"}, {0x5413, "TIOCGWINSZ"},
                 {0x541b, "FIONREAD"}, {0x5421, "FIONBIO"}, {0x5450, "FIONCLEX"},
                 {0x5451, "FIOCLEX"})}},
{CALLS("epoll_ctl"), "op", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {1, "EPOLL_CTL_ADD"}, {2, "EPOLL_CTL_DEL"}, {3, "EPOLL_CTL_MOD"})}},
{CALLS("umask"), "mask", .kind = FIELD_KIND_OCTAL},

/* Memory */
{CALLS("mmap*|mprotect|pkey_mprotect"), "prot", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "PROT_READ"}, {2, "PROT_WRITE"}, {4, "PROT_EXEC"}),
            ENUM(UINT64_MAX, {0, "PROT_NONE"})}},
{CALLS("mmap*"), "flags", .kind = FIELD_KIND_HEXADECIMAL, .machines = X86_LIKE "|" ARM_LIKE,
 .tables = {ENUM(0xf, {1, "MAP_SHARED"}, {2, "MAP_PRIVATE"}, {3, "MAP_SHARED_VALIDATE"}),
            FLAGS(0xfffffff0, {0x10, "MAP_FIXED"}, {0x20, "MAP_ANONYMOUS"}, {0x100, "MAP_GROWSDOWN"},
                  {0x800, "MAP_DENYWRITE"}, {0x2000, "MAP_LOCKED"}, {0x4000, "MAP_NORESERVE"},
                  {0x8000, "MAP_POPULATE"}, {0x10000, "MAP_NONBLOCK"}, {0x20000, "MAP_STACK"},
                  {0x40000, "MAP_HUGETLB"}, {0x80000, "MAP_SYNC"},
                  {0x100000, "MAP_FIXED_NOREPLACE"})}},
{CALLS("mremap"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "MREMAP_MAYMOVE"}, {2, "MREMAP_FIXED"}, {4, "MREMAP_DONTUNMAP"})}},
{CALLS("msync"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "MS_ASYNC"}, {2, "MS_INVALIDATE"}, {4, "MS_SYNC"})}},
{CALLS("madvise|process_madvise"), "behavior", .kind = FIELD_KIND_NUMBER, .machines = USUAL,
 .tables = {ENUM(UINT64_MAX, {0, "MADV_NORMAL"}, {1, "MADV_RANDOM"}, {2, "MADV_SEQUENTIAL"},
                 {3, "MADV_WILLNEED"}, {4, "MADV_DONTNEED"}, {8, "MADV_FREE"}, {9, "MADV_REMOVE"},
                 {10, "MADV_DONTFORK"}, {11, "MADV_DOFORK"}, {14, "MADV_HUGEPAGE"},
                 {15, "MADV_NOHUGEPAGE"}, {16, "MADV_DONTDUMP"}, {17, "MADV_DODUMP"},
                 {20, "MADV_COLD"}, {21, "MADV_PAGEOUT"}, {22, "MADV_POPULATE_READ"},
                 {23, "MADV_POPULATE_WRITE"})}},
{CALLS("*"), "addr|new_addr|start|brk|newsp|tls", .kind = FIELD_KIND_POINTER},
{CALLS("*"), "arg|arg[1-5]", .kind = FIELD_KIND_HEXADECIMAL},
{"sys_exit_@(brk|mmap*|mremap|shmat)", "ret", .kind = FIELD_KIND_POINTER},

/* Processes, signals and time */
{CALLS("clone"), "clone_flags", .kind = FIELD_KIND_HEXADECIMAL, .machines = USUAL,
 .tables = {FLAGS(~UINT64_C(0xff), CLONE_FLAGS), ENUM(0xff, SIGNALS)}},
{CALLS("unshare|setns"), "unshare_flags|flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, CLONE_FLAGS, {0x80, "CLONE_NEWTIME"})}},
{CALLS("wait4|waitid"), "options", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "WNOHANG"}, {2, "WSTOPPED"}, {4, "WEXITED"}, {8, "WCONTINUED"},
                  {0x1000000, "WNOWAIT"}, {0x40000000, "__WALL"})}},
{CALLS("*kill|rt_sigaction|rt_*queueinfo|pidfd_send_signal"), "sig", .kind = FIELD_KIND_NUMBER,
 .machines = USUAL, .tables = {ENUM(UINT64_MAX, SIGNALS)}},
{CALLS("rt_sigprocmask"), "how", .kind = FIELD_KIND_NUMBER, .machines = USUAL,
 .tables = {ENUM(UINT64_MAX, {0, "SIG_BLOCK"}, {1, "SIG_UNBLOCK"}, {2, "SIG_SETMASK"})}},
{CALLS("futex*"), "op", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(0x7f, {0, "FUTEX_WAIT"}, {1, "FUTEX_WAKE"}, {3, "FUTEX_REQUEUE"},
                 {4, "FUTEX_CMP_REQUEUE"}, {5, "FUTEX_WAKE_OP"}, {6, "FUTEX_LOCK_PI"},
                 {7, "FUTEX_UNLOCK_PI"}, {8, "FUTEX_TRYLOCK_PI"}, {9, "FUTEX_WAIT_BITSET"},
                 {10, "FUTEX_WAKE_BITSET"}, {11, "FUTEX_WAIT_REQUEUE_PI"},
                 {12, "FUTEX_CMP_REQUEUE_PI"}, {13, "FUTEX_LOCK_PI2"}),
            FLAGS(0x180, {0x80, "FUTEX_PRIVATE_FLAG"}, {0x100, "FUTEX_CLOCK_REALTIME"})}},
{CALLS("*"), "which_clock|clockid", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {0, "CLOCK_REALTIME"}, {1, "CLOCK_MONOTONIC"},
                 {2, "CLOCK_PROCESS_CPUTIME_ID"}, {3, "CLOCK_THREAD_CPUTIME_ID"},
                 {4, "CLOCK_MONOTONIC_RAW"}, {5, "CLOCK_REALTIME_COARSE"},
                 {6, "CLOCK_MONOTONIC_COARSE"}, {7, "CLOCK_BOOTTIME"}, {11, "CLOCK_TAI"})}},
{CALLS("clock_nanosleep*"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "TIMER_ABSTIME"})}},
{CALLS("?etrlimit|prlimit64"), "resource", .kind = FIELD_KIND_NUMBER, .machines = USUAL,
 .tables = {ENUM(UINT64_MAX, {0, "RLIMIT_CPU"}, {1, "RLIMIT_FSIZE"}, {2, "RLIMIT_DATA"},
                 {3, "RLIMIT_STACK"}, {4, "RLIMIT_CORE"}, {5, "RLIMIT_RSS"}, {6, "RLIMIT_NPROC"},
                 {7, "RLIMIT_NOFILE"}, {8, "RLIMIT_MEMLOCK"}, {9, "RLIMIT_AS"})}},
{CALLS("getrandom"), "flags", .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "GRND_NONBLOCK"}, {2, "GRND_RANDOM"}, {4, "GRND_INSECURE"})}},

/* Sockets */
{CALLS("socket|socketpair"), "family", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {1, "AF_UNIX"}, {2, "AF_INET"}, {10, "AF_INET6"}, {16, "AF_NETLINK"},
                 {17, "AF_PACKET"}, {38, "AF_ALG"}, {40, "AF_VSOCK"}, {44, "AF_XDP"})}},
{CALLS("socket|socketpair"), "type", .kind = FIELD_KIND_HEXADECIMAL, .machines = USUAL,
 .tables = {ENUM(0xf, {1, "SOCK_STREAM"}, {2, "SOCK_DGRAM"}, {3, "SOCK_RAW"}, {5, "SOCK_SEQPACKET"}),
            SOCKET_FLAGS}},
{CALLS("accept4"), "flags", .kind = FIELD_KIND_HEXADECIMAL, .machines = USUAL,
 .tables = {SOCKET_FLAGS}},
{CALLS("send|sendto|sendmsg|sendmmsg|recv|recvfrom|recvmsg|recvmmsg"), "flags",
 .kind = FIELD_KIND_HEXADECIMAL,
 .tables = {FLAGS(UINT64_MAX, {1, "MSG_OOB"}, {2, "MSG_PEEK"}, {0x20, "MSG_TRUNC"},
                  {0x40, "MSG_DONTWAIT"}, {0x80, "MSG_EOR"}, {0x100, "MSG_WAITALL"},
                  {0x2000, "MSG_ERRQUEUE"}, {0x4000, "MSG_NOSIGNAL"}, {0x8000, "MSG_MORE"},
                  {0x4000000, "MSG_ZEROCOPY"}, {0x20000000, "MSG_FASTOPEN"},
                  {0x40000000, "MSG_CMSG_CLOEXEC"})}},
{CALLS("?etsockopt"), "level", .kind = FIELD_KIND_NUMBER, .machines = USUAL,
 .tables = {ENUM(UINT64_MAX, {0, "SOL_IP"}, {1, "SOL_SOCKET"}, {6, "SOL_TCP"}, {17, "SOL_UDP"},
                 {41, "SOL_IPV6"})}},
{CALLS("shutdown"), "how", .kind = FIELD_KIND_NUMBER,
 .tables = {ENUM(UINT64_MAX, {0, "SHUT_RD"}, {1, "SHUT_WR"}, {2, "SHUT_RDWR"})}},
