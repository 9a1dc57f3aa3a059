/* The flags, and which of the three things they ask for: to manage, to analyse files, or to serve.
 */
#include "roo/session.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "  These options each do one job and exit, instead of serving:\n"
    "  --analyze FILE...     print the detectors' findings in these files; also takes --json,\n"
    "                        --timing, --language ID, --mode MODE and --type TARGET_TYPE\n"
    "  --pack DIR            make a package of an extension; --output FILE names it\n"
    "  --install PATH        install a folder or a package; --yes grants all its permissions, and\n"
    "                        --replace NAME replaces an extension that came from another source\n"
    "  --list                list the installed extensions; also takes --json\n"
    "  --grant NAME [PERMISSION...], --revoke NAME [PERMISSION...]\n"
    "                        change an extension's permissions\n"
    "  --enable NAME, --disable NAME\n"
    "                        switch an extension on or off\n"
    "  --uninstall NAME      remove an extension; --keep-data keeps its secrets and counts\n"
    "\n"
    "  --home DIR            the host's data folder (default: $XDG_DATA_HOME/plugwire/roo)\n"
    "  --settings FILE       the settings (default: settings.json in the data folder)\n"
    "  --extensions DIR      run this extension, or those in this folder, instead of the "
    "installed\n"
    "                        ones (default: PLUGWIRE_EXTENSIONS)\n"
    "  --allow PERMISSION,...  grant these permissions, with --extensions or --install\n"
    "  --plugin PATH         run only `PATH roo`, without a sandbox (default: PLUGWIRE_PLUGIN)\n"
    "  --runtime DIR         show this interpreter's folder in every sandbox; repeatable\n"
    "  --no-sandbox          run extensions with all your rights\n"
    "  --memory-limit MIB    each extension's memory; 0 for no limit (default: 512)\n"
    "  --cpu-limit MS        an extension's CPU time between answers; 0 for no limit (default: "
    "20000)\n"
    "  --timeout MS          the time for one call to a detector (default: 10000)\n";

static roo_options given;
static char runtimes[ROO_MOST_RUNTIMES][PATH_MAX];

/* The commands come first. */
#define COMMAND_COUNT 9
static const plw_flag flags[] = {{"--analyze", &given.analyze, 0},
                                 {"--pack", &given.pack, 1},
                                 {"--install", &given.install, 1},
                                 {"--list", &given.list, 0},
                                 {"--grant", &given.grant, 1},
                                 {"--revoke", &given.revoke, 1},
                                 {"--enable", &given.enable, 1},
                                 {"--disable", &given.disable, 1},
                                 {"--uninstall", &given.uninstall, 1},
                                 {"--output", &given.output, 1},
                                 {"--yes", &given.yes, 0},
                                 {"--replace", &given.replace, 1},
                                 {"--keep-data", &given.keep_data, 0},
                                 {"--json", &given.json, 0},
                                 {"--timing", &given.timing, 0},
                                 {"--language", &given.language, 1},
                                 {"--type", &given.type, 1},
                                 {"--mode", &given.mode, 1},
                                 {"--home", &given.home, 1},
                                 {"--settings", &given.settings, 1},
                                 {"--extensions", &given.extensions, 1},
                                 {"--allow", &given.allow, 1},
                                 {"--plugin", &given.plugin, 1},
                                 {"--runtime", given.runtimes, ROO_MOST_RUNTIMES},
                                 {"--no-sandbox", &given.no_sandbox, 0},
                                 {"--memory-limit", &given.memory_limit, 1},
                                 {"--cpu-limit", &given.cpu_limit, 1},
                                 {"--timeout", &given.timeout, 1},
                                 {0}};

static bool check_words(errand *work, const plw_arguments *arguments, size_t commands) {
    if (commands > 1)
        return errand_fail(work, "give only one of --analyze, --install, --list and the like");
    if (given.analyze && !arguments->operand_count)
        return errand_fail(work, "--analyze needs a file");
    if (arguments->operand_count && !given.analyze && !given.grant && !given.revoke)
        return errand_fail(work, "what is %s for? To check it, give --analyze",
                           arguments->operands[0]);
    if (!given.analyze && (given.timing || given.language || given.type || given.mode))
        return errand_fail(work, "--timing, --language, --type and --mode need --analyze");
    if (given.replace && !given.install)
        return errand_fail(work, "--replace needs --install");
    return !(given.plugin && given.extensions) ||
           errand_fail(work, "give --plugin or --extensions, not both");
}

static bool take_variables(errand *work) {
    if (!given.plugin && !given.extensions &&
        (given.extensions = plw_variable("PLUGWIRE_EXTENSIONS")) && !given.allow && !given.install)
        given.allow = plw_variable("PLUGWIRE_ALLOW");
    if (!given.plugin && !given.extensions)
        given.plugin = plw_variable("PLUGWIRE_PLUGIN");
    if (!given.runtimes[0])
        given.runtimes[0] = plw_variable("PLUGWIRE_RUNTIME");
    for (size_t i = 0; given.runtimes[i]; i++) {
        if (!realpath(given.runtimes[i], runtimes[i]))
            return errand_cannot(work, "read", given.runtimes[i]);
        given.runtimes[i] = runtimes[i];
    }
    return true;
}

/* As realpath, for a path whose end need not exist yet. */
static const char *settle_path(errand *work, const char *path) {
    const char *real = roo_resolve(work, path[0] ? path : "/");
    const char *slash = strrchr(path, '/');
    if (real || strcmp(path, ".") == 0)
        return real;
    real = settle_path(work, slash ? errand_format(work, "%.*s", (int)(slash - path), path) : ".");
    if (!real || (slash && !slash[1]))
        return real;
    return errand_format(work, "%s/%s", real[1] ? real : "", slash ? slash + 1 : path);
}

static const char *find_home(errand *work) {
    const char *data = plw_variable("XDG_DATA_HOME");
    const char *user = plw_variable("HOME");
    const char *home = given.home ? given.home
                       : data     ? errand_format(work, "%s/plugwire/roo", data)
                       : user     ? errand_format(work, "%s/.local/share/plugwire/roo", user)
                                  : "";
    if (!home[0] || !(home = settle_path(work, home)))
        errand_fail(work, "there is no folder to keep things in; give --home DIR");
    return home;
}

static int create(server *self) {
    const plw_arguments *arguments = self->program.arguments;
    size_t commands = 0;
    int result;
    errand work;
    errand_begin(&work);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        commands += *flags[i].values != NULL;
    const char *home = find_home(&work);
    if (work.error || !check_words(&work, arguments, commands) || !take_variables(&work))
        result = plw_usage_error(arguments, "%s", work.error);
    else if (given.analyze)
        result = roo_analyze_files(arguments, &given, home, self->root);
    else if (commands)
        result = roo_manage(arguments, &given, home);
    else
        result = roo_session_create(&self->program, &given, home, self->root);
    errand_end(&work);
    return result;
}

const host_profile roo_host = {
    .base = {.name = "roo@1", .help = help, .flags = flags, .takes_operands = true},
    .create = create,
    .part = {.open = roo_session_open,
             .on_event = roo_session_event,
             .stop = roo_session_stop,
             .close = roo_session_close,
             .destroy = roo_session_destroy}};
