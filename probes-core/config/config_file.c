#include "config/config_file.h"

#include "config/lexer.h"
#include "config/locate.h"
#include "config/text_format.h"
#include "lib/error.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_FILE = 4 << 20,
    DEEPEST_NESTING = 64,
    /* Parsed, the smallest values take a hundred times their size. */
    MAX_KEYS_AND_VALUES = 100000,
};

struct config_file {
    char *path;
    const char *name; /* for messages */
    GString *text;
};

ConfigFile *config_file_new(const char *path)
{
    ConfigFile *file = g_new(ConfigFile, 1);

    file->path = g_strdup(path);
    file->name = strcmp(path, "-") == 0 ? "standard input" : file->path;
    file->text = g_string_new(NULL);
    return file;
}

void config_file_free(ConfigFile *file)
{
    g_string_free(file->text, true);
    g_free(file->path);
    g_free(file);
}

static bool read_text(const char *path, const char *name, GString *text, GError **error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

    if (!file)
        return fail(error, EINVAL, "cannot read %s: %s", name, g_strerror(errno));
    g_string_set_size(text, LARGEST_FILE + 1);
    g_string_truncate(text, fread(text->str, 1, text->len, file));
    const int cause = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (cause)
        return fail(error, EINVAL, "cannot read %s: %s", name, g_strerror(cause));
    if (text->len > LARGEST_FILE)
        return fail(error, EINVAL, "%s is over the 4 MiB limit of a configuration", name);
    return true;
}

static bool check_limits(const GString *text, GError **error)
{
    int depth = 0;
    int count = 0;

    for (struct lexer lexer = lexer_new(text); lexer.kind != TOKEN_END; lexer_advance(&lexer)) {
        const bool opens = lexer.kind == TOKEN_OPEN || lexer.kind == TOKEN_OPEN_LIST;

        depth += opens - (lexer.kind == TOKEN_CLOSE || lexer.kind == TOKEN_CLOSE_LIST);
        count += opens || lexer.kind == TOKEN_WORD || lexer.kind == TOKEN_STRING;
        if (depth > DEEPEST_NESTING)
            return refuse_at(text, lexer.start, error, "a configuration nests %d deep at most",
                             DEEPEST_NESTING);
        if (count > MAX_KEYS_AND_VALUES)
            return refuse_at(text, lexer.start, error,
                             "a configuration has %d keys and values at most", MAX_KEYS_AND_VALUES);
    }
    return true;
}

json_t *config_parse(GString *text, GError **error)
{
    if (memchr(text->str, '\0', MIN(text->len, 4))) {
        refuse_at(text, text->str, error, "this is UTF-16 or binary; save it as UTF-8");
        return NULL;
    }
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    struct lexer first = lexer_new(text);
    while (first.kind == TOKEN_C_COMMENT)
        lexer_advance(&first);
    if (first.kind == TOKEN_END) {
        refuse_at(text, text->str, error, "the configuration is empty");
        return NULL;
    }
    if (!check_limits(text, error))
        return NULL;
    const bool is_json = *first.start == '{' || *first.start == '[' || *first.start == '"';
    return is_json ? json_text_parse(text, error) : text_format_parse(text, error);
}

static bool add_place(const ConfigFile *file, const char *place, GError **error)
{
    if (!place)
        return false;
    const struct position position = position_of(file->text, place);
    g_prefix_error(error, "%s:%u:%u: ", file->name, position.line, position.column);
    return true;
}

json_t *config_file_load(ConfigFile *file, canonicalize_fn *canonicalize, void *data,
                         GError **error)
{
    GError *refusal = NULL;

    if (!read_text(file->path, file->name, file->text, error))
        return NULL;
    g_autoptr(json_t) given = config_parse(file->text, error);
    if (!given) {
        g_prefix_error(error, "%s:", file->name);
        return NULL;
    }
    json_t *clean = canonicalize(data, given, &refusal);
    if (clean)
        return clean;
    if (!add_place(file, locate_refusal(file->text, refusal->message), &refusal))
        g_prefix_error(&refusal, "%s: ", file->name);
    g_propagate_error(error, refusal);
    return NULL;
}

bool config_file_locate(const ConfigFile *file, GError **refusal)
{
    return add_place(file, locate_refused_value(file->text, (*refusal)->message), refusal);
}
