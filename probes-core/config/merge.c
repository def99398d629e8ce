#include "config/merge.h"

#include "config/json_file.h"

#include <stdbool.h>
#include <string.h>

static const json_t *source_name(const json_t *source)
{
    return json_object_get(json_object_get(source, "config"), "name");
}

static void merge_lists(json_t *list, json_t *addition, bool of_sources)
{
    const size_t own = json_array_size(list);
    size_t index;
    json_t *added;

    json_array_foreach (addition, index, added) {
        size_t twin = 0;

        while (twin < own && !(of_sources ? json_equal(source_name(json_array_get(list, twin)),
                                                       source_name(added))
                                          : json_equal(json_array_get(list, twin), added)))
            twin++;
        if (twin == own)
            json_array_append_new(list, json_deep_copy(added));
        else if (of_sources)
            merge_sessions(json_array_get(list, twin), added);
    }
}

void merge_sessions(json_t *session, json_t *addition)
{
    const char *key;
    json_t *added;

    json_object_foreach (addition, key, added) {
        json_t *own = json_object_get(session, key);
        /* Before validation, a list of one may lack its brackets. */
        g_autoptr(json_t) list =
            json_is_array(added) ? json_incref(added) : json_pack("[O]", added);

        if (json_is_object(own) && json_is_object(added))
            merge_sessions(own, added);
        else if (json_is_array(own) && strcmp(key, "buffers") != 0)
            merge_lists(own, list, strcmp(key, "data_sources") == 0);
        else
            json_object_set_new(session, key, json_deep_copy(added));
    }
}
