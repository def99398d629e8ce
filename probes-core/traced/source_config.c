#include "traced/source_config.h"

#include "config/config_file.h"
#include "config/merge.h"

static json_t *message_to_json(const ProtobufCMessage *message, GError **error);

static json_t *value_to_json(const ProtobufCFieldDescriptor *field, const void *values,
                             size_t index, GError **error)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(((const protobuf_c_boolean *)values)[index]);
    case PROTOBUF_C_TYPE_INT32:
        return json_integer(((const int32_t *)values)[index]);
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(((const uint32_t *)values)[index]);
    case PROTOBUF_C_TYPE_INT64:
        return json_integer(((const int64_t *)values)[index]);
    case PROTOBUF_C_TYPE_STRING: {
        json_t *text = json_string(((char *const *)values)[index]);

        if (!text)
            fail(error, EINVAL, "%s is not UTF-8", field->name);
        return text;
    }
    default: {
        const ProtobufCMessage *message = ((ProtobufCMessage *const *)values)[index];

        /* Of a key that is not supported, validation need only know whether it asks for anything.
         */
        if (message->descriptor == &traced__source_options__opaque__descriptor)
            return json_boolean(message->n_unknown_fields);
        if (!message->n_unknown_fields)
            return message_to_json(message, error);
        fail(error, EINVAL, "%s: field number %u is unknown to this probesd", field->name,
             message->unknown_fields[0].tag);
        return NULL;
    }
    }
}

static size_t count_values(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
    return field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE
               ? G_STRUCT_MEMBER(void *, message, field->offset) != NULL
               : G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) != 0;
}

static json_t *field_to_json(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                             GError **error)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return value_to_json(field, G_STRUCT_MEMBER_P(message, field->offset), 0, error);
    g_autoptr(json_t) list = json_array();
    const void *values = G_STRUCT_MEMBER(void *, message, field->offset);

    for (size_t i = 0; i < count_values(message, field); i++)
        if (json_array_append_new(list, value_to_json(field, values, i, error)) != 0)
            return NULL;
    return g_steal_pointer(&list);
}

static json_t *message_to_json(const ProtobufCMessage *message, GError **error)
{
    g_autoptr(json_t) object = json_object();

    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];

        if (count_values(message, field) &&
            json_object_set_new(object, field->name, field_to_json(message, field, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&object);
}

static bool add_legacy_config(json_t *config, ProtobufCBinaryData bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new_len((const char *)bytes.data, (gssize)bytes.len);
    g_autoptr(json_t) options = config_parse(text, error);

    if (!options) {
        g_prefix_error(error, "legacy_config:");
        return false;
    }
    if (!json_is_object(options))
        return fail(error, EINVAL, "legacy_config must be a JSON object");
    merge_sessions(config, options);
    return true;
}

json_t *source_config_to_json(ProtobufCBinaryData config, const Traced__Placement *placement,
                              GError **error)
{
    /* Its unknown fields are the service's own business, or are for other sources. */
    Traced__SourceOptions *options = traced__source_options__unpack(NULL, config.len, config.data);

    if (!options) {
        fail(error, EINVAL, "its configuration is malformed");
        return NULL;
    }
    g_autoptr(json_t) json = message_to_json(&options->base, error);
    traced__source_options__free_unpacked(options, NULL);
    if (!json ||
        (placement->legacy_config.len && !add_legacy_config(json, placement->legacy_config, error)))
        return NULL;
    json_object_set_new(json, "name", json_string(placement->name));
    return g_steal_pointer(&json);
}
