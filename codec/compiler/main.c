#include "commands/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "usage: plugwirec generate SOURCE -o DIR [--prefix P] [--depfile FILE]\n"
    "       plugwirec validate SOURCE [--type NAME | --from host|plugin] [--format text|json]\n"
    "                          [--max-size BYTES] [--max-depth N] FILE...\n"
    "       plugwirec samples SOURCE [--type NAME]\n"
    "       plugwirec docs SOURCE [--type NAME]\n"
    "\n"
    "  generate   write a C codec: one header and one source file\n"
    "  validate   check values; FILE is JSON Lines if it is -, .jsonl or .ndjson\n"
    "  samples    print valid and invalid test vectors, as JSON Lines\n"
    "  docs       print field tables, as Markdown\n"
    "\n"
    "SOURCE is a protocol folder or one JSON Schema file.\n"
    "Exit codes: 0 fine, 1 invalid values, 2 wrong usage or unreadable input, 3 nothing judged.\n"
    "\n"
    "example: echo '[\"command\",{}]' | plugwirec validate schemas/codehydra/v1 --from host -\n";

typedef struct command {
    const char *name;
    const char *flags;
    bool takes_files;
    exit_code (*run)(const source *input, const options *given);
} command;

static const command commands[] = {
    {"generate", "-o --prefix --depfile", false, run_generate},
    {"validate", "--type --from --format --max-size --max-depth", true, run_validate},
    {"samples", "--type", false, run_samples},
    {"docs", "--type", false, run_docs},
};

exit_code usage_error(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(stderr, "plugwirec: %s\n", printable(plw_str_from(format_list(pattern, arguments))));
    va_end(arguments);
    return EXIT_USAGE;
}

const entry *chosen_entry(const source *input, const char *name) {
    const entry *found = source_entry(input, plw_str_from(name));
    buffer known = {0};
    for (size_t i = 0; !found && i < input->entries.count; i++)
        buffer_join(&known, ", ", printable(input->entries.items[i].name));
    if (!found)
        usage_error("%s has no type \"%s\"; it has: %s", input->main->path, name,
                    buffer_text(&known));
    return found;
}

static const char **option_slot(options *given, plw_str flag) {
    const struct {
        const char *flag;
        const char **slot;
    } slots[] = {{"-o", &given->output},           {"--prefix", &given->prefix},
                 {"--depfile", &given->depfile},   {"--type", &given->type},
                 {"--from", &given->from},         {"--format", &given->format},
                 {"--max-size", &given->max_size}, {"--max-depth", &given->max_depth}};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (is_word(flag, slots[i].flag))
            return slots[i].slot;
    return NULL;
}

static exit_code run_command(const command *chosen, char **arguments) {
    options given = {0};
    const char *path = NULL;
    for (bool flags_ended = false; *arguments; arguments++) {
        const char *argument = *arguments;
        plw_str flag = {argument, strcspn(argument, "=")};
        if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
            if (path)
                PUSH(given.files, argument);
            else
                path = argument;
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (!is_among(flag, chosen->flags)) {
            return usage_error("%s has no option %.*s; it has: %s", chosen->name, SPAN(flag),
                               chosen->flags);
        } else if (!argument[flag.size] && !arguments[1]) {
            return usage_error("%s needs a value", argument);
        } else {
            *option_slot(&given, flag) =
                argument[flag.size] ? argument + flag.size + 1 : *++arguments;
        }
    }
    if (!path)
        return usage_error("%s needs a SOURCE: a protocol folder or a schema file", chosen->name);
    if (chosen->takes_files && given.files.count == 0)
        return usage_error("%s needs a FILE, or - for standard input", chosen->name);
    if (!chosen->takes_files && given.files.count > 0)
        return usage_error("%s takes one SOURCE, but also got %s", chosen->name,
                           given.files.items[0]);
    const source *input = source_load(path);
    return input ? chosen->run(input, &given) : EXIT_USAGE;
}

static exit_code run(char **arguments) {
    if (!*arguments) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    for (char **argument = arguments; *argument && strcmp(*argument, "--") != 0; argument++) {
        if (is_among(plw_str_from(*argument), "-h --help --version")) {
            fputs(strcmp(*argument, "--version") ? help : "plugwirec " PLUGWIRE_VERSION "\n",
                  stdout);
            return EXIT_FINE;
        }
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(*arguments, commands[i].name) == 0)
            return run_command(&commands[i], arguments + 1);
    return usage_error("there is no command \"%s\"; see plugwirec --help", *arguments);
}

int main(int count, char **arguments) {
    exit_code result = run(arguments + (count > 0));
    if (fflush(stdout) != 0 || ferror(stdout))
        result = usage_error("cannot write the output: %s", strerror(errno));
    pool_release();
    return (int)result;
}
