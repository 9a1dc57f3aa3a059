#include "diff/git.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

#define STREAMS 3
#define NOT_RUN 127
#define FATAL 128

typedef LIST(const char *) word_list;

/* Git sets these for its hooks, relative to a folder that is not the one we call it in. */
static word_list environment_for_git(void) {
    word_list variables = {0};
    for (char **each = environ; *each; each++)
        if (!is_among((plw_str){*each, strcspn(*each, "=")},
                      "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE LC_ALL"))
            PUSH(variables, *each);
    /* For is_of_the_machine. */
    PUSH(variables, "LC_ALL=C");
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
static int run(word_list words, FILE *const streams[STREAMS], int *status) {
    posix_spawn_file_actions_t actions;
    pid_t child;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int i = 0; i < STREAMS && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (!error)
        error = posix_spawnp(&child, "git", &actions, NULL, (char *const *)words.items,
                             (char *const *)environment_for_git().items);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    return error;
}

/* Git has one exit code for all that goes wrong. On a full disk it cannot even say why. */
static bool is_of_the_machine(int status, const char *said) {
    static const char *const signs[] = {"ut of memory",   "annot allocate",    "No space left",
                                        "quota exceeded", "File too large",    "Too many open",
                                        "cannot fork",    "Input/output error"};
    if (!WIFEXITED(status) || WEXITSTATUS(status) == NOT_RUN)
        return true;
    for (size_t i = 0; status && i < COUNT_OF(signs); i++)
        if (strstr(said, signs[i]))
            return true;
    return WEXITSTATUS(status) == FATAL && !said[0];
}

static git_result not_run(const char *cause) {
    if (!machine_has_failed())
        fprintf(stderr, "plugwirec: --against needs git, which cannot run: %s\n",
                printable(plw_str_from(cause)));
    blame_machine();
    return (git_result){false, PLW_STR(""), cause};
}

static git_result result_of(git_call call, int status, FILE *const streams[STREAMS]) {
    const char *said = content_of(streams[2]).data;
    const char *complaint = format("%.*s", (int)strcspn(said, "\n"), said);
    if (is_of_the_machine(status, said))
        return not_run(WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                       : said[0]           ? complaint
                                           : "it fails without a word, as on a full disk");
    return (git_result){status == 0, call.output ? PLW_STR("") : content_of(streams[1]), complaint};
}

git_result run_git(git_call call, const char *const *arguments) {
    word_list words = {0};
    const char *const start[] = {"git", "-C", call.folder, "--git-dir=.", "--work-tree=."};
    for (size_t i = 0; i < COUNT_OF(start) - (call.is_bare ? 0 : 2); i++)
        PUSH(words, start[i]);
    do
        PUSH(words, *arguments);
    while (*arguments++);

    FILE *const streams[STREAMS] = {fopen("/dev/null", "r"), call.output ? call.output : tmpfile(),
                                    tmpfile()};
    int status = -1;
    int error = streams[0] && streams[1] && streams[2] ? run(words, streams, &status) : errno;
    git_result result = error ? not_run(strerror(error)) : result_of(call, status, streams);
    for (size_t i = 0; i < STREAMS; i++)
        if (streams[i] && streams[i] != call.output)
            fclose(streams[i]);
    return result;
}

path_list git_lines(git_result result) {
    path_list lines = {0};
    for (size_t at = 0; at < result.output.size; at += strlen(result.output.data + at) + 1)
        PUSH(lines, result.output.data + at);
    return lines;
}
