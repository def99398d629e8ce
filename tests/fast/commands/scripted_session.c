#include "scripted_session.h"

void install_plugin(const char *name, const char *path)
{
    g_autofree char *relative = g_strdup_printf("tests/fast/commands/plugins/.libs/%s.so", name);
    g_autofree char *built = build_path(relative);
    g_autofree char *bytes = NULL;
    gsize size = 0;

    ck_assert_msg(g_file_get_contents(built, &bytes, &size, NULL), "cannot read %s", built);
    write_bytes(path, bytes, size);
}

void write_session(const char *keys, const char *sources)
{
    g_autofree char *text = g_strdup_printf("{%s 'data_sources': [%s]}", keys, sources);

    install_plugin("scripted", "plugins/scripted.so");
    write_file("session.json", g_strdelimit(text, "'", '"'));
}

Run *run_session(const char *keys, const char *sources)
{
    write_session(keys, sources);
    return RUN_PROBESD(SESSION_FLAGS, "-o", OUTPUT);
}

void assert_steps(const char *path, const char *track, const char *steps)
{
    g_autoptr(Trace) trace = trace_load(path);
    g_autoptr(GPtrArray) events = trace_track(trace, track);
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < events->len; i++)
        g_string_append_printf(names, i ? " %s" : "%s",
                               ((const struct track_event *)events->pdata[i])->name);
    ck_assert_str_eq(names->str, steps);
}
