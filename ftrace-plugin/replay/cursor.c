#include "replay/cursor.h"

#include "replay/bounds.h"

#define IS_CUT "is cut short"
#define IS_TOO_LARGE "is larger than the limit of 128 MiB"

Cursor cursor_in_file(FILE *file, uint64_t file_size, uint64_t offset, bool is_big_endian)
{
    Cursor cursor = {.file = file, .at = offset, .end = file_size, .is_big_endian = is_big_endian};

    if (offset > file_size || fseeko(file, (off_t)offset, SEEK_SET) != 0)
        cursor_fail(&cursor, "is past the end of the file");
    return cursor;
}

Cursor cursor_in_memory(const void *bytes, size_t size, bool is_big_endian)
{
    return (Cursor){.bytes = bytes, .end = size, .is_big_endian = is_big_endian};
}

void cursor_clear(Cursor *cursor)
{
    g_clear_pointer(&cursor->owned, g_free);
}

void cursor_fail(Cursor *cursor, const char *fault)
{
    if (!cursor->fault)
        cursor->fault = fault;
}

static bool has(Cursor *cursor, uint64_t size)
{
    if (size > cursor->end - cursor->at)
        cursor_fail(cursor, IS_CUT);
    return !cursor->fault;
}

static bool take(Cursor *cursor, void *bytes, size_t size)
{
    if (!has(cursor, size))
        return false;
    if (!cursor->file)
        memcpy(bytes, cursor->bytes + cursor->at, size);
    else if (fread(bytes, 1, size, cursor->file) != size)
        cursor_fail(cursor, "cannot be read");
    cursor->at += size;
    return !cursor->fault;
}

void cursor_skip(Cursor *cursor, uint64_t size)
{
    if (!has(cursor, size))
        return;
    cursor->at += size;
    if (cursor->file && fseeko(cursor->file, (off_t)cursor->at, SEEK_SET) != 0)
        cursor_fail(cursor, "cannot be read");
}

uint64_t take_number(Cursor *cursor, size_t width)
{
    uint64_t number = 0;

    if (!take(cursor, &number, width))
        return 0;
    return cursor->is_big_endian ? GUINT64_FROM_BE(number) >> 8 * (sizeof number - width) : number;
}

char *take_bytes(Cursor *cursor, uint64_t size)
{
    if (has(cursor, size) && size > MAX_DAT_SECTION - cursor->allocated)
        cursor_fail(cursor, IS_TOO_LARGE);
    if (cursor->fault)
        return g_strdup("");
    char *bytes = g_malloc(size + 1);
    cursor->allocated += size;
    bytes[take(cursor, bytes, size) ? size : 0] = '\0';
    return bytes;
}

char *take_blob(Cursor *cursor, size_t width)
{
    return take_bytes(cursor, take_number(cursor, width));
}

char *take_name(Cursor *cursor)
{
    char name[MAX_DAT_NAME];

    for (size_t i = 0; i < sizeof name && take(cursor, &name[i], 1); i++)
        if (!name[i])
            return g_strdup(name);
    cursor_fail(cursor, "has a name of more than 255 bytes");
    return g_strdup("");
}

Cursor cursor_decompress(Cursor *cursor, enum compression compression)
{
    const uint64_t block_size = take_number(cursor, 4);
    const uint64_t size = take_number(cursor, 4);

    if (size > MAX_DAT_SECTION)
        cursor_fail(cursor, IS_TOO_LARGE);
    char *block = take_bytes(cursor, block_size);
    Cursor inside = {.fault = cursor->fault, .is_big_endian = cursor->is_big_endian};
    if (!inside.fault) {
        g_autoptr(Decompressor) decompressor = decompressor_new(compression);

        inside.bytes = inside.owned = g_malloc(size + 1);
        inside.end = size;
        if (!decompress_block(decompressor, block, block_size, inside.owned, size))
            cursor_fail(&inside, "does not decompress");
    }
    g_free(block);
    return inside;
}
