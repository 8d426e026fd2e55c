/* What only a real file system can do to the local store. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "scratch.h"
#include "store/local_internal.h"
#include "store/local_path.h"

enum { NOBODY = 65534 };

static Error error;
static Arena arena;
static Job *job;
static Store *store;
static StoreObject *objects;
static size_t count;

static int set_up(void **state) {
    return scratch_enter(state) || job_open(&(JobSettings){2}, &job, &error) ||
           local_store_open("root", NULL, &store, &error);
}

static int tear_down(void **state) {
    store_close(store);
    job_close(job);
    arena_free(&arena);
    return seteuid(getuid()) || scratch_leave(state);
}

static Status list(void) {
    return store_list_all(store, job, &(StoreListing){"", true}, &arena, &objects, &count, &error);
}

static struct stat info_of(const char *path) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info;
}

static void only_regular_files_are_listed(void **state) {
    (void)state;
    scratch_write("root/file", "abc");
    scratch_write("elsewhere/other", "abcde");
    assert_false(mkfifo("root/fifo", 0666) || symlink("../elsewhere", "root/folder") ||
                 symlink("gone", "root/dangling") || symlink("loop", "root/loop") ||
                 symlink("../elsewhere/other", "root/link"));
    assert_ok(list());
    assert_int_equal(count, 2);
    assert_string_equal(objects[0].path, "file");
    assert_string_equal(objects[1].path, "link");
    assert_int_equal(objects[1].size, 5);
    assert_fails(store_read_all(store, "fifo", &(Buffer){0}, &error), SILT_NOT_FOUND, "regular");
    assert_false(rename("root/fifo", "root/file"));
    assert_fails(store_read(store, &objects[0], 0, 3, (char[3]){0}, &error), SILT_CHANGED, "changed");
}

static void an_unreadable_folder_fails_the_listing(void **state) {
    (void)state;
    scratch_write("root/shut/file", "");
    assert_false(chmod(".", 0755) || chmod("root/shut", 0) || (getuid() == 0 && seteuid(NOBODY)));
    assert_fails(list(), SILT_IO, "cannot list the folder: permission denied");
    assert_string_equal(error.file, "shut/");
    assert_false(seteuid(getuid()) || chmod("root/shut", 0700));
}

static void a_rewrite_that_hides_its_time_is_seen(void **state) {
    (void)state;
    scratch_write("root/file", "abc");
    do assert_ok(list());
    while (objects[0].racy);
    StoreObject before = objects[0];
    struct stat info = info_of("root/file");
    scratch_write("root/file", "xyz");
    assert_false(utimensat(AT_FDCWD, "root/file", (struct timespec[]){info.st_atim, info.st_mtim}, 0));
    assert_ok(list());
    assert_int_equal(objects[0].modified_ns, before.modified_ns);
    assert_string_not_equal(objects[0].version, before.version);
}

static int leased_file;

static void close_leased_file(int signal_number) {
    (void)signal_number;
    close(leased_file);
}

static void a_read_waits_for_a_lease(void **state) {
    (void)state;
    scratch_write("root/file", "abc");
    signal(SIGIO, close_leased_file);
    leased_file = open("root/file", O_WRONLY);
    if (fcntl(leased_file, F_SETLEASE, F_WRLCK) != 0) skip();
    char text[4] = "";
    assert_ok(store_read(store, &(StoreObject){"file"}, 0, 3, text, &error));
    assert_string_equal(text, "abc");
}

static bool is_racy(long nanoseconds, int64_t age_ms) {
    struct stat info = {.st_ctim = {100, nanoseconds}};
    int64_t now_ns = 100 * NANOS_PER_SECOND + nanoseconds + age_ms * NANOS_PER_MILLI;
    return local_describe("", &info, now_ns, (char[LOCAL_VERSION_SIZE]){0}).racy;
}

static void a_file_is_racy_for_one_tick_of_its_clock(void **state) {
    (void)state;
    assert_true(is_racy(7, 19) && is_racy(7, -5000) && is_racy(0, 1999));
    assert_false(is_racy(7, 21) || is_racy(0, 2001));
}

static void identity_follows_the_folder(void **state) {
    (void)state;
    const char *first, *second;
    scratch_write("root/file", "");
    assert_ok(store_identify(store, &arena, &first, &error));
    scratch_write("root/other", "");
    assert_ok(store_identify(store, &arena, &second, &error));
    assert_string_equal(first, second);
    do assert_ok(list());
    while (objects[0].racy);
    assert_false(scratch_remove("root") || mkdir("root", 0777));
    assert_ok(store_identify(store, &arena, &second, &error));
    assert_string_not_equal(first, second);
}

static void a_killed_writer_leaves_nothing(void **state) {
    (void)state;
    int unnamed = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (unnamed < 0) skip();
    close(unnamed);
    pid_t child = fork();
    StoreWriter *writer;
    if (!child) {
        if (store_writer_open(store, "file", &writer, &error) || store_writer_append(writer, BYTES("abc"), &error))
            _exit(1);
        raise(SIGKILL);
    }
    int ending;
    assert_true(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
    assert_int_equal(rmdir("root"), 0);
}

static void a_failed_write_says_why_and_leaves_nothing(void **state) {
    (void)state;
    struct rlimit before;
    signal(SIGXFSZ, SIG_IGN);
    assert_false(getrlimit(RLIMIT_FSIZE, &before) || setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max}));
    Status status = store_put_if_absent(store, "file", BYTES("abc"), &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, SILT_IO, "limit on file size");
    assert_int_equal(rmdir("root"), 0);
}

static void only_the_root_is_narrowed(void **state) {
    (void)state;
    gid_t group = getuid() == 0 ? NOBODY : getgid();
    LocalAudience audiences[] = {{.everyone = true}, {.has_group = true, .group = group}, {0}};
    mode_t modes[] = {0755, 0750, 0700};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        store_close(store);
        assert_ok(local_store_open("lake/table/", &audiences[i], &store, &error));
        assert_int_equal(list(), SILT_NOT_FOUND);
        assert_int_equal(access("lake", F_OK), -1);
        assert_ok(store_put_if_absent(store, "log/0", BYTES("x"), &error));
        assert_int_equal(info_of("lake").st_mode & 0777, 0755);
        assert_int_equal(info_of("lake/table").st_mode & 0777, modes[i]);
        if (audiences[i].has_group) assert_int_equal(info_of("lake/table").st_gid, group);
        assert_int_equal(scratch_remove("lake"), 0);
    }
}

static void a_group_that_cannot_be_given_gets_nothing(void **state) {
    (void)state;
    assert_false(chmod(".", 0777) || (getuid() == 0 && seteuid(NOBODY)));
    store_close(store);
    assert_ok(local_store_open("table", &(LocalAudience){.has_group = true, .group = 54321}, &store, &error));
    assert_ok(store_put_hint(store, "file", BYTES("x"), &error));
    assert_int_equal(info_of("table").st_mode & 0777, 0700);
}

static void paths_resolve_past_what_exists(void **state) {
    const char *path;
    scratch_write("a/b/file", "");
    assert_false(symlink("a/b", "link"));
    assert_ok(local_path_real("./link//new/../x/", &arena, &path, &error));
    assert_string_equal(local_path_within(*state, path), "a/b/x");
    assert_ok(local_path_absolute("link/x", &arena, &path, &error));
    assert_string_equal(local_path_within(*state, path), "link/x");
    assert_ok(local_path_absolute("link/../x", &arena, &path, &error));
    assert_string_equal(local_path_within(*state, path), "a/x");
    assert_ok(local_path_real("/..", &arena, &path, &error));
    assert_string_equal(path, "/");
    assert_null(local_path_within("/a", "/ab"));
    assert_string_equal(local_path_between("/a/b", "/ab/c", &arena), "../../ab/c");
    assert_string_equal(local_path_between("/a/b", "/", &arena), "../..");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_regular_files_are_listed),
        TEST(an_unreadable_folder_fails_the_listing),
        TEST(a_rewrite_that_hides_its_time_is_seen),
        TEST(a_read_waits_for_a_lease),
        TEST(a_file_is_racy_for_one_tick_of_its_clock),
        TEST(identity_follows_the_folder),
        TEST(a_killed_writer_leaves_nothing),
        TEST(a_failed_write_says_why_and_leaves_nothing),
        TEST(only_the_root_is_narrowed),
        TEST(a_group_that_cannot_be_given_gets_nothing),
        TEST(paths_resolve_past_what_exists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
