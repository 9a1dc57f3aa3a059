#include "roo/session.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* More than the host allows, and a bound on the time that one look takes. */
#define MOST_VISITED 128

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    FIRST_NUMBER = 4,
    FIRST_TIME = 14,
    LAST_TIME = 17,
    RESIDENT_PAGES = 24
};

static bool read_line(char *line, int capacity, const char *path) {
    FILE *file = fopen(path, "re");
    bool is_read = file && fgets(line, capacity, file);
    if (file)
        fclose(file);
    return is_read;
}

static void add_process(plw_roo_usage *usage, long pid);

static void add_children(plw_roo_usage *usage, long pid) {
    char path[320];
    char line[1024];
    snprintf(path, sizeof path, "/proc/%ld/task", pid);
    DIR *threads = opendir(path);
    for (const struct dirent *each; threads && (each = readdir(threads));) {
        snprintf(path, sizeof path, "/proc/%ld/task/%s/children", pid, each->d_name);
        if (each->d_name[0] == '.' || !read_line(line, sizeof line, path))
            continue;
        char *rest = line;
        for (long child; (child = strtol(rest, &rest, 10)) > 0;)
            add_process(usage, child);
    }
    if (threads)
        closedir(threads);
}

static void add_process(plw_roo_usage *usage, long pid) {
    char path[64];
    char line[1024];
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    FILE *file = usage->processes < MOST_VISITED ? fopen(path, "re") : NULL;
    if (!file)
        return;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    /* Its name comes in brackets, and may hold any character. One letter of state follows. */
    char *rest = strrchr(line, ')');
    if (!rest || strlen(rest) < 4)
        return;
    rest += 3;
    usage->processes++;
    for (int field = FIRST_NUMBER; field <= RESIDENT_PAGES; field++) {
        uint64_t value = strtoull(rest, &rest, 10);
        if (field >= FIRST_TIME && field <= LAST_TIME)
            usage->cpu += value * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
        if (field == RESIDENT_PAGES)
            usage->memory += value * (uint64_t)sysconf(_SC_PAGESIZE);
    }
    add_children(usage, pid);
}

plw_roo_usage roo_measure(int pid) {
    plw_roo_usage usage = {0};
    add_process(&usage, pid);
    return usage;
}
