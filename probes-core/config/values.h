/* Turns validated JSON into the typed values that the host and plugins read. */
#ifndef PROBESD_CONFIG_VALUES_H
#define PROBESD_CONFIG_VALUES_H

#include "config/validate.h"

/* A NULL `object` gives the defaults. */
struct probesd_value *values_new(const json_t *object, option_list options);
void values_free(const struct probesd_value *value);

#endif
