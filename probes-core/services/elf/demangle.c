#include "services/elf/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>

/* Or libiberty would declare it otherwise than the C library. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

struct output {
    struct demangled *name;
    jmp_buf when_full;
};

static bool append(struct demangled *name, const char *text, size_t length)
{
    const size_t count = MIN(length, sizeof name->text - 1 - name->length);

    memcpy(name->text + name->length, text, count);
    name->length += count;
    name->text[name->length] = '\0';
    return count == length;
}

/* A short symbol can stand for gigabytes of text, and libiberty has no other way to be stopped. */
static void take_text(const char *text, size_t length, void *data)
{
    struct output *output = data;

    if (!append(output->name, text, length))
        longjmp(output->when_full, 1);
}

static bool run(struct demangled *name, const char *symbol,
                int (*demangler)(const char *, int, demangle_callbackref, void *))
{
    struct output output = {.name = name};

    name->length = 0;
    if (setjmp(output.when_full))
        return true;
    return demangler(symbol, DMGL_NO_OPTS, take_text, &output) && name->length;
}

const char *demangle(struct demangled *name, const char *symbol)
{
    /* Rust's older names are valid C++ too. */
    if (symbol[0] != '_' || strnlen(symbol, MAX_SYMBOL_SIZE) >= MAX_SYMBOL_SIZE - 1 ||
        (!run(name, symbol, rust_demangle_callback) &&
         !run(name, symbol, cplus_demangle_v3_callback))) {
        name->length = 0;
        append(name, symbol, strnlen(symbol, MAX_NAME_SIZE));
    }
    return name->text;
}
