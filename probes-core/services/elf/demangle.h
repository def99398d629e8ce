#ifndef PROBESD_SERVICES_ELF_DEMANGLE_H
#define PROBESD_SERVICES_ELF_DEMANGLE_H

#include <stddef.h>

/* Longer names are cut. */
#define MAX_NAME_SIZE 1024
/* Longer symbols are not demangled. */
#define MAX_SYMBOL_SIZE 4096

struct demangled {
    size_t length;
    char text[MAX_NAME_SIZE];
};

/* Returns a C++ or Rust name without its parameters or hash, and any other as it is. The result is
 * `name->text`. */
const char *demangle(struct demangled *name, const char *symbol);

#endif
