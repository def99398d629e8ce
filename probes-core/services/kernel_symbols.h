#ifndef PROBESD_SERVICES_KERNEL_SYMBOLS_H
#define PROBESD_SERVICES_KERNEL_SYMBOLS_H

#include <probesd/kernel_symbols.h>

extern const struct probesd_kernel_symbol_service kernel_symbol_service;

/* `function` may be NULL. */
struct probesd_frame kernel_frame(const char *function);

#endif
