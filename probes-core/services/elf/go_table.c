#include "services/elf/go_table.h"

#include "services/elf/leb128.h"

#define GO_1_18 UINT32_C(0xfffffff0)
#define GO_1_20 UINT32_C(0xfffffff1)

/* Places in a function's record, and its flags. */
enum {
    RECORD_NAME = 4,
    RECORD_FRAME_SIZES = 16,
    RECORD_FLAGS_1_18 = 37,
    RECORD_FLAGS_1_20 = 41,
    RECORD_SIZE = 44,
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
    MAX_STEPS = 20000,
};

struct header {
    uint32_t magic;
    uint16_t padding;
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text;
    /* These are offsets from the header. */
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t value_tables;
    uint64_t functions; /* pairs of a start and a record's offset; then the last one's end */
};

struct go_table {
    struct header header;
    uint8_t *bytes; /* followed by a NUL */
    size_t size;
};

static bool is_usable(const struct header *header, uint64_t size)
{
    return (header->magic == GO_1_18 || header->magic == GO_1_20) && header->pointer_size == 8 &&
           header->names < size && header->value_tables < size && header->functions < size &&
           header->function_count < (size - header->functions) / 8;
}

struct go_table *go_table_read(const ElfFile *file)
{
    struct go_table table;
    GElf_Shdr section;

    if ((!elf_file_section(file, ".gopclntab", &section) &&
         !elf_file_section(file, ".data.rel.ro.gopclntab", &section)) ||
        section.sh_size < sizeof table.header ||
        !(table.bytes = read_range(file->fd, section.sh_offset, section.sh_size)))
        return NULL;
    table.size = (size_t)section.sh_size;
    memcpy(&table.header, table.bytes, sizeof table.header);
    /* Some linkers leave the start of the code to a relocation. */
    if (!table.header.text && elf_file_section(file, ".text", &section))
        table.header.text = section.sh_addr;
    if (is_usable(&table.header, table.size))
        return g_memdup2(&table, sizeof table);
    g_free(table.bytes);
    return NULL;
}

void go_table_free(struct go_table *table)
{
    g_free(table->bytes);
    g_free(table);
}

size_t go_table_memory(const struct go_table *table)
{
    return table->size;
}

uint32_t go_function_count(const struct go_table *table)
{
    return (uint32_t)table->header.function_count;
}

static uint32_t word_at(const struct go_table *table, uint64_t offset)
{
    uint32_t word;

    memcpy(&word, table->bytes + offset, sizeof word);
    return word;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->header.text + word_at(table, table->header.functions + 8 * index);
}

bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *function)
{
    const struct header *header = &table->header;
    const uint64_t record =
        header->functions + word_at(table, header->functions + 8 * (uint64_t)index + 4);

    if (record + RECORD_SIZE > table->size || start_of(table, index + 1) <= start_of(table, index))
        return false;
    const uint64_t name = header->names + word_at(table, record + RECORD_NAME);
    const uint8_t flags =
        table->bytes[record + (header->magic == GO_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20)];

    *function = (struct go_function){
        .name = (const char *)table->bytes + MIN(name, table->size),
        .address = start_of(table, index),
        .size = start_of(table, index + 1) - start_of(table, index),
        .is_outermost = flags & FLAG_TOP_FRAME,
        .switches_stack = flags & FLAG_WRITES_SP,
        .frame_sizes = word_at(table, record + RECORD_FRAME_SIZES),
    };
    return true;
}

bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint32_t index = 0;

    for (uint32_t count = go_function_count(table); count > 1; count -= count / 2)
        if (start_of(table, index + count / 2) <= address)
            index += count / 2;
    return go_function_count(table) && go_function_at(table, index, function) &&
           address - function->address < function->size;
}

/* The table is pairs of a change of the value, in zigzag form, and for how much code it holds. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
                   uint64_t address, int32_t *size)
{
    const uint64_t start = table->header.value_tables + function->frame_sizes;
    struct byte_cursor cursor = {table->bytes + MIN(start, table->size),
                                 table->bytes + table->size};
    uint64_t end = function->address;
    uint64_t value = UINT64_MAX;
    uint64_t change;
    uint64_t length;

    for (int step = 0; function->frame_sizes && step < MAX_STEPS && take_leb128(&cursor, &change) &&
                       (change || !step) && take_leb128(&cursor, &length);
         step++) {
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += length * table->header.instruction_size;
        if (address < end) {
            *size = (int32_t)value;
            return value < INT32_MAX / 2;
        }
    }
    return false;
}
