/* Where probes go in machine code of both architectures, whichever this machine has. */
#include "probes/control_flow.h"
#include "support/test.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    START = 0x1000
};

struct sample {
    uint16_t machine;
    /* Bytes, or words on arm64. A bar ends the function, and other code follows. */
    const char *code;
    /* The exits in order, each an offset and a letter for its kind; or part of a refusal. */
    const char *expected;
};

static const struct sample samples[] = {
    /* test; je 1f; ret; 1: repz ret */
    {EM_X86_64, "85 ff 74 01 c3 f3 c3", "4r 5r"},
    /* mov $0xc3c3c3c3,%eax; ret */
    {EM_X86_64, "b8 c3 c3 c3 c3 c3", "5r"},
    /* vpternlogd $0xc3; kmovd; vpcmpeqb 0xc3c3c3(%rdi,%rax); vzeroupper; ret */
    {EM_X86_64, "90 62 a3 75 28 25 c2 c3 c5 fb 93 c0 c5 fd 74 8c 07 c3 c3 c3 00 c5 f8 77 c3",
     "24r"},
    /* jmp over data that nothing reads here */
    {EM_X86_64, "eb 02 c3 c3 c3", "4r"},
    /* lea 1f; call; 1: data */
    {EM_X86_64, "48 8d 3d 05 00 00 00 e8 00 01 00 00 c3", "data among the code"},
    /* je into the middle of a mov */
    {EM_X86_64, "74 01 b8 c3 00 00 00 c3", "instructions overlap"},
    /* je 1f; lock 1: incl (%rdi); ret */
    {EM_X86_64, "74 01 f0 ff 07 c3", "5r"},
    /* notrack jmp *%rax; two cases */
    {EM_X86_64, "90 3e ff e0 c3 90 c3", "4r 6r"},
    /* jmp *8(%rdi) */
    {EM_X86_64, "90 ff 67 08", "1i+8(%di)"},
    {EM_X86_64, "90 ff 25 00 10 00 00", "1t"},
    {EM_X86_64, "31 c0 | c3", "runs on past its end"},
    /* cbz x0,1f; ret; 1: casal; ret */
    {EM_AARCH64, "b4000040 d65f03c0 88e1fc02 d65f03c0", "4r 12r"},
    /* ldr w0,1f; ret; 1: a literal that reads as ret */
    {EM_AARCH64, "18000040 d65f03c0 d65f03c0", "4r"},
    /* tbnz w0,#31,out; b out2 | out: nop; out2: ret */
    {EM_AARCH64, "37f80040 14000002 | d503201f d65f03c0 0 0 0 0", "4t 8t"},
    /* subs; b.ne to the start; br x16 */
    {EM_AARCH64, "f1000400 54ffffe1 d61f0200", "4s 8i%x16"},
    /* adr x1,1f; add; br x1; 1: ret; ret */
    {EM_AARCH64, "10000061 8b208821 d61f0020 d65f03c0 d65f03c0", "8i%x1 12r 16r"},
    /* paciasp; retaa */
    {EM_AARCH64, "d503233f d65f0bff", "cannot probe the instruction"},
};

static ElfCode *open_code(uint16_t machine, const char *text)
{
    const guint width = machine == EM_AARCH64 ? 4 : 1;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GByteArray) file = g_byte_array_new();
    guint end = 0;

    g_byte_array_append(file, (const uint8_t[START]){0}, START);
    for (char **word = words; *word; word++) {
        const uint32_t value = (uint32_t)g_ascii_strtoull(*word, NULL, 16);

        if (**word == '|')
            end = file->len;
        else
            g_byte_array_append(file, (const uint8_t *)&value, width);
    }
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 1};
    const Elf64_Phdr segment = {.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = file->len};
    memcpy(mempcpy(file->data, &header, sizeof header), &segment, sizeof segment);
    write_bytes("program", file->data, file->len);
    ElfCode *code = elf_code_open(open("program", O_RDONLY), NULL);
    ck_assert_ptr_nonnull(code);
    elf_code_add_symbol(code, START, (end ? end : file->len) - START);
    return code;
}

static int compare_exits(const void *left, const void *right)
{
    return (int)(((const struct function_exit *)left)->address -
                 ((const struct function_exit *)right)->address);
}

START_TEST(only_code_by_which_a_function_ends_is_probed)
{
    g_autoptr(ElfCode) code = open_code(samples[_i].machine, samples[_i].code);
    g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct function_exit));
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct code_range));
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (!find_exits(code, &(struct function_code){.start = START}, exits, ranges, &error)) {
        assert_contains(error->message, samples[_i].expected);
        return;
    }
    g_array_sort(exits, compare_exits);
    for (guint i = 0; i < exits->len; i++) {
        const struct function_exit *exit = &g_array_index(exits, struct function_exit, i);

        g_string_append_printf(found, "%s%" PRIu64 "%c%s", i ? " " : "", exit->address - START,
                               "?rtis"[exit->kind], exit -> target_fetch);
    }
    ck_assert_str_eq(found->str, samples[_i].expected);
}

static const struct {
    uint64_t machine;
    const char *code;
    unsigned offset;
    bool can_be_probed;
} places[] = {
    {EM_X86_64, "55 48 89 e5 5d c3", 1, true},
    {EM_X86_64, "55 48 89 e5 5d c3", 2, false},
    {EM_X86_64, "90 c5 f8 77 c3", 1, false},       /* vzeroupper */
    {EM_X86_64, "90 0f 05 c3", 1, false},          /* syscall */
    {EM_X86_64, "90 9c 9d c3", 1, false},          /* pushf */
    {EM_X86_64, "90 41 90 c3", 1, false},          /* xchg %eax,%r8d */
    {EM_X86_64, "90 0f 1f 44 00 00 c3", 1, false}, /* a nop of five bytes */
    {EM_X86_64, "eb 01 90 c3", 2, false},          /* never reached */
    /* nop; ldxr; add; stxr; cbnz; ret */
    {EM_AARCH64, "d503201f 885f7c01 11000421 88027c01 35ffffa2 d65f03c0", 8, false},
    {EM_AARCH64, "d503201f 885f7c01 11000421 88027c01 35ffffa2 d65f03c0", 16, true},
    {EM_AARCH64, "d503201f d503201f d65f03c0", 2, false},
};

START_TEST(an_offset_must_be_an_instruction_that_bears_a_probe)
{
    g_autoptr(ElfCode) code = open_code((uint16_t)places[_i].machine, places[_i].code);

    ck_assert_int_eq(check_instruction(code, &(struct function_code){.start = START},
                                       START + places[_i].offset, NULL),
                     places[_i].can_be_probed);
}

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "control flow");

    ADD_TABLE_TEST(tests, only_code_by_which_a_function_ends_is_probed, samples);
    ADD_TABLE_TEST(tests, an_offset_must_be_an_instruction_that_bears_a_probe, places);
}
