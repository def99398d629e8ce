/* The JSON that the reading commands build and print. */
#ifndef PROBESD_REPORTS_JSON_H
#define PROBESD_REPORTS_JSON_H

#include "model/threads.h"
#include "reports/printer.h"

#include <jansson.h>

json_t *json_of_number(uint64_t value);
/* These give null for what is not known. A byte that is not UTF-8 becomes U+FFFD. */
json_t *json_of_number_if(bool is_known, uint64_t value);
json_t *json_of_text(const char *text);
/* An object with pid, tgid and comm. */
json_t *json_of_thread(const struct thread_identity *thread);

static inline uint64_t json_get_number(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* NULL if there is none. */
static inline const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Safe to show on a terminal. It takes `root`. */
void print_json(struct printer *printer, json_t *root);

#endif
