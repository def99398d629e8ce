#ifndef PROBESD_SERVICES_ELF_FUNCTIONS_H
#define PROBESD_SERVICES_ELF_FUNCTIONS_H

#include <probesd/elf_functions.h>

extern const struct probesd_elf_function_service elf_function_service;

#endif
