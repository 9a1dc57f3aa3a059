#include "program/arguments.h"

#include "program/credentials.h"

#include "nearest.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define LONGEST_COMPLAINT 8192

static const char limits_help[] =
    "\n"
    "peers:\n"
    "  --allow-user USER     also admit this user's programs: a name, an id or `any`; repeatable\n"
    "\n"
    "limits:\n"
    "  --max-message BYTES   the largest message (default: the profile's limit)\n"
    "  --max-depth N         the deepest nesting of JSON (default: 128)\n"
    "  --max-queued BYTES    the most data queued for one peer, or in one action (default: 64 "
    "MiB)\n"
    "  --max-total BYTES     the most data queued for all peers (default: 256 MiB)\n"
    "  --max-peers N         the most peers connected at once (default: 4096)\n"
    "  --max-calls N         the most unanswered calls of one peer (default: 4096)\n"
    "\n"
    "PLUGWIRE_TIME_SCALE=X divides the protocol's timers by X.\n";

enum {
    MESSAGE,
    DEPTH,
    QUEUED,
    TOTAL,
    PEERS,
    CALLS,
    LIMIT_COUNT
};

static const struct {
    const char *flag;
    uint64_t most;
} limits[LIMIT_COUNT] = {{"--max-message", 1 << 30},  {"--max-depth", 1000},
                         {"--max-queued", INT32_MAX}, {"--max-total", SIZE_MAX / 2},
                         {"--max-peers", 1000000},    {"--max-calls", 100000000}};

int plw_usage_error(const plw_arguments *arguments, const char *pattern, ...) {
    char text[LONGEST_COMPLAINT];
    va_list rest;
    va_start(rest, pattern);
    plw_format_for_log(text, sizeof text, pattern, rest);
    va_end(rest);
    fprintf(stderr, "%s: %s\n", arguments->program, text);
    return PLW_EXIT_USAGE;
}

int plw_system_error(const plw_arguments *arguments, int error, const char *pattern, ...) {
    static const int of_users[] = {UV_ENOENT, UV_ENOTDIR, UV_EISDIR,     UV_ELOOP, UV_ENAMETOOLONG,
                                   UV_EACCES, UV_EPERM,   UV_EADDRINUSE, -ENOEXEC};
    char text[LONGEST_COMPLAINT];
    va_list rest;
    va_start(rest, pattern);
    plw_format_for_log(text, sizeof text, pattern, rest);
    va_end(rest);
    fprintf(stderr, "%s: %s: %s\n", arguments->program, text, strerror(-error));
    for (size_t i = 0; i < PLW_COUNT_OF(of_users); i++)
        if (error == of_users[i])
            return PLW_EXIT_USAGE;
    return PLW_EXIT_BROKEN;
}

static int finish_printing(const plw_arguments *arguments) {
    return fflush(stdout) == 0
               ? PLW_EXIT_FINE
               : plw_system_error(arguments, -errno, "cannot write standard output");
}

static const char *list_profiles(const plw_arguments *arguments) {
    static char known[256];
    known[0] = '\0';
    for (const plw_profile *const *each = arguments->profiles; *each; each++)
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", (*each)->name);
    return known;
}

static int choose_profile(plw_arguments *arguments, const char *word) {
    char name[64];
    snprintf(name, sizeof name, "%s%s", word, strchr(word, '@') ? "" : "@1");
    plw_nearest nearest = {.typed = plw_str_from(name)};
    for (const plw_profile *const *each = arguments->profiles; *each; each++) {
        if (strcmp((*each)->name, name) == 0)
            arguments->profile = *each;
        plw_nearest_offer(&nearest, plw_str_from((*each)->name));
    }
    return arguments->profile ? PLW_GO_ON
                              : plw_usage_error(arguments, "there is no profile %s among%s%s", word,
                                                list_profiles(arguments), nearest.hint);
}

static void print_help(const plw_arguments *arguments) {
    const plw_profile *profile = arguments->profile;
    fputs(arguments->help, stdout);
    if (profile && profile->help)
        printf("\nfor %s:\n%s", profile->name, profile->help);
    if (!profile)
        printf("\nprofiles:%s\n`%s PROFILE --help` also shows that profile's options.\n",
               list_profiles(arguments), arguments->program);
    fputs(limits_help, stdout);
}

const char *plw_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* The flags that both programs take for every profile. */
typedef struct common_flags {
    const char *help;
    const char *version;
    const char *users[PLW_MOST_USERS + 1];
    const char *limits[LIMIT_COUNT];
} common_flags;

static int allow_user(plw_arguments *arguments, const char *name) {
    plw_users *users = &arguments->users;
    uint64_t id;
    if (strcmp(name, "any") == 0) {
        users->are_all = true;
        return PLW_GO_ON;
    }
    if (!plw_read_count(name, 0, UINT32_MAX - 1, &id)) {
        const struct passwd *found = getpwnam(name);
        if (!found)
            return plw_usage_error(arguments, "there is no user \"%s\"", name);
        id = found->pw_uid;
    }
    users->ids[users->count++] = (uid_t)id;
    return PLW_GO_ON;
}

/* Leaves *words at "--" or at the end. */
static int read_words(plw_arguments *arguments, char ***words, common_flags *given) {
    plw_flags flags = {0};
    plw_flags_add(&flags, arguments->flags);
    plw_flags_add(&flags, (plw_flag[]){{"--help", &given->help, 0},
                                       {"-h", &given->help, 0},
                                       {"--version", &given->version, 0},
                                       {"--allow-user", given->users, PLW_MOST_USERS},
                                       {0}});
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        plw_flags_add(&flags, (plw_flag[]){{limits[i].flag, &given->limits[i], 1}, {0}});
    for (;;) {
        *words = plw_flags_read(&flags, *words);
        if (given->help)
            print_help(arguments);
        else if (given->version)
            printf("%s %s\n", arguments->program, PLUGWIRE_VERSION);
        if (given->help || given->version)
            return finish_printing(arguments);
        if (!*words)
            return plw_usage_error(arguments, "%s%s", arguments->profile ? "" : "before PROFILE, ",
                                   flags.problem);
        char *word = **words;
        if (!word || strcmp(word, "--") == 0)
            return PLW_GO_ON;
        if (arguments->profile && !arguments->profile->takes_operands)
            return plw_usage_error(arguments, "only one PROFILE is allowed, but \"%s\" follows it",
                                   word);
        if (arguments->profile)
            arguments->operands[arguments->operand_count++] = word;
        else if (choose_profile(arguments, word) == PLW_GO_ON)
            plw_flags_add(&flags, arguments->profile->flags);
        else
            return PLW_EXIT_USAGE;
    }
}

int plw_arguments_read(plw_arguments *arguments, char **words) {
    uint64_t counts[LIMIT_COUNT] = {0};
    common_flags given = {0};
    arguments->operands = words + 1;
    int result = read_words(arguments, &words, &given);
    for (const char **user = given.users; *user && result == PLW_GO_ON; user++)
        result = allow_user(arguments, *user);
    for (size_t i = 0; i < LIMIT_COUNT && result == PLW_GO_ON; i++)
        if (given.limits[i] && !plw_read_count(given.limits[i], 1, limits[i].most, &counts[i]))
            result = plw_usage_error(arguments, "%s takes a number from 1 to %" PRIu64,
                                     limits[i].flag, limits[i].most);
    if (result != PLW_GO_ON)
        return result;
    if (!arguments->profile)
        return plw_usage_error(arguments, "a PROFILE is needed; see --help");
    if (*words && (!arguments->takes_command || !words[1]))
        return plw_usage_error(arguments, arguments->takes_command
                                              ? "a COMMAND must follow --"
                                              : "this program takes no COMMAND after --");
    arguments->command = *words ? words + 1 : NULL;

    const char *scale_text = plw_variable("PLUGWIRE_TIME_SCALE");
    char *end = NULL;
    double scale = scale_text ? strtod(scale_text, &end) : 1;
    if ((end && *end) || !(scale > 0 && scale <= 1e6))
        return plw_usage_error(arguments, "PLUGWIRE_TIME_SCALE must be a number above 0");
    arguments->config = (plw_config){.random = plw_system_random,
                                     .time_scale = scale,
                                     .max_message = (size_t)counts[MESSAGE],
                                     .max_depth = (unsigned)counts[DEPTH],
                                     .max_queued = (size_t)counts[QUEUED],
                                     .max_peers = (size_t)counts[PEERS],
                                     .max_calls = (size_t)counts[CALLS],
                                     .max_total = (size_t)counts[TOTAL]};
    return PLW_GO_ON;
}
