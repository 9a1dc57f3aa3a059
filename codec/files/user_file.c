#include "user_file.h"

#include "access.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* O_NONBLOCK, because a named pipe that took the file's place would wait for its writer. */
#define FOR_READING (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

enum {
    DRAFT_NAME_ROOM = 64,
    DRAFT_ATTEMPTS = 1000
};

typedef struct job {
    const plw_user_file *file;
    char *place; /* The path, with links resolved. */
    char *draft;
    bool replaces;
    size_t made_from; /* The length of the outermost folder that we made, or 0. */
} job;

static int write_all(int descriptor, plw_str content) {
    while (content.size) {
        ssize_t size = write(descriptor, content.data, content.size);
        if (size < 0 && errno != EINTR)
            return errno;
        if (size > 0)
            content = (plw_str){content.data + size, content.size - (size_t)size};
    }
    return 0;
}

static int take_after(int descriptor, int folder, const char *model) {
    int original = openat(folder, model, FOR_READING);
    if (original < 0)
        return errno;
    int error = plw_access_copy(original, descriptor) ? 0 : errno;
    close(original);
    return error;
}

static int create(int folder, const char *name, const plw_user_file *file, const char *model) {
    mode_t mode = file->mode ? file->mode : 0666;
    int descriptor =
        openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, model ? 0600 : mode);
    if (descriptor < 0)
        return errno;
    int error = write_all(descriptor, file->content);
    if (!error && model)
        error = take_after(descriptor, folder, model);
    if (!error && !file->can_be_remade && fsync(descriptor) != 0 && errno != EINVAL)
        error = errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (error)
        unlinkat(folder, name, 0);
    return error;
}

int plw_user_file_draft(int folder, const char *name, plw_str content, const char *model) {
    return create(folder, name, &(plw_user_file){.content = content, .mode = 0600}, model);
}

static int recognise(const job *work) {
    int descriptor = open(work->place, FOR_READING);
    if (descriptor < 0)
        return errno;
    char *head = malloc(PLW_USER_FILE_HEAD);
    int error = head ? 0 : ENOMEM;
    size_t size = 0;
    for (ssize_t part = 1; !error && part && size < PLW_USER_FILE_HEAD;) {
        part = read(descriptor, head + size, PLW_USER_FILE_HEAD - size);
        error = part < 0 && errno != EINTR ? errno : 0;
        size += part > 0 ? (size_t)part : 0;
    }
    if (!error && !work->file->is_ours(work->file, (plw_str){head, size}))
        error = EEXIST;
    free(head);
    close(descriptor);
    return error;
}

static int find_place(job *work) {
    const plw_user_file *file = work->file;
    struct stat status;
    work->replaces = lstat(file->path, &status) == 0;
    if (!work->replaces && (errno != ENOENT || !file->path[0]))
        return errno;
    /* stat, unlike realpath, heeds the system's rules on strangers' links in shared folders. */
    if (work->replaces && stat(file->path, &status) != 0)
        return errno == ENOENT ? EEXIST : errno;
    work->place = work->replaces ? realpath(file->path, NULL) : strdup(file->path);
    if (work->replaces && (!S_ISREG(status.st_mode) || !(file->is_ours || file->replaces_any)))
        return EEXIST;
    if (!work->place || !work->replaces)
        return work->place ? 0 : errno;
    if (file->replaces_any)
        return access(work->place, W_OK) == 0 ? 0 : errno;
    return recognise(work);
}

static int make_folders(job *work) {
    char *place = work->place;
    for (char *slash = strchr(place + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool is_there = access(place, F_OK) == 0;
        bool is_made = !is_there && mkdir(place, work->file->folder_mode) == 0;
        *slash = '/';
        if (!is_there && !is_made && errno != EEXIST)
            return errno;
        if (is_made && !work->made_from)
            work->made_from = (size_t)(slash - place);
    }
    return 0;
}

/* The name does not hold the file's, which may be as long as a name can be. */
static int write_draft(job *work) {
    int error = work->file->folder_mode ? make_folders(work) : 0;
    if (error)
        return error;
    const char *slash = strrchr(work->place, '/');
    int folder_size = slash ? (int)(slash + 1 - work->place) : 0;
    size_t room = (size_t)folder_size + DRAFT_NAME_ROOM;
    char *draft = malloc(room);
    error = draft ? EEXIST : ENOMEM;
    for (int attempt = 0; error == EEXIST && attempt < DRAFT_ATTEMPTS; attempt++) {
        struct timespec now = {0};
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(draft, room, "%.*s.plugwire-%lx-%lx-%x", folder_size, work->place, (long)getpid(),
                 (long)now.tv_nsec, attempt);
        error = create(AT_FDCWD, draft, work->file, work->replaces ? work->place : NULL);
    }
    if (error)
        free(draft);
    else
        work->draft = draft;
    return error;
}

/* link, unlike rename, spares a file that has appeared since. Not every file system has it. */
static int move_draft(job *work) {
    if (!work->replaces && link(work->draft, work->place) == 0)
        return 0;
    if ((!work->replaces && errno == EEXIST) || rename(work->draft, work->place) != 0)
        return errno;
    free(work->draft);
    work->draft = NULL;
    return 0;
}

static void clean_up(job *work, bool has_failed) {
    if (work->draft)
        unlink(work->draft);
    for (char *slash; has_failed && work->made_from && (slash = strrchr(work->place, '/')) &&
                      (size_t)(slash - work->place) >= work->made_from;) {
        *slash = '\0';
        rmdir(work->place);
    }
    free(work->draft);
    free(work->place);
}

int plw_user_files_write(const plw_user_file *files, size_t count, size_t *culprit) {
    static int (*const steps[])(job *) = {find_place, write_draft, move_draft};
    job *jobs = calloc(count + 1, sizeof *jobs);
    int error = jobs ? 0 : ENOMEM;
    size_t latest = 0;

    /* A signal that ends the program waits until no draft is left. */
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        sigaddset(&held, endings[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);

    for (size_t step = 0; step < sizeof steps / sizeof *steps; step++) {
        for (size_t i = 0; i < count && !error; i++) {
            jobs[i].file = &files[i];
            error = steps[step](&jobs[i]);
            latest = i;
        }
    }
    for (size_t i = count; jobs && i > 0; i--)
        clean_up(&jobs[i - 1], error != 0);
    free(jobs);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (culprit)
        *culprit = latest;
    return error;
}

const char *plw_user_file_reason(int error) {
    return error == EEXIST ? "something that this program did not write has that name"
                           : strerror(error);
}
