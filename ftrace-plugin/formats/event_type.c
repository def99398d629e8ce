#include "formats/event_type.h"

#include "formats/disclosure.h"
#include "lib/message_init.h"
#include "trace_fields.h"

#include <probesd/writer.h>

enum {
    /* Of all the names of one event, which must fit in a packet with it. */
    MAX_TABLES_SIZE = 48 * 1024,
};

static Pftrace__FieldKind kind_of_number(const struct format *format, const struct field *field)
{
    const bool is_raw_syscall = strcmp(format->group, "raw_syscalls") == 0;

    if (is_raw_syscall || strcmp(format->group, "syscalls") == 0) {
        if (strcmp(field->name, is_raw_syscall ? "id" : "__syscall_nr") == 0)
            return PFTRACE__FIELD_KIND__FIELD_KIND_SYSCALL;
        if (strcmp(field->name, "ret") == 0)
            return PFTRACE__FIELD_KIND__FIELD_KIND_RESULT;
        /* The kernel prints every argument in hexadecimal. */
        return field->is_array || strchr(field->type, '*') ||
                       matches_any(field->name, "*flags|*addr|prot")
                   ? PFTRACE__FIELD_KIND__FIELD_KIND_HEXADECIMAL
               : strstr(field->type, "mode_t") ? PFTRACE__FIELD_KIND__FIELD_KIND_OCTAL
                                               : PFTRACE__FIELD_KIND__FIELD_KIND_NUMBER;
    }
    switch (field->shown_as) {
    case SHOWN_AS_HEXADECIMAL:
        return PFTRACE__FIELD_KIND__FIELD_KIND_HEXADECIMAL;
    case SHOWN_AS_OCTAL:
        return PFTRACE__FIELD_KIND__FIELD_KIND_OCTAL;
    case SHOWN_AS_CHARACTER:
        return PFTRACE__FIELD_KIND__FIELD_KIND_CHARACTER;
    case SHOWN_AS_IP_ADDRESS:
        return PFTRACE__FIELD_KIND__FIELD_KIND_IP_ADDRESS;
    default:
        return field_has_flags(field) ? PFTRACE__FIELD_KIND__FIELD_KIND_HEXADECIMAL
                                      : PFTRACE__FIELD_KIND__FIELD_KIND_NUMBER;
    }
}

Pftrace__FieldKind field_kind(const struct format *format, const struct field *field,
                              uint32_t long_size)
{
    switch (field_value_type(format, field, long_size).meaning) {
    case MEANS_NUMBER:
    case MEANS_NUMBERS:
        return kind_of_number(format, field);
    case MEANS_DEVICE:
        return PFTRACE__FIELD_KIND__FIELD_KIND_DEVICE;
    case MEANS_POINTER:
    case MEANS_STRING_POINTER:
        return PFTRACE__FIELD_KIND__FIELD_KIND_POINTER;
    case MEANS_CODE_ADDRESS:
        return PFTRACE__FIELD_KIND__FIELD_KIND_SYMBOL;
    case MEANS_STACK:
        return PFTRACE__FIELD_KIND__FIELD_KIND_STACK;
    case MEANS_IP_ADDRESS:
    case MEANS_SOCKET_ADDRESS:
        return PFTRACE__FIELD_KIND__FIELD_KIND_IP_ADDRESS;
    case MEANS_CPU_MASK:
    case MEANS_HARDWARE_ADDRESS:
    case MEANS_BYTES:
        return PFTRACE__FIELD_KIND__FIELD_KIND_HEXADECIMAL;
    default:
        return PFTRACE__FIELD_KIND__FIELD_KIND_TEXT;
    }
}

void message_append(GByteArray *bytes, uint32_t number, const ProtobufCMessage *message)
{
    const size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t head[PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE];
    const uint8_t *end =
        probesd_encode_varint(probesd_encode_tag(head, number, PROBESD_WIRE_BYTES), size);

    g_byte_array_append(bytes, head, (guint)(end - head));
    g_byte_array_set_size(bytes, bytes->len + (guint)size);
    protobuf_c_message_pack(message, bytes->data + bytes->len - size);
}

static void free_field(void *field)
{
    g_free(((Pftrace__EventType__Field *)field)->name);
    g_free(field);
}

void event_type_append(GByteArray *bytes, const struct format *format, const GPtrArray *fields,
                       uint32_t long_size, bool is_restricted)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(free_field);
    size_t tables_size = 0;

    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        const struct value_type type = field_value_type(format, field, long_size);
        const Pftrace__FieldKind kind = is_restricted && !field_is_public(format, field, long_size)
                                            ? PFTRACE__FIELD_KIND__FIELD_KIND_WITHHELD
                                            : field_kind(format, field, long_size);

        for (guint j = 0; j < field->tables->len; j++)
            tables_size += pftrace__name_table__get_packed_size(field->tables->pdata[j]);
        const bool has_names = type.meaning == MEANS_NUMBER && tables_size <= MAX_TABLES_SIZE;
        const Pftrace__EventType__Field message = {
            MESSAGE_OF(pftrace__event_type__field),
            .name = field_unique_name(format, field),
            .has_kind = kind != PFTRACE__FIELD_KIND__FIELD_KIND_NUMBER,
            .kind = kind,
            PRESENT(size, type.meaning == MEANS_NUMBER || type.meaning == MEANS_NUMBERS
                              ? type.width
                              : field->size),
            .has_is_signed = type.is_signed,
            .is_signed = type.is_signed,
            .n_tables = has_names ? field->tables->len : 0,
            .tables = (Pftrace__NameTable **)field->tables->pdata};
        g_ptr_array_add(messages, g_memdup2(&message, sizeof message));
    }
    const Pftrace__EventType message = {MESSAGE_OF(pftrace__event_type), .group = format->group,
                                        .name = format->name, .n_fields = messages->len,
                                        .fields = (Pftrace__EventType__Field **)messages->pdata};
    message_append(bytes, BUNDLE_TYPES, &message.base);
}
