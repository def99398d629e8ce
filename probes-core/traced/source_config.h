/* From the binary configuration of a data source to the JSON that a user would have written. */
#ifndef PROBESD_TRACED_SOURCE_CONFIG_H
#define PROBESD_TRACED_SOURCE_CONFIG_H

#include "config/json_file.h"
#include "traced/link.h"

/* `placement` was unpacked from `config`. Nothing is validated. */
json_t *source_config_to_json(ProtobufCBinaryData config, const Traced__Placement *placement,
                              GError **error);

#endif
