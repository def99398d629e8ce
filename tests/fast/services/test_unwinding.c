/* Stacks at every instruction of programs that are built in many ways. */
#include "fast/services/stepping.h"
#include "fast/services/suite.h"

#define CALLS " \"$PROGRAMS/calls.c\" -o program"
#define GO_BUILD "GOCACHE=\"$PWD/cache\" GOFLAGS= go build -o program "

static void assert_matches(const char *text, const char *pattern)
{
    ck_assert_msg(g_regex_match_simple(pattern, text, 0, 0), "/%s/ is not in: %.1500s", pattern,
                  text);
}

/* Each stack that has `part` must match. */
static void assert_each(const char *stacks, const char *part, const char *pattern)
{
    g_auto(GStrv) lines = g_strsplit(stacks, "\n", 0);

    assert_contains(stacks, part);
    for (char **line = lines; *line; line++)
        if (strstr(*line, part))
            assert_matches(*line, pattern);
}

static const char *const builds[] = {
    "cc -O2 -fomit-frame-pointer -Wl,-z,lazy",
    "cc -O0 -no-pie",
    "cc -O2 -static -Wl,--no-eh-frame-hdr",
    "cc -O1 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables",
};

START_TEST(every_instruction_has_a_whole_stack)
{
    shell("%s" CALLS, builds[_i]);
    g_autoptr(Tracee) tracee = tracee_start("./program", NULL);
    g_autofree char *stacks = tracee_step(tracee);

    /* Without rules, the first instructions of a function that aligns its stack are past telling.
     */
    assert_each(stacks, _i == 3 ? ";through_library;" : ";", "^;_start;.*;main;");
    assert_each(stacks, ";leaf;",
                ";main;(realigned;with_alloca|through_library;.*;handler);leaf;$");
    assert_each(stacks, ";compare;", ";main;through_library;.*q?sort.*;compare;$");
    assert_each(stacks, ";handler;",
                ";main;through_library;.*(raise|gsignal);.*\\[signal\\];handler;");
    assert_matches(stacks, ";through_library;[_a-z]*clock_gettime;.*clock_gettime;\n");
    if (_i == 0)
        assert_contains(stacks, ";main;through_library;qsort@plt;\n");
}
END_TEST

static int line_of(const char *text)
{
    g_autofree char *path = source_path("tests/fast/services/programs/calls.c");
    g_autofree char *source = read_file(path);
    int line = 1;

    for (const char *at = source; at < strstr(source, text); at++)
        line += *at == '\n';
    return line;
}

static const char *const debug_builds[] = {
    "cc -O2 -g" CALLS,
    "cc -O2 -gdwarf-4 -gz" CALLS,
    "cc -O2 -g" CALLS "; mkdir .debug; objcopy --only-keep-debug program .debug/names;"
    "strip program; objcopy --add-gnu-debuglink=.debug/names program",
    "cc -O2 -g -Wl,--build-id=none" CALLS "; objcopy --only-keep-debug program names;"
    "strip program; objcopy --add-gnu-debuglink=names program",
};

START_TEST(debug_information_gives_inlined_calls_and_lines)
{
    shell("%s", debug_builds[_i]);
    g_autoptr(Tracee) tracee = tracee_start("./program", NULL);
    tracee->shows_lines = true;
    g_autofree char *stacks = tracee_step(tracee);
    g_autofree char *pattern = g_strdup_printf(
        ";with_alloca /[^;]*/calls.c:%d;inlined /[^;]*/calls.c:%d;leaf /[^;]*/calls.c:%d;",
        line_of("    inlined();"), line_of("the inlined call"), line_of("sink * 5"));

    assert_matches(stacks, pattern);
}
END_TEST

static const struct {
    const char *compiler;
    const char *build;
    const char *whole;
    const char *expected;
} languages[] = {
    {"c++", "c++ -x c++ -O2 -g" CALLS, "^;_start;.*;main;",
     ";main;space::realigned;space::with_alloca;(space::)?inlined;space::leaf;\n"},
    {"go", GO_BUILD "\"$PROGRAMS/calls.go\"", "^;runtime.goexit[.abi0]*;runtime.main;",
     ";main.main;main.outer;main.leaf;\n"},
    {"go", GO_BUILD "-ldflags=-s \"$PROGRAMS/calls.go\"", "^;runtime.goexit[.abi0]*;runtime.main;",
     ";main.main;main.outer;main.leaf;\n"},
    {"rustc", "rustc -O \"$PROGRAMS/calls.rs\" -o program", "^;_start;.*;main;",
     ";calls::main;calls::outer;<?calls::Counter>?::leaf;\n"},
};

START_TEST(other_languages_have_whole_stacks)
{
    shell("%s", languages[_i].build);
    g_autoptr(Tracee) tracee = tracee_start("./program", NULL);
    g_autofree char *stacks = tracee_step(tracee);

    /* Go's runtime may do work of its own, on another stack. */
    assert_each(stacks, ";main", languages[_i].whole);
    assert_matches(stacks, languages[_i].expected);
}
END_TEST

START_TEST(a_stack_that_is_cut_says_so)
{
    shell("cc -O2 -fomit-frame-pointer" CALLS);
    g_autoptr(Tracee) shallow = tracee_start("./program", "100");
    g_autoptr(Tracee) deep = tracee_start("./program", "1000");
    g_autofree char *whole = tracee_stack(shallow);
    shallow->copy_size = 512;
    g_autofree char *past_copy = tracee_stack(shallow);
    g_autofree char *past_limit = tracee_stack(deep);

    assert_matches(whole, "^;_start;.*;main;(recurse;){101}(?!recurse)");
    assert_matches(past_copy, "^;\\[truncated\\];recurse;");
    assert_matches(past_limit, "^;\\[truncated\\];(recurse;){500}");
}
END_TEST

START_TEST(the_kernels_walk_goes_on_where_the_copy_ends)
{
    shell("cc -O0" CALLS);
    g_autoptr(Tracee) tracee = tracee_start("./program", "100");

    /* The C library may use the frame pointer for other things. */
    tracee_step_to(tracee, ";recurse;");
    tracee->has_kernel_walk = true;
    tracee->copy_size = 256;
    g_autofree char *stack = tracee_stack(tracee);
    assert_lacks(stack, PROBESD_TRUNCATED);
    assert_matches(stack, ";main;(recurse;){101}$");

    /* And without a frame pointer, as /proc gives a thread that sleeps. */
    *tracee =
        (Tracee){tracee->pid, tracee->unwinder, .copy_size = 16384, .lacks_frame_pointer = true};
    g_autofree char *asleep = tracee_stack(tracee);
    assert_matches(asleep, "^;_start;.*;main;(recurse;){101}$");
}
END_TEST

void add_unwinding_tests(Suite *suite)
{
    if (!native_machine()) {
        say_skipped("stacks are unwound on x86-64 and arm64 only");
        return;
    }
    TCase *tests = add_case(suite, "unwinding");

    ADD_TABLE_TEST(tests, every_instruction_has_a_whole_stack, builds);
    ADD_TABLE_TEST(tests, debug_information_gives_inlined_calls_and_lines, debug_builds);
    for (int i = 0; i < (int)G_N_ELEMENTS(languages); i++) {
        g_autofree char *compiler = g_find_program_in_path(languages[i].compiler);

        if (compiler)
            tcase_add_loop_test(tests, other_languages_have_whole_stacks, i, i + 1);
        else
            say_skipped("unwinding needs %s to build a program", languages[i].compiler);
    }
    tcase_add_test(tests, a_stack_that_is_cut_says_so);
    tcase_add_test(tests, the_kernels_walk_goes_on_where_the_copy_ends);
}
