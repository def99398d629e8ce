/* A set of kernel buffers with its settings: one that is made for us, or one that is borrowed. */
#ifndef PROBESD_FTRACE_TRACEFS_INSTANCE_H
#define PROBESD_FTRACE_TRACEFS_INSTANCE_H

#include "tracefs/claim.h"

struct instance {
    int directory;
    char *name;
    struct claim *claim; /* NULL if borrowed */
};

/* Makes a private instance, which is not yet recording. */
struct instance *instance_create(int tracefs, GError **error);
/* Borrows an existing instance, or the top level if `name` is empty. One probesd at a time may. */
struct instance *instance_borrow(int tracefs, const char *name, GError **error);
/* Removes a private instance, and puts a borrowed one back as found. Close its files first. */
bool instance_release(struct instance *instance, GError **error);

/* Writes a control file. The error's code is the kernel's answer. */
bool instance_set(const struct instance *instance, const char *file, const char *value,
                  GError **error);

/* Fails, saying how, if somebody is using the instance in `directory`. */
bool instance_check_idle(int directory, GError **error);

#endif
