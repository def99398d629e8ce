/* Where names come from, and files that are gone, changed, damaged or huge. */
#include "fast/services/stepping.h"
#include "fast/services/suite.h"
#include "services/elf/demangle.h"
#include "services/elf/elf_file.h"
#include "services/elf_functions.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define BUILD "cc -O2 -g \"$PROGRAMS/calls.c\" -o program;"
#define BASE UINT64_C(0x7000000000)

enum {
    /* No process has these. */
    GONE_PID = 5000000,
    OTHER_PID,
};

static void add_function(void *text, const struct probesd_elf_function *function)
{
    g_string_append_printf(text, "%s %s %" G_GUINT64_FORMAT "\n", function->symbol, function->name,
                           function->file_offset);
}

static char *list_functions(const char *path)
{
    GString *text = g_string_new("\n");
    const int fd = open(path, O_RDONLY);

    if (elf_function_service.for_each(fd, path, add_function, text) == -ENOEXEC)
        g_string_assign(text, "not ELF");
    close(fd);
    return g_string_free(text, false);
}

static uint64_t offset_of(const char *function)
{
    g_autofree char *list = list_functions("program");
    g_autofree char *line = g_strdup_printf("\n%s %s ", function, function);

    assert_contains(list, line);
    return g_ascii_strtoull(strstr(list, line) + strlen(line), NULL, 10);
}

static struct probesd_mapping mapping_of(const char *path, int32_t pid)
{
    struct stat status;

    ck_assert_int_eq(stat(path, &status), 0);
    return (struct probesd_mapping){.size = sizeof(struct probesd_mapping),
                                    .pid = pid,
                                    .start = BASE,
                                    .length = 1 << 20,
                                    .device_major = major(status.st_dev),
                                    .device_minor = minor(status.st_dev),
                                    .inode = status.st_ino,
                                    .path = path};
}

static const struct probesd_stack *stack_at(struct probesd_unwinder *unwinder, int32_t pid,
                                            uint64_t offset)
{
    const struct probesd_sample sample = {.size = sizeof sample,
                                          .pid = pid,
                                          .user_addresses = (uint64_t[]){BASE + offset},
                                          .user_count = 1};

    return unwinder_service.unwind(unwinder, &sample);
}

static const char *name_at(struct probesd_unwinder *unwinder, int32_t pid, uint64_t offset)
{
    const struct probesd_stack *stack = stack_at(unwinder, pid, offset);

    return stack->count && stack->frames[stack->count - 1].function
               ? stack->frames[stack->count - 1].function
               : "";
}

static void map_program(struct probesd_unwinder *unwinder, int32_t pid)
{
    g_autofree char *path = g_canonicalize_filename("program", NULL);
    const struct probesd_mapping mapping = mapping_of(path, pid);

    unwinder_service.note_exec(unwinder, pid);
    unwinder_service.add_mapping(unwinder, &mapping);
}

static const struct {
    const char *change;
    const char *leaf;
} strippings[] = {
    {"strip -g -o mini program; xz mini; strip program;"
     "objcopy --add-section .gnu_debugdata=mini.xz program",
     "leaf"},
    {"strip program", ""},
    /* A debug file of another build, and one that would block its reader. */
    {"cc -O1 -g \"$PROGRAMS/calls.c\" -o other; strip program; objcopy --add-gnu-debuglink=other "
     "program",
     ""},
    {"cp program pipe; strip program; objcopy --add-gnu-debuglink=pipe program; rm pipe; mkfifo "
     "pipe",
     ""},
};

START_TEST(a_stripped_function_has_its_own_name_or_none)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);

    shell(BUILD);
    const uint64_t leaf = offset_of("leaf");
    const uint64_t start = offset_of("_start");
    const uint64_t first = offset_of("main");
    shell("%s", strippings[_i].change);
    map_program(unwinder, GONE_PID);
    ck_assert_str_eq(name_at(unwinder, GONE_PID, start), "_start");
    if (native_machine() == &machine_x86_64)
        ck_assert_str_eq(name_at(unwinder, GONE_PID, first + 4), "main");
    ck_assert_str_eq(name_at(unwinder, GONE_PID, leaf + 4), strippings[_i].leaf);
    unwinder_service.destroy(unwinder);
}
END_TEST

START_TEST(a_deleted_program_is_named_while_it_runs)
{
    shell(BUILD);
    g_autoptr(Tracee) tracee = tracee_start("./program", "0");
    shell("rm program; cp /bin/true program");
    g_autofree char *stack = tracee_stack(tracee);

    assert_contains(stack, ";main;recurse;");
}
END_TEST

static size_t open_descriptors(void)
{
    g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
    size_t count = 0;

    while (g_dir_read_name(directory))
        count++;
    return count;
}

START_TEST(processes_that_are_gone_are_named_and_keep_no_file_open)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);
    g_autofree char *path = g_canonicalize_filename("program", NULL);

    shell(BUILD);
    const uint64_t leaf = offset_of("leaf");
    const size_t descriptors = open_descriptors();
    const struct probesd_mapping mapping = mapping_of(path, GONE_PID);
    unwinder_service.prefetch(unwinder, &mapping);
    unlink(path);
    unwinder_service.add_mapping(unwinder, &mapping);
    unwinder_service.note_fork(unwinder, GONE_PID, OTHER_PID);
    unwinder_service.note_exec(unwinder, GONE_PID);
    ck_assert_str_eq(name_at(unwinder, GONE_PID, leaf), "");
    ck_assert_str_eq(name_at(unwinder, OTHER_PID, leaf), "leaf");

    const struct probesd_stack *kept =
        unwinder_service.keep(unwinder, stack_at(unwinder, OTHER_PID, leaf));
    unwinder_service.note_exit(unwinder, OTHER_PID);
    ck_assert_uint_eq(open_descriptors(), descriptors);
    ck_assert_ptr_eq(unwinder_service.keep(unwinder, stack_at(unwinder, OTHER_PID, leaf)), kept);
    unwinder_service.release(unwinder, kept);
    ck_assert_str_eq(kept->frames[0].function, "leaf");
    unwinder_service.destroy(unwinder);
}
END_TEST

START_TEST(a_program_that_is_overwritten_gets_its_new_names)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);

    shell(BUILD "touch -d yesterday program");
    const uint64_t leaf = offset_of("leaf");
    map_program(unwinder, GONE_PID);
    ck_assert_str_eq(name_at(unwinder, GONE_PID, leaf), "leaf");
    shell("cc -O2 -Dleaf=twig \"$PROGRAMS/calls.c\" -o other; cat other >program");
    map_program(unwinder, OTHER_PID);
    ck_assert_str_eq(name_at(unwinder, OTHER_PID, leaf), "twig");
    unwinder_service.destroy(unwinder);
}
END_TEST

START_TEST(a_jit_map_names_code_as_it_grows)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    const struct probesd_mapping code = {sizeof code, getpid(), BASE, 4096, .path = "//anon"};
    g_autoptr(GString) names = g_string_new(NULL);

    unwinder_service.add_mapping(unwinder, &code);
    shell("printf '7000000000 20 old one\\nrubbish\\n7000000040 10 last\\n7000000020 8 ha' >%s",
          path);
    for (int round = 0; round < 2; round++) {
        for (uint64_t offset = 0; offset <= 0x50; offset += 0x10)
            g_string_append_printf(names, "%s,", name_at(unwinder, getpid(), offset));
        shell("printf 'lf\\n0x7000000010 0x10 new\\n' >>%s; sleep 0.2", path);
    }
    unlink(path);
    ck_assert_str_eq(names->str, "old one,old one,,,last,,,new,half,,last,,");
    unwinder_service.destroy(unwinder);
}
END_TEST

static long peak_mib(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

/* Names every address that the program's code could have. */
static void use_program(void)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);

    map_program(unwinder, GONE_PID);
    for (uint64_t offset = 0; offset < 0x2000; offset += 32)
        ck_assert_uint_ge(stack_at(unwinder, GONE_PID, offset)->count, 1);
    unwinder_service.destroy(unwinder);
}

START_TEST(huge_sections_and_rules_take_no_memory)
{
    g_autofree char *bytes = NULL;
    gsize size;

    /* A rule for register 100,000,000. */
    write_file("rule.c", "void rule(void) { __asm__(\".cfi_escape 7, 0x80, 0xc2, 0xd7, 0x2f;"
                         ".fill 128, 4, 0\"); }");
    shell("cc -O2 -g \"$PROGRAMS/calls.c\" rule.c -o program");
    ck_assert(g_file_get_contents("program", &bytes, &size, NULL));
    const long before = peak_mib();
    const Elf64_Ehdr *header = (const void *)bytes;
    Elf64_Shdr *sections = (void *)(bytes + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const uint64_t true_size = sections[i].sh_size;

        sections[i].sh_size = UINT64_C(24) << 26;
        write_bytes("program", bytes, size);
        ck_assert_int_eq(truncate("program", (off_t)2 << 30), 0);
        use_program();
        sections[i].sh_size = true_size;
    }
    ck_assert(IS_SANITIZED || peak_mib() - before < 16);
}
END_TEST

START_TEST(a_file_that_is_cut_while_in_use_costs_only_its_names)
{
    struct probesd_unwinder *unwinder = unwinder_service.create(NULL, NULL);

    shell(BUILD);
    const uint64_t leaf = offset_of("leaf");
    const uint64_t handler = offset_of("handler");
    map_program(unwinder, GONE_PID);
    ck_assert_str_eq(name_at(unwinder, GONE_PID, leaf), "leaf");
    ck_assert_int_eq(truncate("program", 10), 0);
    ck_assert_str_eq(name_at(unwinder, GONE_PID, handler), "");
    ck_assert_str_eq(name_at(unwinder, GONE_PID, leaf), "leaf");
    g_autofree char *list = list_functions("program");
    ck_assert_str_eq(list, "not ELF");
    unwinder_service.destroy(unwinder);
}
END_TEST

static const char *const manglings[][2] = {
    {"_ZN5space5Class6methodEiPKc", "space::Class::method"},
    {"_ZN5calls5outer17h0123456789abcdefE", "calls::outer"},
    {"_RNvCs1234_5calls5outer", "calls::outer"},
    {"_Zrubbish", "_Zrubbish"},
    {"main.(*T).f", "main.(*T).f"},
};

START_TEST(names_are_demangled)
{
    struct demangled name;

    ck_assert_str_eq(demangle(&name, manglings[_i][0]), manglings[_i][1]);
}
END_TEST

START_TEST(a_name_that_doubles_again_and_again_is_cut)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    g_autoptr(GString) symbol = g_string_new("_Z1fI1AIiE");
    struct demangled name;

    for (int i = 1; i < 35; i++)
        g_string_append_printf(symbol, "S0_IS%c_S%c_E", digits[i], digits[i]);
    demangle(&name, g_string_append(symbol, "Evv")->str);
    ck_assert(g_str_has_prefix(name.text, "f<A<int>, A<A<int>, A<int> >"));
    ck_assert_uint_eq(strlen(name.text), MAX_NAME_SIZE - 1);
}
END_TEST

void add_file_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "files");

    ADD_TABLE_TEST(tests, a_stripped_function_has_its_own_name_or_none, strippings);
    if (native_machine())
        tcase_add_test(tests, a_deleted_program_is_named_while_it_runs);
    tcase_add_test(tests, processes_that_are_gone_are_named_and_keep_no_file_open);
    tcase_add_test(tests, a_program_that_is_overwritten_gets_its_new_names);
    tcase_add_test(tests, a_jit_map_names_code_as_it_grows);
    tcase_add_test(tests, huge_sections_and_rules_take_no_memory);
    tcase_add_test(tests, a_file_that_is_cut_while_in_use_costs_only_its_names);
    ADD_TABLE_TEST(tests, names_are_demangled, manglings);
    tcase_add_test(tests, a_name_that_doubles_again_and_again_is_cut);
}
