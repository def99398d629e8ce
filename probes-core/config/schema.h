/* Declared options as a JSON Schema (draft 7), for editors. */
#ifndef PROBESD_CONFIG_SCHEMA_H
#define PROBESD_CONFIG_SCHEMA_H

#include "config/validate.h"

/* Returns the schema of a session, which as yet admits no data source. */
json_t *schema_new(void);
/* `help` may be NULL. */
void schema_add_source(json_t *schema, const char *name, const char *help, option_list options);

#endif
