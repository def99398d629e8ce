#include "replay/recording.h"

#include <unistd.h>

void recording_free(struct recording *recording)
{
    g_clear_pointer(&recording->symbol_loader, symbol_loader_cancel);
    if (recording->file)
        fclose(recording->file);
    else if (recording->fd >= 0)
        close(recording->fd);
    g_clear_pointer(&recording->swapper, page_swapper_free);
    g_array_unref(recording->runs);
    g_clear_pointer(&recording->formats, g_hash_table_unref);
    g_clear_pointer(&recording->catalog, g_ptr_array_unref);
    g_free(recording->printk_formats);
    g_free(recording->thread_names);
    g_free(recording->uname);
    g_free(recording->clock);
    g_free(recording);
}

const char *recording_noun(const struct recording *recording)
{
    return recording->is_snapshot ? "snapshot" : "file";
}
