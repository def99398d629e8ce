#include "reports/escape.h"
#include "reports/flame/call_tree.h"
#include "reports/flame/formats.h"

static double unit_of(const Profile *profile)
{
    if (!profile->is_time)
        return 1;
    return profile->kind == PROFILE_CPU ? (double)profile->sample_time : 1000;
}

GString *profile_as_folded(const Profile *profile, const Profile *before)
{
    static const char *const suffixes[] = {
        [NODE_USER] = "", [NODE_KERNEL] = "_[k]", [NODE_JIT] = "_[j]", [NODE_REMARK] = ""};
    g_autoptr(GPtrArray) nodes = call_tree_new(profile, before);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) lengths = g_array_new(false, true, sizeof(gsize)); /* of `path`, by depth */
    GString *text = g_string_new(NULL);
    const double unit = unit_of(profile);

    for (guint i = 1; i < nodes->len; i++) {
        const struct call_node *node = nodes->pdata[i];
        g_autofree char *name = escape_text(node->name);

        g_array_set_size(lengths, node->depth);
        g_string_truncate(path, g_array_index(lengths, gsize, node->depth - 1));
        /* The format has no way to quote its separator, which Rust has in [u8; 4]. */
        g_string_append_printf(path, "%s%s%s", path->len ? ";" : "", g_strdelimit(name, ";", ','),
                               suffixes[node->kind]);
        g_array_append_val(lengths, path->len);
        if (MAX(node->own[SIDE_AFTER], node->own[SIDE_BEFORE]) <= unit / 2)
            continue;
        g_string_append(text, path->str);
        if (before)
            g_string_append_printf(text, " %.0f", node->own[SIDE_BEFORE] / unit);
        g_string_append_printf(text, " %.0f\n", node->own[SIDE_AFTER] / unit);
    }
    return text;
}
