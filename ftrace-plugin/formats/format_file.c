#include "formats/format_file.h"

#include "formats/print_format.h"
#include "lib/files.h"

#define UNUSABLE "the format file of %s is unusable: "

Format *format_from_text(const char *event, const char *text, KernelEnums *enums, GError **error)
{
    g_autofree char *group = g_strndup(event, strcspn(event, "/"));
    Format *format = format_parse(group, text, error);

    if (format)
        print_format_read(format, enums);
    else
        g_prefix_error(error, UNUSABLE, event);
    return format;
}

Format *format_from_file(int directory, const char *event, KernelEnums *enums, GError **error)
{
    g_autofree char *path = g_strconcat("events/", event, "/format", NULL);
    g_autofree char *text = file_read(directory, path);

    if (!text)
        fail(error, EIO, UNUSABLE "%s", event, g_strerror(errno));
    return text ? format_from_text(event, text, enums, error) : NULL;
}

Format *read_format(int directory, const char *event, GError **error)
{
    g_autoptr(KernelEnums) enums = kernel_enums_new(directory);

    return format_from_file(directory, event, enums, error);
}
