#include "commands/commands.h"

#include "help.h"
#include "load/uri.h"

#include "nearest.h"

#include <stdio.h>
#include <string.h>

#define MOST_REF_ROOTS 4096

typedef struct command {
    const char *name;
    const char *help;
    exit_code (*run)(const options *given);
} command;

static const command commands[] = {
    {"generate", generate_help, run_generate},
    {"validate", validate_help, run_validate},
    {"diff", diff_help, run_diff},
    {"samples", samples_help, run_samples},
    {"docs", docs_help, run_docs},
    {"bundle", bundle_help, run_bundle},
};

static const char *help_of(const command *chosen) {
    return chosen ? format("%s%s", chosen->help, shared_help) : overview_help;
}

static exit_code add_ref_root(load_options *loading, const char *value) {
    plw_str url = {value, strcspn(value, "=")};
    if (!memchr(url.data, ':', url.size) || !value[url.size] || !value[url.size + 1])
        return usage_error("--ref-root takes URL=DIR, not \"%s\"", value);
    PUSH(loading->ref_roots, ((ref_root){uri_resolve(url, url), value + url.size + 1}));
    return EXIT_FINE;
}

/* The flags that are taken apart before a command runs. */
typedef struct loading_flags {
    const char *draft;
    const char *assert_formats;
    const char *later_keywords;
    const char *ref_roots[MOST_REF_ROOTS + 1];
} loading_flags;

static void add_flags(plw_flags *flags, const command *chosen, options *given,
                      loading_flags *loading) {
    const plw_flag all[] = {
        {"--draft", &loading->draft, 1},
        {"--ref-root", loading->ref_roots, MOST_REF_ROOTS},
        {"--assert-formats", &loading->assert_formats, 0},
        {"--later-keywords", &loading->later_keywords, 0},
        {"-o", &given->output, 1},
        {"--prefix", &given->prefix, 1},
        {"--only", given->only, MOST_SELECTED},
        {"--depfile", &given->depfile, 1},
        {"--standalone", &given->standalone, 0},
        {"--tool", &given->tool, 0},
        {"--fuzzer", &given->fuzzer, 0},
        {"--type", &given->type, 1},
        {"--from", &given->from, 1},
        {"--format", &given->format, 1},
        {"--max-size", &given->max_size, 1},
        {"--max-depth", &given->max_depth, 1},
        {"--upgrade", &given->upgrade, 1},
        {"--direction", &given->direction, 1},
        {"--against", &given->against, 1},
        {"--strict", &given->strict, 0},
        {"--accept", &given->accept, 1},
        {"--update-accept", &given->update_accept, 0},
        {"--ignore-formats", &given->ignore_formats, 0},
        {"--budget", &given->budget, 1},
    };
    const char *help = help_of(chosen);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (strstr(help, format("\n  %s ", all[i].name)))
            plw_flags_add(flags, (plw_flag[]){all[i], {0}});
}

static exit_code set_loading(load_options *loading, const loading_flags *given) {
    if (given->assert_formats)
        loading->formats = FORMATS_ASSERTED;
    loading->later_keywords = given->later_keywords;
    if (given->draft && !(loading->draft = draft_named(plw_str_from(given->draft))))
        return usage_error("--draft takes 4, 6, 7, 2019-09 or 2020-12, not \"%s\"", given->draft);
    for (const char *const *root = given->ref_roots; *root; root++)
        if (add_ref_root(loading, *root) != EXIT_FINE)
            return EXIT_USAGE;
    return EXIT_FINE;
}

/* `words` starts with the command's name. */
static exit_code run_command(const command *chosen, char **words) {
    options given = {.command = chosen->name};
    loading_flags loading = {0};
    plw_flags flags = {0};
    add_flags(&flags, chosen, &given, &loading);
    while ((words = plw_flags_read(&flags, words)) && *words && strcmp(*words, "--") != 0)
        PUSH(given.operands, *words);
    if (!words)
        return usage_error("%s: %s", chosen->name, flags.problem);
    while (*words && *++words)
        PUSH(given.operands, *words);
    return set_loading(&given.loading, &loading) == EXIT_FINE ? chosen->run(&given) : EXIT_USAGE;
}

static exit_code run(char **arguments) {
    if (!*arguments) {
        fputs(overview_help, stderr);
        return EXIT_USAGE;
    }
    const command *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(*arguments, commands[i].name) == 0)
            chosen = &commands[i];
    for (char **argument = arguments; *argument && strcmp(*argument, "--") != 0; argument++) {
        if (is_among(plw_str_from(*argument), "-h --help --version")) {
            fputs(strcmp(*argument, "--version") ? help_of(chosen)
                                                 : "plugwirec " PLUGWIRE_VERSION "\n",
                  stdout);
            return EXIT_FINE;
        }
    }
    if (chosen)
        return run_command(chosen, arguments);
    plw_nearest nearest = {.typed = plw_str_from(*arguments)};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        plw_nearest_offer(&nearest, plw_str_from(commands[i].name));
    return usage_error("there is no command \"%s\"%s", *arguments,
                       nearest.hint[0] ? nearest.hint : "; see plugwirec --help");
}

int main(int count, char **arguments) {
    machine_prepare();
    exit_code result = run(arguments + (count > 0));
    fflush(stdout);
    if (output_failure()) {
        blame_machine();
        usage_error("cannot write the output: %s", strerror(output_failure()));
    }
    pool_release();
    return machine_has_failed() ? EXIT_NO_VERDICT : (int)result;
}
