#include "check.h"
#include "user_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

static char folder[32];

static void enter(void) {
    snprintf(folder, sizeof folder, "/tmp/plugwire-test-XXXXXX");
    CU_ASSERT_FATAL(mkdtemp(folder) && chdir(folder) == 0);
    umask(022);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void leave_with(size_t entries) {
    DIR *listing = opendir(".");
    size_t count = 0;
    while (listing && readdir(listing))
        count++;
    CU_ASSERT(listing && closedir(listing) == 0 && count == entries + 2);
    CU_ASSERT(chdir("/") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static int write_one(plw_user_file file) {
    return plw_user_files_write(&file, 1, NULL);
}

static void put(const char *path, const char *text) {
    CU_ASSERT_EQUAL(write_one((plw_user_file){.path = path, .content = plw_str_from(text)}), 0);
}

static int replace(const char *path, const char *text) {
    return write_one((plw_user_file){path, plw_str_from(text), .replaces_any = true});
}

static bool holds(const char *path, const char *text) {
    char found[64] = "";
    int descriptor = open(path, O_RDONLY);
    bool is_read = descriptor >= 0 && read(descriptor, found, sizeof found - 1) >= 0;
    close(descriptor);
    return is_read && strcmp(found, text) == 0;
}

static struct stat status_of(const char *path) {
    struct stat status = {0};
    CU_ASSERT_EQUAL(lstat(path, &status), 0);
    return status;
}

static bool is_marked(const plw_user_file *file, plw_str old) {
    return old.size && old.data[0] == *(const char *)file->context;
}

static void only_our_own_files_are_replaced(void) {
    enter();
    put("ours", "# old");
    put("theirs", "old");
    plw_user_file files[] = {{"a/b/new", PLW_STR("# new"), .folder_mode = 0777},
                             {"ours", PLW_STR("# new"), .is_ours = is_marked, .context = "#"},
                             {"theirs", PLW_STR("# new"), .is_ours = is_marked, .context = "#"}};
    size_t culprit;
    CU_ASSERT(plw_user_files_write(files, 3, &culprit) == EEXIST && culprit == 2);
    CU_ASSERT_EQUAL(write_one((plw_user_file){.path = "ours"}), EEXIST);
    CU_ASSERT(holds("ours", "# old") && access("a", F_OK) != 0);
    CU_ASSERT_EQUAL(plw_user_files_write(files, 2, NULL), 0);
    CU_ASSERT(holds("a/b/new", "# new") && holds("ours", "# new") && holds("theirs", "old"));
    leave_with(3);
}

static void a_failed_write_changes_nothing(void) {
    enter();
    put("small", "old");
    put("large", "old");
    plw_user_file files[] = {{"a/b/new", PLW_STR("new"), .folder_mode = 0777},
                             {"small", PLW_STR("new"), .replaces_any = true},
                             {"large", repeated("x", "", "", 5000), .replaces_any = true}};
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, before.rlim_max});
    int error = plw_user_files_write(files, 3, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    CU_ASSERT(error == EFBIG && holds("small", "old") && holds("large", "old"));
    leave_with(2);
}

static void links_stay_and_only_regular_files_are_replaced(void) {
    enter();
    put("real", "old");
    CU_ASSERT(symlink("real", "link") == 0 && symlink("absent", "dangling") == 0);
    CU_ASSERT(mkfifo("pipe", 0600) == 0 && mkdir("folder", 0700) == 0);
    CU_ASSERT(replace("link", "new") == 0 && holds("real", "new"));
    CU_ASSERT(S_ISLNK(status_of("link").st_mode));
    CU_ASSERT_EQUAL(replace("dangling", "new"), EEXIST);
    CU_ASSERT_EQUAL(replace("pipe", "new"), EEXIST);
    CU_ASSERT_EQUAL(replace("folder", "new"), EEXIST);
    CU_ASSERT_EQUAL(replace("", "new"), ENOENT);
    CU_ASSERT_EQUAL(replace("absent/file", "new"), ENOENT);
    CU_ASSERT_EQUAL(plw_user_file_draft(AT_FDCWD, "dangling", PLW_STR("new"), NULL), EEXIST);
    CU_ASSERT_EQUAL(plw_user_file_draft(AT_FDCWD, "draft", PLW_STR("new"), "link"), ELOOP);
    leave_with(5);
}

static void the_mode_and_the_owner_stay(void) {
    enter();
    CU_ASSERT_EQUAL(write_one((plw_user_file){"file", .mode = 0750}), 0);
    uid_t owner = chown("file", 1234, 1234) == 0 ? 1234 : getuid();
    CU_ASSERT_EQUAL(replace("file", "new"), 0);
    CU_ASSERT_EQUAL(plw_user_file_draft(AT_FDCWD, "draft", PLW_STR("new"), "file"), 0);
    CU_ASSERT((status_of("file").st_mode & 07777) == 0750 && status_of("file").st_uid == owner);
    CU_ASSERT((status_of("draft").st_mode & 07777) == 0750 && status_of("draft").st_uid == owner);
    leave_with(2);
}

#ifdef __linux__
static void the_access_list_stays_or_stays_away(void) {
    static const char name[] = "system.posix_acl_access";
    static const char list[] = "\x02\0\0\0"
                               "\x01\0\x06\0\xFF\xFF\xFF\xFF" /* user::rw- */
                               "\x02\0\x06\0\xD2\x04\0\0"     /* user:1234:rw- */
                               "\x04\0\x00\0\xFF\xFF\xFF\xFF" /* group::--- */
                               "\x10\0\x06\0\xFF\xFF\xFF\xFF" /* mask::rw- */
                               "\x20\0\x00\0\xFF\xFF\xFF\xFF" /* other::--- */;
    char found[sizeof list] = "";
    enter();
    put("plain", "old");
    put("listed", "old");
    if (setxattr("listed", name, list, sizeof list - 1, 0) == 0) {
        CU_ASSERT_EQUAL(replace("listed", "new"), 0);
        CU_ASSERT(getxattr("listed", name, found, sizeof found) > 0 &&
                  memcmp(found, list, sizeof list) == 0);
        CU_ASSERT_EQUAL(setxattr(".", "system.posix_acl_default", list, sizeof list - 1, 0), 0);
        CU_ASSERT(replace("plain", "new") == 0 && getxattr("plain", name, NULL, 0) < 0);
        CU_ASSERT_EQUAL(status_of("plain").st_mode & 07777, 0644);
    } else {
        puts("skipped: this file system has no access lists");
    }
    leave_with(2);
}
#endif

CU_TestInfo tests[] = {TEST(only_our_own_files_are_replaced),
                       TEST(a_failed_write_changes_nothing),
                       TEST(links_stay_and_only_regular_files_are_replaced),
                       TEST(the_mode_and_the_owner_stay),
#ifdef __linux__
                       TEST(the_access_list_stays_or_stays_away),
#endif
                       CU_TEST_INFO_NULL};
