#include "support/scratch.h"

#include "plugwire/internal/fuzzing.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORKS "the harness can use its scratch folder"

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* In memory where there is such a file system, since the patch engine syncs all that it writes. */
static void make_folder(void) {
    char pattern[PATH_MAX];
    const char *parent = getenv("PLUGWIRE_FUZZ_SCRATCH");
    if (!parent)
        parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    snprintf(pattern, sizeof pattern, "%s/plugwire-fuzz-XXXXXX", parent);
    PLW_REQUIRE(mkdtemp(pattern) && realpath(pattern, folder), WORKS, plw_str_from(pattern));
    atexit(remove_folder);
}

const char *scratch_path(const char *name) {
    static char paths[8][2 * PATH_MAX];
    static size_t calls;
    char *path = paths[calls++ % 8];
    if (!folder[0])
        make_folder();
    snprintf(path, sizeof *paths, "%s/%s", folder, name);
    return path;
}

void scratch_write(const char *name, plw_str content) {
    int file = open(scratch_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0644);
    PLW_REQUIRE(file >= 0 && write(file, content.data, content.size) == (ssize_t)content.size &&
                    close(file) == 0,
                WORKS, plw_str_from(name));
}

plw_str scratch_read(const char *name) {
    struct stat status;
    int file = open(scratch_path(name), O_RDONLY);
    PLW_REQUIRE(file >= 0 && fstat(file, &status) == 0, "no file disappears", plw_str_from(name));
    char *content = malloc((size_t)status.st_size + 1);
    PLW_REQUIRE(content && read(file, content, (size_t)status.st_size) == status.st_size &&
                    close(file) == 0,
                WORKS, plw_str_from(name));
    return (plw_str){content, (size_t)status.st_size};
}

static struct {
    FILE *out;
    FILE *err;
    char *text;
    size_t size;
} capture;

void capture_begin(void) {
    FILE *memory = open_memstream(&capture.text, &capture.size);
    PLW_REQUIRE(memory, "the harness has memory", PLW_STR(""));
    capture.out = stdout;
    capture.err = stderr;
    stdout = stderr = memory;
}

plw_str capture_end(void) {
    static char *last;
    fclose(stdout);
    stdout = capture.out;
    stderr = capture.err;
    free(last);
    last = capture.text;
    return (plw_str){capture.text, capture.size};
}
