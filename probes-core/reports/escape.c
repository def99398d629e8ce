#include "reports/escape.h"

enum {
    LONGEST_CHARACTER = 4
};

G_STATIC_ASSERT(LONGEST_ESCAPED_PIECE *ESCAPE_GROWTH < PRINTER_ROOM / 2);

static bool is_harmful(gunichar character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) || character == 0x61c ||
           character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *put_code(char *at, const char *prefix, unsigned digits, gunichar code)
{
    at = stpcpy(at, prefix);
    while (digits--)
        *at++ = "0123456789abcdef"[code >> 4 * digits & 0xf];
    return at;
}

/* Moves `text` past one character, or one byte that is part of none. */
static char *put_unusual(char *at, const char **text, const char *end, enum notation notation)
{
    const char *start = *text;
    const uint8_t byte = (uint8_t)*start;
    const gunichar character = byte < 0x80 ? byte : g_utf8_get_char_validated(start, end - start);

    if (!g_unichar_validate(character)) {
        ++*text;
        return notation == AS_JSON ? PUT_LITERAL(at, "\\ufffd") : put_code(at, "\\x", 2, byte);
    }
    *text = g_utf8_next_char(start);
    if (character == '\n')
        return PUT_LITERAL(at, "\\n");
    if (character == '\t')
        return PUT_LITERAL(at, "\\t");
    if (is_harmful(character))
        return notation == AS_JSON || character >= 0x80 ? put_code(at, "\\u", 4, character)
                                                        : put_code(at, "\\x", 2, character);
    if (notation == AS_JSON && (character == '"' || character == '\\'))
        *at++ = '\\';
    return mempcpy(at, start, (size_t)(*text - start));
}

char *put_escaped(char *at, const char *text, size_t size, enum notation notation)
{
    /* A bit for each of the characters below 0x80 that are never escaped. */
    static const uint64_t is_plain[4] = {UINT64_C(0xfffffffb00000000),
                                         UINT64_C(0x7fffffffefffffff)};

    if (!size)
        return at;
    for (const char *const end = text + size; text < end;) {
        const uint8_t byte = (uint8_t)*text;

        if (G_LIKELY(is_plain[byte / 64] >> byte % 64 & 1)) {
            *at++ = *text++;
        } else {
            const char *rest = text;

            at = put_unusual(at, &rest, end, notation);
            text = rest;
        }
    }
    return at;
}

char *print_long_escaped(struct printer *printer, char *at, const char *text, size_t size,
                         enum notation notation)
{
    while (size) {
        size_t piece = MIN(size, LONGEST_ESCAPED_PIECE - LONGEST_CHARACTER);

        for (int i = 1; i < LONGEST_CHARACTER && piece < size && (text[piece] & 0xc0) == 0x80; i++)
            piece++;
        at = put_escaped(printer_room(printer, at), text, piece, notation);
        text += piece;
        size -= piece;
    }
    return at;
}

char *escape_text(const char *text)
{
    char *escaped = g_malloc_n(strlen(text) + 1, ESCAPE_GROWTH);

    *put_escaped(escaped, text, strlen(text), AS_TEXT) = '\0';
    return escaped;
}
