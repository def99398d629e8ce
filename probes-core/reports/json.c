#include "reports/json.h"

json_t *json_of_number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

json_t *json_of_number_if(bool is_known, uint64_t value)
{
    return is_known ? json_of_number(value) : json_null();
}

json_t *json_of_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *json_of_thread(const struct thread_identity *thread)
{
    return json_pack("{sososo}", "pid", json_of_number_if(thread->id >= 0, (uint64_t)thread->id),
                     "tgid", json_of_number_if(thread->process > 0, (uint64_t)thread->process),
                     "comm", json_of_text(*thread->name ? thread->name : NULL));
}

static int print_piece(const char *text, size_t size, void *data)
{
    struct printer *printer = data;

    for (size_t i = 0; i < size; i++) {
        char *at = printer_room(printer, printer->at);

        /* The one control character that jansson leaves as it is. */
        printer->at = text[i] == '\x7f' ? PUT_LITERAL(at, "\\u007f") : mempcpy(at, text + i, 1);
    }
    return 0;
}

void print_json(struct printer *printer, json_t *root)
{
    json_dump_callback(root, print_piece, printer,
                       JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    printer_add(printer, "\n");
    json_decref(root);
}
