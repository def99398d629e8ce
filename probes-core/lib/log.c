#include "lib/log.h"

#include "lib/status_line.h"

#include <errno.h>
#include <stdio.h>

G_GNUC_PRINTF(3, 0)
static void print_line(FILE *stream, GString *line, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    for (const char *at = text; *at;) {
        const gunichar character = g_utf8_get_char_validated(at, -1);

        if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
            g_string_append_unichar(line, character);
            at = g_utf8_next_char(at);
        } else {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*at++);
        }
    }
    status_line_make_way();
    fprintf(stream, "%s\n", line->str);
}

void log_message(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(program_invocation_short_name);
    va_list arguments;

    va_start(arguments, format);
    print_line(stderr, g_string_append(line, ": "), format, arguments);
    va_end(arguments);
}

void log_result(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    print_line(stdout, line, format, arguments);
    va_end(arguments);
}
