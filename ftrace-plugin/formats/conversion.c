#include "formats/conversion.h"

#include <glib.h>

bool conversion_next(const char *text, struct conversion *conversion)
{
    const char *at = strchr(text, '%');

    if (!at)
        return false;
    *conversion =
        (struct conversion){.start = at, .flags_size = strspn(at + 1, "-+ #0123456789.*")};
    for (at++; at <= conversion->start + conversion->flags_size; at++)
        conversion->stars += *at == '*';
    for (size_t i = 0; i < 2 && *at && strchr("hlLzZt", *at); i++)
        conversion->length[i] = *at++;
    if (!*at)
        return false;
    conversion->type = *at++;
    if (conversion->type == 'p' && g_ascii_isalnum(*at))
        conversion->pointer_kind = *at;
    while (conversion->type == 'p' && g_ascii_isalnum(*at))
        at++;
    conversion->end = at;
    return true;
}
