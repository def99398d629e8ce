#ifndef PROBESD_CONFIG_DESCRIBE_H
#define PROBESD_CONFIG_DESCRIBE_H

#include "config/validate.h"

/* Prints each option's name, type, default and help to standard output. */
void describe_options(option_list options, int indent);

#endif
