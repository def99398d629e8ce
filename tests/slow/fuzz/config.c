/* A configuration in either form, through parsing and validation to a config. The input is the
 * file. No source is set up, so nothing that it names is touched. */
#include "config/config_file.h"
#include "config/lexer.h"
#include "config/locate.h"
#include "slow/fuzz/plugins.h"

static void prepare(void)
{
    json_object_seed(1);
    staged_plugins();
}

/* What --print-config shows must mean the same when it is read back. */
static void check_canonical(json_t *clean, bool is_root)
{
    g_autofree char *printed = json_dumps(clean, JSON_ENSURE_ASCII);
    g_autoptr(GString) text = g_string_new(printed);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) parsed = config_parse(text, &error);

    g_assert_no_error(error);
    g_autoptr(json_t) again = config_validate(staged_plugins(), parsed, is_root, &error);
    g_assert_no_error(error);
    g_assert_true(json_equal(again, clean));
}

static void validate(const GString *text, json_t *given, bool is_root)
{
    g_autoptr(GError) error = NULL;
    struct session_config *config = session_config_new(staged_plugins(), given, is_root, &error);

    g_assert_true(!config == (error != NULL));
    if (config) {
        check_canonical(config->json, is_root);
        session_config_free(config);
        return;
    }
    const char *place = locate_refusal(text, error->message);
    if (place) {
        g_assert_true(place >= text->str && place <= text->str + text->len);
        g_assert_cmpuint(position_of(text, place).line, <=, text->len);
    }
}

static void run(struct input input)
{
    g_autoptr(GString) text = g_string_new_len((const char *)input.bytes, (gssize)input.size);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) given = config_parse(text, &error);

    g_assert_true(!given == (error != NULL));
    if (given)
        validate(text, given, input.size % 4);
    else
        g_assert_true(g_ascii_isdigit(*error->message));
}

const struct fuzz_target config_target = {"config", prepare, run};
