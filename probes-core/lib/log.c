#include "lib/log.h"

#include "lib/status_line.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static GString *held;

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
    if (held && stream == stderr)
        g_string_append_printf(held, "%s\n", line->str);
    else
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

void log_hold(void)
{
    held = g_string_new(NULL);
}

void log_release(void)
{
    g_autoptr(GString) lines = g_steal_pointer(&held);

    if (lines)
        fputs(lines->str, stderr);
}

int stdout_divert(void)
{
    const int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

    fflush(stdout);
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return saved;
}

void stdout_restore(int saved)
{
    fflush(stdout);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
}
