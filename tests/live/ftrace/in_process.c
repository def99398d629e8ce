#include "live/ftrace/in_process.h"

#include "config/session_options.h"

#include <unistd.h>

static struct registry *staged_registry(void)
{
    static struct registry *registry;

    if (!registry) {
        g_autofree char *directory =
            g_canonicalize_filename(PLUGINS_FROM_BINDIR, g_getenv("PROBESD_BINDIR"));

        registry = registry_new();
        ck_assert(registry_load_directory(registry, directory, false, NULL));
    }
    return registry;
}

void recorder_add_plugin(const struct probesd_plugin *entry)
{
    struct plugin *plugin = g_new(struct plugin, 1);

    *plugin = (struct plugin){
        .entry = *entry, .path = g_strdup("the test"), .options = g_ptr_array_new()};
    for (option_list option = common_source_options; *option; option++)
        g_ptr_array_add(plugin->options, (void *)*option);
    g_ptr_array_add(plugin->options, NULL);
    g_ptr_array_add(staged_registry()->plugins, plugin);
}

static void on_message(void *data, enum probesd_log_level level G_GNUC_UNUSED, const char *text)
{
    g_string_append_printf(((struct recorder *)data)->messages, "%s\n", text);
}

static void on_ended(void *data, enum status status)
{
    struct recorder *recorder = data;

    recorder->has_ended = true;
    recorder->status = status;
}

struct recorder *recorder_start_json(const char *json)
{
    g_autoptr(json_t) given = json_loads(json, 0, NULL);
    g_autoptr(GError) error = NULL;
    struct recorder *recorder = g_new0(struct recorder, 1);
    const struct session_owner owner = {.message = on_message, .ended = on_ended, .data = recorder};

    ck_assert_msg(given, "not JSON: %s", json);
    recorder->messages = g_string_new(NULL);
    recorder->path = g_strdup("XXXXXX.pftrace");
    recorder->output = g_mkstemp(recorder->path);
    if (!(recorder->config = session_config_new(staged_registry(), given, true, &error)) ||
        !(recorder->session = session_new(recorder->config, &owner, &error)) ||
        !session_setup(recorder->session, &error) ||
        !session_start(recorder->session, recorder->output, &error))
        ck_abort_msg("%s", error->message);
    return recorder;
}

struct recorder *recorder_start(const char *session_keys, const char *ftrace_keys)
{
    g_autofree char *json = session_json(session_keys, ftrace_keys);

    return recorder_start_json(json);
}

static void on_flushed(void *is_done, bool is_complete)
{
    ck_assert(is_complete);
    *(bool *)is_done = true;
}

static void run_loop_until(const bool *is_done)
{
    while (!*is_done)
        g_main_context_iteration(NULL, true);
}

uint64_t recorder_flush(struct recorder *recorder)
{
    bool is_done = false;

    session_flush(recorder->session, on_flushed, &is_done);
    run_loop_until(&is_done);
    return session_counts(recorder->session).bytes;
}

Trace *recorder_stop(struct recorder *recorder)
{
    session_stop(recorder->session);
    run_loop_until(&recorder->has_ended);
    ck_assert_msg(recorder->status == STATUS_DONE, "%.1500s", recorder->messages->str);
    assert_lacks(recorder->messages->str, "lost");
    return trace_load(recorder->path);
}

void recorder_free(struct recorder *recorder)
{
    session_free(recorder->session);
    session_config_free(recorder->config);
    close(recorder->output);
    g_string_free(recorder->messages, true);
    g_free(recorder->path);
    g_free(recorder);
}
