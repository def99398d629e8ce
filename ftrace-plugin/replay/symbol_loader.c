#include "replay/symbol_loader.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

struct symbol_loader {
    pthread_t thread;
    bool has_thread;
    atomic_bool is_cancelled;
    const struct probesd_kernel_symbol_service *kallsyms;
    struct probesd_kernel_symbols *symbols;
    const char *reason;
    const char *fault; /* which says more than the reason */

    int fd;
    uint64_t offset; /* of what is still to be read */
    uint64_t end;
    Decompressor *decompressor; /* or NULL */
    struct decompression decompression;
    uint8_t stored[32 * 1024];
};

static ssize_t read_stored(struct symbol_loader *loader, void *bytes, size_t max_size)
{
    const ssize_t size =
        pread(loader->fd, bytes, (size_t)MIN(max_size, loader->end - loader->offset),
              (off_t)loader->offset);

    loader->offset += (uint64_t)MAX(size, 0);
    return size;
}

static ssize_t read_decompressed(struct symbol_loader *loader, void *bytes, size_t max_size)
{
    struct decompression *decompression = &loader->decompression;
    ssize_t size = 0;

    while (!size && !decompression->has_ended) {
        if (!decompression->left) {
            if ((size = read_stored(loader, loader->stored, sizeof loader->stored)) < 0)
                break;
            *decompression = (struct decompression){loader->stored, (size_t)size, false};
        }
        if ((size = decompress_more(loader->decompressor, decompression, bytes, max_size)) < 0)
            loader->fault = "does not decompress";
    }
    return size;
}

static ptrdiff_t read_text(void *data, char *bytes, size_t max_size)
{
    struct symbol_loader *loader = data;

    if (loader->fault || atomic_load(&loader->is_cancelled))
        return -1;
    return loader->decompressor ? read_decompressed(loader, bytes, max_size)
                                : read_stored(loader, bytes, max_size);
}

static void *load(void *data)
{
    struct symbol_loader *loader = data;
    char size[sizeof(uint32_t)];
    size_t left = loader->decompressor ? sizeof size : 0;

    for (ptrdiff_t taken; left && (taken = read_text(loader, size, left)) > 0;)
        left -= (size_t)taken;
    if (left)
        loader->reason = "is cut short";
    else
        loader->symbols = loader->kallsyms->parse(read_text, loader, &loader->reason);
    g_clear_pointer(&loader->decompressor, decompressor_free);
    return NULL;
}

struct symbol_loader *symbol_loader_start(const struct probesd_kernel_symbol_service *kallsyms,
                                          int fd, uint64_t offset, uint64_t stored_size,
                                          enum compression compression)
{
    struct symbol_loader *loader = g_new0(struct symbol_loader, 1);
    pthread_attr_t attributes;
    sigset_t signals;

    loader->kallsyms = kallsyms;
    loader->fd = fd;
    loader->offset = offset;
    loader->end = offset + stored_size;
    loader->decompressor = compression ? decompressor_new(compression) : NULL;
    /* The host has yet to block the signals that it waits for. */
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &signals);
    loader->has_thread = pthread_create(&loader->thread, &attributes, load, loader) == 0;
    pthread_attr_destroy(&attributes);
    if (!loader->has_thread)
        load(loader);
    return loader;
}

struct probesd_kernel_symbols *symbol_loader_finish(struct symbol_loader *loader,
                                                    const char **reason)
{
    if (loader->has_thread)
        pthread_join(loader->thread, NULL);
    struct probesd_kernel_symbols *symbols = loader->symbols;
    *reason = loader->fault ? loader->fault : loader->reason;
    g_free(loader);
    return symbols;
}

void symbol_loader_cancel(struct symbol_loader *loader)
{
    const struct probesd_kernel_symbol_service *kallsyms = loader->kallsyms;
    const char *reason;

    atomic_store(&loader->is_cancelled, true);
    kallsyms->close(symbol_loader_finish(loader, &reason));
}
