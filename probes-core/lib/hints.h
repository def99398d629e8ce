/* What the hot loops tell the compiler. */
#ifndef PROBESD_LIB_HINTS_H
#define PROBESD_LIB_HINTS_H

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))

/* GLib's go through a variable, by which GCC often loses the hint. */
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Takes the line from other CPUs' caches. GCC's builtin only shares it, unless the build is for one
 * model. */
ALWAYS_INLINE void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
