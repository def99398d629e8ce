/* A snapshot as libtraceevent sees it. */
#ifndef PROBESD_TESTS_ORACLE_H
#define PROBESD_TESTS_ORACLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <traceevent/event-parse.h>

typedef struct oracle {
    char *snapshot;
    struct tep_handle *tep;
    size_t page_size;
    GHashTable *symbols; /* a set of "ADDRESS NAME", since an address may have several names */
    GHashTable *strings; /* address to string, escaped as in printk_formats */
} Oracle;

Oracle *oracle_open(const char *snapshot);
void oracle_free(Oracle *oracle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Oracle, oracle_free)

typedef void oracle_record_fn(const Oracle *oracle, struct tep_record *record, void *data);
void oracle_walk(const Oracle *oracle, oracle_record_fn *visit, void *data);

/* Whether `name` is a name of the function that holds `address`. */
bool oracle_is_symbol(const Oracle *oracle, uint64_t address, const char *name);

#endif
