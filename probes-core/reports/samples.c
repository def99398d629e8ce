#include "reports/samples.h"

const char *frame_name(Analysis *analysis, GPtrArray *cache, const struct trace_frame *frame)
{
    if (frame->index >= cache->len)
        g_ptr_array_set_size(cache, (gint)frame->index + 1);
    const char **name = (const char **)&cache->pdata[frame->index];

    if (!*name) {
        const char *slash = strrchr(frame->file, '/');
        const char *file = slash ? slash + 1 : frame->file;

        if (*frame->function || *file == '[')
            *name = analysis_intern(analysis, *frame->function ? frame->function : file);
        else
            *name = analysis_format(analysis, "[%s]", *file ? file : "unknown");
    }
    return *name;
}
