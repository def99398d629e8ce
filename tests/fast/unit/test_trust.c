#include "lib/trust.h"
#include "support/test.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define STRANGER 54321

static void begin(void)
{
    g_unsetenv("SUDO_UID");
    g_unsetenv("SUDO_GID");
    write_file("a/b/file", "");
    ck_assert_int_eq(symlink("a/b", "to_directory"), 0);
    ck_assert_int_eq(symlink("b/file", "a/to_file"), 0);
    ck_assert_int_eq(symlink("a/b/new", "dangling"), 0);
    ck_assert_int_eq(symlink("loop", "loop"), 0);
}

static void assert_leads_to(const char *path, const char *directory, const char *entry)
{
    g_autofree char *name = NULL;
    const int fd = open_parent_safely(path, &name, NULL);
    struct stat found;
    struct stat wanted;

    ck_assert_int_eq(fstat(fd, &found), 0);
    ck_assert_int_eq(stat(directory, &wanted), 0);
    ck_assert_uint_eq(found.st_ino, wanted.st_ino);
    ck_assert_str_eq(name, entry);
    close(fd);
}

static void assert_is_refused(const char *path, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = NULL;

    ck_assert_int_eq(open_parent_safely(path, &name, &error), -1);
    assert_contains(error->message, reason);
}

static const char *const paths[][3] = {
    {"new", ".", "new"},
    {"a/b/file", "a/b", "file"},
    {"./a//b/../new", "a", "new"},
    {"a/b/", "a/b", "."},
    {"to_directory/new", "a/b", "new"},
    {"to_directory/../new", "a", "new"},
    {"a/to_file", "a/b", "file"},
    {"dangling", "a/b", "new"},
    {"/new", "/", "new"},
};

START_TEST(own_links_are_followed)
{
    assert_leads_to(paths[_i][0], paths[_i][1], paths[_i][2]);
}
END_TEST

START_TEST(a_broken_path_is_refused)
{
    assert_is_refused("missing/new", "No such file");
    assert_is_refused("a/b/file/new", "Not a directory");
    assert_is_refused("loop", "Too many levels");
}
END_TEST

static void assert_tamper_proof(const char *path, const char *flaw)
{
    g_autofree char *real_path = realpath(path, NULL);
    g_autoptr(GError) error = NULL;

    ck_assert_int_eq(check_tamper_proof(real_path, &error), flaw == NULL);
    if (flaw)
        assert_contains(error->message, flaw);
}

START_TEST(a_file_that_others_can_replace_is_not_tamper_proof)
{
    assert_tamper_proof("a/b/file", NULL);
    chmod("a/b/file", 0646);
    assert_tamper_proof("a/b/file", "other users can write to");
    chmod("a/b/file", 0644);
    chmod("a", 0757);
    assert_tamper_proof("a/b/file", "other users can write to");
    chmod("a", 01777);
    assert_tamper_proof("a/b/file", NULL);
}
END_TEST

START_TEST(a_link_of_another_user_is_followed_only_after_sudo)
{
    ck_assert_int_eq(lchown("to_directory", STRANGER, STRANGER), 0);
    ck_assert_int_eq(lchown("dangling", STRANGER, STRANGER), 0);
    assert_is_refused("to_directory/new", "belongs to another user");
    assert_is_refused("dangling", "belongs to another user");
    g_setenv("SUDO_UID", G_STRINGIFY(STRANGER), true);
    assert_leads_to("dangling", "a/b", "new");
}
END_TEST

START_TEST(another_owner_or_group_is_not_trusted)
{
    ck_assert_int_eq(chown("a", STRANGER, 0), 0);
    assert_tamper_proof("a/b/file", "belongs to another user");
    g_setenv("SUDO_UID", G_STRINGIFY(STRANGER), true);
    assert_tamper_proof("a/b/file", NULL);
    ck_assert_int_eq(chown("a/b", 0, STRANGER), 0);
    chmod("a/b", 0775);
    assert_tamper_proof("a/b/file", "other users can write to");
}
END_TEST

START_TEST(only_root_has_a_sudo_user)
{
    uid_t uid = 0;
    gid_t gid = 0;

    g_setenv("SUDO_UID", "12x", true);
    ck_assert(!find_sudo_user(&uid, &gid));
    g_setenv("SUDO_UID", G_STRINGIFY(STRANGER), true);
    ck_assert_int_eq(find_sudo_user(&uid, &gid), geteuid() == 0);
    ck_assert_int_eq(is_trusted_user(STRANGER), geteuid() == 0);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "trust");

    tcase_add_checked_fixture(tests, begin, NULL);
    ADD_TABLE_TEST(tests, own_links_are_followed, paths);
    tcase_add_test(tests, a_broken_path_is_refused);
    tcase_add_test(tests, a_file_that_others_can_replace_is_not_tamper_proof);
    tcase_add_test(tests, only_root_has_a_sudo_user);
    if (is_root_or_skip("making files of another user")) {
        tcase_add_test(tests, a_link_of_another_user_is_followed_only_after_sudo);
        tcase_add_test(tests, another_owner_or_group_is_not_trusted);
    }
}
