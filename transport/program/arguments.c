#include "program/arguments.h"

#include "program/credentials.h"

#include "plugwire/internal/nearest.h"
#include "plugwire/internal/number.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define LONGEST_COMPLAINT 8192
#define ALLOW_USER "--allow-user"

static const char limits_help[] =
    "\npeers:\n"
    "  --allow-user USER     also talk to this user's programs: a name, an id or `any`; "
    "repeatable\n"
    "\nlimits:\n"
    "  --max-message BYTES   one message (default: the profile's)\n"
    "  --max-depth N         containers inside one another (default 128)\n"
    "  --max-queued BYTES    waiting for one peer; also one action (default 64 MiB)\n"
    "  --max-total BYTES     waiting for all peers together (default 256 MiB)\n"
    "  --max-peers N         connected at once (default 4096)\n"
    "  --max-calls N         unanswered calls of one peer (default 4096)\n"
    "\nPLUGWIRE_TIME_SCALE=X divides the protocol's timers by X.\n";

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

bool plw_read_count(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
    return text[0] && !text[strspn(text, "0123456789")] &&
           plw_number_to_uint(plw_str_from(text), value) && *value >= least && *value <= most;
}

const char *plw_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static void fill_randomly(void *bytes, size_t size) {
    /* A guessable session id is worse than no host. */
    if (uv_random(NULL, NULL, bytes, size, 0, NULL) != 0)
        abort();
}

static const plw_flag *find_in(const plw_flag *flag, plw_str name) {
    while (flag && flag->name && !plw_str_equal(name, plw_str_from(flag->name)))
        flag++;
    return flag && flag->name ? flag : NULL;
}

static const plw_flag *find_flag(const plw_arguments *arguments, plw_str name) {
    const plw_flag *own = arguments->profile ? find_in(arguments->profile->flags, name) : NULL;
    return own ? own : find_in(arguments->flags, name);
}

static int refuse_flag(const plw_arguments *arguments, plw_str name) {
    plw_nearest nearest = {.typed = name};
    const plw_flag *lists[] = {arguments->flags,
                               arguments->profile ? arguments->profile->flags : NULL};
    for (size_t i = 0; i < 2; i++)
        for (const plw_flag *flag = lists[i]; flag && flag->name; flag++)
            plw_nearest_offer(&nearest, plw_str_from(flag->name));
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        plw_nearest_offer(&nearest, plw_str_from(limits[i].flag));
    plw_nearest_offer(&nearest, PLW_STR(ALLOW_USER));
    return plw_usage_error(arguments, "there is no option %.*s%s%s", (int)name.size, name.data,
                           arguments->profile ? "" : " before PROFILE",
                           nearest.hint[0] ? nearest.hint : "; see --help");
}

static int allow_user(plw_arguments *arguments, const char *name) {
    plw_users *users = &arguments->users;
    uint64_t id;
    if (!name)
        return plw_usage_error(arguments, ALLOW_USER " needs a value");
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
    if (users->count == PLW_MOST_USERS)
        return plw_usage_error(arguments, ALLOW_USER " is given more than %d times",
                               PLW_MOST_USERS);
    users->ids[users->count++] = (uid_t)id;
    return PLW_GO_ON;
}

static int store(plw_arguments *arguments, plw_str name, const char *value, uint64_t *counts) {
    if (plw_str_equal(name, PLW_STR(ALLOW_USER)))
        return allow_user(arguments, value);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (plw_str_equal(name, plw_str_from(limits[i].flag)))
            return value && plw_read_count(value, 1, limits[i].most, &counts[i])
                       ? PLW_GO_ON
                       : plw_usage_error(arguments, "%s takes a number from 1 to %" PRIu64,
                                         limits[i].flag, limits[i].most);
    const plw_flag *flag = find_flag(arguments, name);
    if (!flag)
        return refuse_flag(arguments, name);
    if (flag->most == 0)
        return plw_usage_error(arguments, "%s takes no value", flag->name);
    if (!value)
        return plw_usage_error(arguments, "%s needs a value", flag->name);
    size_t used = 0;
    while (flag->most > 1 && used < flag->most && flag->values[used])
        used++;
    if (used == flag->most)
        return plw_usage_error(arguments, "%s is given more than %zu times", flag->name,
                               flag->most);
    flag->values[used] = value;
    return PLW_GO_ON;
}

static int read_word(plw_arguments *arguments, char ***words, uint64_t *counts) {
    char *word = *(*words)++;
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(arguments);
        return finish_printing(arguments);
    }
    if (strcmp(word, "--version") == 0) {
        printf("%s %s\n", arguments->program, PLUGWIRE_VERSION);
        return finish_printing(arguments);
    }
    const plw_flag *flag = find_flag(arguments, plw_str_from(word));
    if (flag && flag->most == 0) {
        *flag->values = flag->name;
        return PLW_GO_ON;
    }
    if (word[0] == '-' && word[1]) {
        plw_str name = {word, strcspn(word, "=")};
        const char *value = word[name.size] ? word + name.size + 1 : **words ? *(*words)++ : NULL;
        return store(arguments, name, value, counts);
    }
    if (!arguments->profile)
        return choose_profile(arguments, word);
    if (!arguments->profile->takes_operands)
        return plw_usage_error(arguments, "there is one PROFILE, so what is \"%s\"?", word);
    arguments->operands[arguments->operand_count++] = word;
    return PLW_GO_ON;
}

int plw_arguments_read(plw_arguments *arguments, char **words) {
    uint64_t counts[LIMIT_COUNT] = {0};
    arguments->operands = words;
    while (*words && strcmp(*words, "--") != 0) {
        int result = read_word(arguments, &words, counts);
        if (result != PLW_GO_ON)
            return result;
    }
    if (!arguments->profile)
        return plw_usage_error(arguments, "a PROFILE is needed; see --help");
    if (*words && (!arguments->takes_command || !words[1]))
        return plw_usage_error(arguments, arguments->takes_command ? "a COMMAND must follow --"
                                                                   : "it takes no COMMAND");
    arguments->command = *words ? words + 1 : NULL;

    const char *scale_text = plw_variable("PLUGWIRE_TIME_SCALE");
    char *end = NULL;
    double scale = scale_text ? strtod(scale_text, &end) : 1;
    if ((end && *end) || !(scale > 0 && scale <= 1e6))
        return plw_usage_error(arguments, "PLUGWIRE_TIME_SCALE must be a number above 0");
    arguments->config = (plw_config){.random = fill_randomly,
                                     .time_scale = scale,
                                     .max_message = (size_t)counts[MESSAGE],
                                     .max_depth = (unsigned)counts[DEPTH],
                                     .max_queued = (size_t)counts[QUEUED],
                                     .max_peers = (size_t)counts[PEERS],
                                     .max_calls = (size_t)counts[CALLS],
                                     .max_total = (size_t)counts[TOTAL]};
    return PLW_GO_ON;
}
