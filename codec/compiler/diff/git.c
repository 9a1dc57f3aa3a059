#include "diff/git.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

#define STREAMS 3

typedef LIST(const char *) word_list;

/* Git sets these for its hooks, relative to a folder that is not the one we call it in. */
static word_list environment_for(git_call call) {
    word_list variables = {0};
    for (char **each = environ; *each; each++)
        if (!is_among((plw_str){*each, strcspn(*each, "=")},
                      "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE"))
            PUSH(variables, *each);
    if (call.index)
        PUSH(variables, format("GIT_INDEX_FILE=%s", call.index));
    PUSH(variables, NULL);
    return variables;
}

static plw_str content_of(FILE *stream) {
    buffer text = {0};
    char block[4096];
    rewind(stream);
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        buffer_add(&text, (plw_str){block, size});
    if (text.size && text.data[text.size - 1] == '\n')
        text.data[--text.size] = '\0';
    return buffer_str(&text);
}

/* Returns 0 or an errno. Its streams are files, so no pipe can fill up. */
static int run(git_call call, word_list words, FILE *const streams[STREAMS], int *status) {
    if (call.input.size && fwrite(call.input.data, call.input.size, 1, streams[0]) != 1)
        return errno;
    if (fseek(streams[0], 0, SEEK_SET) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    pid_t child;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int i = 0; i < STREAMS && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (!error)
        error = posix_spawnp(&child, "git", &actions, NULL, (char *const *)words.items,
                             (char *const *)environment_for(call).items);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    return error;
}

git_result run_git(git_call call, const char *const *arguments) {
    word_list words = {0};
    const char *const start[] = {"git", "-C", call.folder};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        PUSH(words, start[i]);
    do
        PUSH(words, *arguments);
    while (*arguments++);

    FILE *const streams[STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    int status = -1;
    int error = streams[0] && streams[1] && streams[2] ? run(call, words, streams, &status) : errno;
    git_result result = {.output = PLW_STR(""), .complaint = strerror(error)};
    if (!error) {
        const char *said = content_of(streams[2]).data;
        result = (git_result){true, status == 0, content_of(streams[1]),
                              format("%.*s", (int)strcspn(said, "\n"), said)};
    }
    for (size_t i = 0; i < STREAMS; i++)
        if (streams[i])
            fclose(streams[i]);
    return result;
}
