#include "pprof_fields.h"
#include "reports/escape.h"
#include "reports/flame/formats.h"

#include <probesd/writer.h>
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    DEFAULT_MEMORY_LEVEL = 8,
};

/* The tables give ids by text, so that two profiles share what is equal. */
struct pprof {
    GString *bytes;
    GHashTable *strings;
    GHashTable *mappings;
    GHashTable *functions;
    GHashTable *locations;
    GHashTable *known_frames; /* locations, by the address of a trace_frame or of a remark */
};

static void add_head(GString *message, uint32_t field, enum probesd_wire_type type, uint64_t value)
{
    uint8_t bytes[PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE];
    const uint8_t *end = probesd_encode_varint(probesd_encode_tag(bytes, field, type), value);

    g_string_append_len(message, (const char *)bytes, end - bytes);
}

static void add_number(GString *message, uint32_t field, uint64_t value)
{
    add_head(message, field, PROBESD_WIRE_VARINT, value);
}

static void add_bytes(GString *message, uint32_t field, const GString *bytes)
{
    add_head(message, field, PROBESD_WIRE_BYTES, bytes->len);
    g_string_append_len(message, bytes->str, (gssize)bytes->len);
}

/* Takes over `key`. Ids count from 1. Returns whether it is new. */
static bool find_id(GHashTable *ids, char *key, uint64_t *id)
{
    *id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key));
    if (*id) {
        g_free(key);
        return false;
    }
    *id = g_hash_table_size(ids) + 1;
    return g_hash_table_insert(ids, key, GUINT_TO_POINTER(*id));
}

static uint64_t string_index(struct pprof *pprof, const char *text)
{
    uint64_t id;

    if (find_id(pprof->strings, g_strdup(text), &id)) {
        g_autofree char *safe = escape_text(text);
        g_autoptr(GString) bytes = g_string_new(safe);

        add_bytes(pprof->bytes, PPROF_STRING_TABLE, bytes);
    }
    return id - 1;
}

static uint64_t mapping_id(struct pprof *pprof, const struct trace_frame *frame)
{
    uint64_t id;

    if (find_id(pprof->mappings, g_strconcat(frame->build_id, " ", frame->file, NULL), &id)) {
        g_autoptr(GString) mapping = g_string_new(NULL);

        add_number(mapping, PPROF_MAPPING_ID, id);
        add_number(mapping, PPROF_MAPPING_FILENAME, string_index(pprof, frame->file));
        add_number(mapping, PPROF_MAPPING_BUILD_ID, string_index(pprof, frame->build_id));
        add_number(mapping, PPROF_MAPPING_HAS_FUNCTIONS, true);
        add_bytes(pprof->bytes, PPROF_MAPPING, mapping);
    }
    return id;
}

/* Without a system name, pprof shows the name as it is. */
static uint64_t function_id(struct pprof *pprof, const char *name, const char *source)
{
    uint64_t id;

    if (find_id(pprof->functions, g_strconcat(name, "\n", source, NULL), &id)) {
        g_autoptr(GString) function = g_string_new(NULL);

        add_number(function, PPROF_FUNCTION_ID, id);
        add_number(function, PPROF_FUNCTION_NAME, string_index(pprof, name));
        add_number(function, PPROF_FUNCTION_FILENAME, string_index(pprof, source));
        add_bytes(pprof->bytes, PPROF_FUNCTION, function);
    }
    return id;
}

static uint64_t location_id(struct pprof *pprof, const struct profile_frame *step)
{
    const struct trace_frame *frame = step->frame;
    void *key = frame ? (void *)frame : (void *)step->name;
    uint64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->known_frames, key));

    if (id)
        return id;
    g_autoptr(GString) location = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);

    add_number(line, PPROF_LINE_FUNCTION_ID,
               function_id(pprof, step->name, frame ? frame->source : ""));
    add_number(line, PPROF_LINE_LINE, frame ? frame->line : 0);
    add_number(location, PPROF_LOCATION_MAPPING_ID, frame ? mapping_id(pprof, frame) : 0);
    add_bytes(location, PPROF_LOCATION_LINE, line);
    if (find_id(pprof->locations, g_base64_encode((const guchar *)location->str, location->len),
                &id)) {
        add_number(location, PPROF_LOCATION_ID, id);
        add_bytes(pprof->bytes, PPROF_LOCATION, location);
    }
    g_hash_table_insert(pprof->known_frames, key, GUINT_TO_POINTER(id));
    return id;
}

static void add_label(struct pprof *pprof, GString *sample, const char *key, const char *text)
{
    g_autoptr(GString) label = g_string_new(NULL);

    add_number(label, PPROF_LABEL_KEY, string_index(pprof, key));
    add_number(label, PPROF_LABEL_STR, string_index(pprof, text));
    add_bytes(sample, PPROF_SAMPLE_LABEL, label);
}

static void add_samples(struct pprof *pprof, const Profile *profile, double scale)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct profile_frame));

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry = profile->entries->pdata[i];
        g_autoptr(GString) sample = g_string_new(NULL);

        profile_path(profile, entry, path);
        for (guint depth = path->len; depth-- > 1;)
            add_number(sample, PPROF_SAMPLE_LOCATION_ID,
                       location_id(pprof, &g_array_index(path, struct profile_frame, depth)));
        add_number(sample, PPROF_SAMPLE_VALUE, (uint64_t)(int64_t)((double)entry->count * scale));
        if (profile->is_time)
            add_number(sample, PPROF_SAMPLE_VALUE,
                       (uint64_t)(int64_t)((double)entry->value * scale));
        add_label(pprof, sample, "thread", entry->thread);
        /* pprof then takes its percentages of these. */
        if (scale < 0)
            add_label(pprof, sample, "pprof::base", "true");
        add_bytes(pprof->bytes, PPROF_SAMPLE, sample);
    }
}

static void add_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    g_autoptr(GString) type = g_string_new(NULL);

    add_number(type, PPROF_VALUE_TYPE_TYPE, string_index(pprof, name));
    add_number(type, PPROF_VALUE_TYPE_UNIT, string_index(pprof, unit));
    add_bytes(pprof->bytes, PPROF_SAMPLE_TYPE, type);
}

static GString *gzip(const GString *bytes)
{
    z_stream stream = {.next_in = (Bytef *)bytes->str, .avail_in = (uInt)bytes->len};
    GString *packed = g_string_new(NULL);

    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("failed to allocate memory");
    g_string_set_size(packed, deflateBound(&stream, stream.avail_in));
    stream.next_out = (Bytef *)packed->str;
    stream.avail_out = (uInt)packed->len;
    deflate(&stream, Z_FINISH);
    g_string_truncate(packed, stream.total_out);
    deflateEnd(&stream);
    return packed;
}

static GHashTable *ids_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GString *profile_as_pprof(const Profile *profile, const Profile *before)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) strings = ids_new();
    g_autoptr(GHashTable) mappings = ids_new();
    g_autoptr(GHashTable) functions = ids_new();
    g_autoptr(GHashTable) locations = ids_new();
    g_autoptr(GHashTable) known_frames = g_hash_table_new(NULL, NULL);
    struct pprof pprof = {bytes, strings, mappings, functions, locations, known_frames};

    string_index(&pprof, "");
    add_sample_type(&pprof, "samples", "count");
    if (profile->is_time)
        add_sample_type(&pprof, profile->kind == PROFILE_CPU ? "cpu" : "off_cpu", "nanoseconds");
    add_number(bytes, PPROF_DURATION_NANOS,
               analysis_end(profile->analysis) - analysis_start(profile->analysis));
    add_samples(&pprof, profile, 1);
    if (before)
        add_samples(&pprof, before, -profile_scale(profile, before));
    return gzip(bytes);
}
