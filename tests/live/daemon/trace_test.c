/* libprobesd-client's traces in memory. */
#include "live/daemon/fixture.h"

#include <sys/resource.h>

/* One with a timestamp alone. */
#define PACKET "\x0a\x02\x40\x01"

static ClientTrace *trace_of(const char *bytes)
{
    int ends[2];

    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], bytes, strlen(bytes)), (ssize_t)strlen(bytes));
    close(ends[1]);
    ClientTrace *trace = probesd_trace_read(ends[0]);
    ck_assert_ptr_nonnull(trace);
    close(ends[0]);
    return trace;
}

static guint count_files(void)
{
    g_autoptr(GDir) directory = g_dir_open(".", 0, NULL);
    guint count = 0;

    while (g_dir_read_name(directory))
        count++;
    return count;
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = read_file(path);

    ck_assert_str_eq(text, expected);
}

static const struct {
    const char *bytes;
    int packets;
    int ending;
    int verdict;
} traces[] = {
    {"", 0, 0, 0},
    {PACKET PACKET, 2, 0, 0},
    {PACKET "\x0a", 1, -ENODATA, -ENODATA},
    {PACKET "\x0a\x82", 1, -ENODATA, -ENODATA},
    {PACKET PACKET "\x0a\x02\x40", 2, -ENODATA, -ENODATA},
    {PACKET "text", 1, -EBADMSG, -EBADMSG},
    {PACKET "\x0a\xff\xff\xff\xff\x7f", 1, -EBADMSG, -EBADMSG},
    {PACKET "\x0a\x02\x0a\x7f" PACKET, 3, 0, -EBADMSG},
};

START_TEST(damage_is_reported_after_the_whole_packets)
{
    g_autoptr(ClientTrace) trace = trace_of(traces[_i].bytes);
    const void *packet;
    size_t offset = 0;
    size_t size;

    for (int i = 0; i < traces[_i].packets; i++) {
        ck_assert_int_eq(probesd_trace_next_packet(trace, &offset, &packet, &size), 1);
        ck_assert_uint_eq(size, 2);
        ck_assert_mem_eq(packet, traces[_i].bytes + offset - size, size);
    }
    ck_assert_int_eq(probesd_trace_next_packet(trace, &offset, &packet, &size), traces[_i].ending);
    ck_assert_int_eq(probesd_trace_check(trace), traces[_i].verdict);
    ck_assert_int_eq(*probesd_trace_error(trace) != '\0', traces[_i].verdict != 0);
}

START_TEST(unreadable_input_sets_errno)
{
    ck_assert_ptr_null(probesd_trace_read(open(".", O_RDONLY)));
    ck_assert_int_eq(errno, EISDIR);
}

START_TEST(save_replaces_a_file_privately)
{
    g_autoptr(ClientTrace) trace = trace_of(PACKET);
    struct stat status;

    write_file("a/b", "old");
    ck_assert_int_eq(probesd_trace_save(trace, "./a//b", 0), 0);
    assert_holds("a/b", PACKET);
    ck_assert_int_eq(stat("a/b", &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0600);
}

static const char *const linked_paths[] = {"file-link", "directory-link/file"};

START_TEST(save_follows_links_only_if_asked)
{
    g_autoptr(ClientTrace) trace = trace_of(PACKET);

    write_file("real/file", "old");
    ck_assert(symlink("real/file", "file-link") == 0 && symlink("real", "directory-link") == 0);
    ck_assert_int_eq(probesd_trace_save(trace, linked_paths[_i], 0), -ELOOP);
    assert_contains(probesd_trace_error(trace), "symbolic link");
    assert_holds("real/file", "old");
    ck_assert_int_eq(probesd_trace_save(trace, linked_paths[_i], PROBESD_FOLLOW_LINKS), 0);
    assert_holds("real/file", PACKET);
    ck_assert(g_file_test("file-link", G_FILE_TEST_IS_SYMLINK));
}

START_TEST(save_refuses_what_is_not_a_file)
{
    g_autoptr(ClientTrace) trace = trace_of(PACKET);

    ck_assert(mkfifo("pipe", 0600) == 0 && symlink("loop", "loop") == 0);
    ck_assert_int_eq(probesd_trace_save(trace, "pipe", 0), -EEXIST);
    ck_assert_int_eq(probesd_trace_save(trace, ".", 0), -EISDIR);
    ck_assert_int_eq(probesd_trace_save(trace, "absent/file", 0), -ENOENT);
    ck_assert_int_eq(probesd_trace_save(trace, "loop", PROBESD_FOLLOW_LINKS), -ELOOP);
    ck_assert_uint_eq(count_files(), 2);
}

START_TEST(failed_save_leaves_nothing_partial)
{
    g_autoptr(ClientTrace) trace = trace_of(PACKET PACKET);
    struct rlimit usual;

    write_file("file", "old");
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    /* Check writes to a file too, so nothing is asserted under the limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    const int result = probesd_trace_save(trace, "file", 0);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_int_eq(result, -EFBIG);
    assert_holds("file", "old");
    ck_assert_uint_eq(count_files(), 1);
}

START_TEST(header_stands_alone)
{
    g_autofree char *include =
        g_canonicalize_filename(INCLUDE_FROM_BINDIR, g_getenv("PROBESD_BINDIR"));

    write_file("user.c", "#include <probesd/client.h>\n");
    assert_outcome(RUN_PROGRAM("cc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror",
                               "-fsyntax-only", "-I", include, "user.c"),
                   0, "");
}

void add_trace_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "trace");

    ADD_TABLE_TEST(tests, damage_is_reported_after_the_whole_packets, traces);
    tcase_add_test(tests, unreadable_input_sets_errno);
    tcase_add_test(tests, save_replaces_a_file_privately);
    ADD_TABLE_TEST(tests, save_follows_links_only_if_asked, linked_paths);
    tcase_add_test(tests, save_refuses_what_is_not_a_file);
    tcase_add_test(tests, failed_save_leaves_nothing_partial);
    tcase_add_test(tests, header_stands_alone);
}
