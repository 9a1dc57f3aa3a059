#include "commands/commands.h"

#include "load/uri.h"

#include "plugwire/internal/nearest.h"

#include <stdio.h>
#include <string.h>

static const char help[] =
    "usage: plugwirec generate SOURCE -o DIR [--prefix P] [--standalone] [--tool]\n"
    "                          [--fuzzer] [--depfile FILE]\n"
    "       plugwirec validate SOURCE [--type NAME | --from host|plugin] [--format text|json]\n"
    "                          [--max-size BYTES] [--max-depth N] FILE...\n"
    "       plugwirec diff OLD NEW [--upgrade any|host-first|plugin-first]\n"
    "       plugwirec diff OLD.json NEW.json [--direction backward|forward|both]\n"
    "       plugwirec diff --against GIT_REF SOURCE...\n"
    "                      each with [--format text|json|github|markdown] [--strict]\n"
    "                                [--accept FILE] [--update-accept] [--ignore-formats]\n"
    "                                [--type NAME] [--budget STEPS]\n"
    "       plugwirec samples SOURCE [--type NAME]\n"
    "       plugwirec docs SOURCE [--type NAME]\n"
    "\n"
    "  generate   write a C codec; --standalone adds the runtime, --tool a main,\n"
    "             and --fuzzer a libFuzzer target with its dictionary and seeds\n"
    "  validate   check values; FILE is JSON Lines if it is -, .jsonl or .ndjson\n"
    "  diff       prove a change compatible, or show a message that it breaks\n"
    "  samples    print valid and invalid test vectors, as JSON Lines\n"
    "  docs       print field tables, as Markdown\n"
    "\n"
    "SOURCE is a protocol folder, a JSON Schema, or an OpenAPI, AsyncAPI or OpenRPC\n"
    "document, in JSON or YAML. diff also takes folders. Every command also takes:\n"
    "  --draft 4|6|7|2019-09|2020-12   the draft of files without \"$schema\"\n"
    "  --ref-root URL=DIR              read references to URL from DIR; may be repeated\n"
    "  --assert-formats                check \"format\", which is otherwise an annotation\n"
    "  --later-keywords                honour keywords of later drafts, as \"const\" in draft 4\n"
    "\n"
    "Exit codes: 0 fine, 1 invalid or breaking, 2 wrong usage or unreadable input, 3 no verdict.\n"
    "\n"
    "examples:\n"
    "  plugwirec generate my-protocol -o codec --standalone\n"
    "  plugwirec validate my-protocol --from host messages.jsonl\n"
    "  plugwirec diff --against origin/main my-protocol\n"
    "  plugwirec samples my-protocol > my-protocol/vectors.jsonl\n"
    "  plugwirec docs my-protocol --type save\n";

static const char common_flags[] = "--draft --ref-root --assert-formats --later-keywords";
static const char switches[] = "--assert-formats --later-keywords --strict --ignore-formats "
                               "--update-accept --standalone --tool --fuzzer";

typedef struct command {
    const char *name;
    const char *flags;
    exit_code (*run)(const options *given);
} command;

static const command commands[] = {
    {"generate", "-o --prefix --standalone --tool --fuzzer --depfile", run_generate},
    {"validate", "--type --from --format --max-size --max-depth", run_validate},
    {"diff",
     "--upgrade --direction --against --format --strict --accept --update-accept "
     "--ignore-formats --type --budget",
     run_diff},
    {"samples", "--type", run_samples},
    {"docs", "--type", run_docs},
};

static exit_code add_ref_root(load_options *loading, const char *value) {
    plw_str url = {value, strcspn(value, "=")};
    if (!memchr(url.data, ':', url.size) || !value[url.size] || !value[url.size + 1])
        return usage_error("--ref-root takes URL=DIR, not \"%s\"", value);
    PUSH(loading->ref_roots, ((ref_root){uri_resolve(url, url), value + url.size + 1}));
    return EXIT_FINE;
}

static exit_code set_option(options *given, plw_str flag, const char *value) {
    const struct {
        const char *flag;
        const char **slot;
    } slots[] = {
        {"-o", &given->output},
        {"--prefix", &given->prefix},
        {"--depfile", &given->depfile},
        {"--standalone", &given->standalone},
        {"--tool", &given->tool},
        {"--type", &given->type},
        {"--from", &given->from},
        {"--format", &given->format},
        {"--max-size", &given->max_size},
        {"--max-depth", &given->max_depth},
        {"--upgrade", &given->upgrade},
        {"--direction", &given->direction},
        {"--against", &given->against},
        {"--strict", &given->strict},
        {"--accept", &given->accept},
        {"--budget", &given->budget},
        {"--fuzzer", &given->fuzzer},
        {"--ignore-formats", &given->ignore_formats},
        {"--update-accept", &given->update_accept},
    };
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (is_word(flag, slots[i].flag))
            *slots[i].slot = value;
    if (is_word(flag, "--assert-formats"))
        given->loading.formats = FORMATS_ASSERTED;
    given->loading.later_keywords |= is_word(flag, "--later-keywords");
    if (is_word(flag, "--draft")) {
        given->loading.draft = draft_named(plw_str_from(value));
        if (!given->loading.draft)
            return usage_error("--draft takes 4, 6, 7, 2019-09 or 2020-12, not \"%s\"", value);
    }
    return is_word(flag, "--ref-root") ? add_ref_root(&given->loading, value) : EXIT_FINE;
}

static exit_code refuse_flag(const command *chosen, plw_str flag) {
    const char *known = format("%s %s", chosen->flags, common_flags);
    plw_nearest nearest = {.typed = flag};
    for (const char *word = known; *word; word += strspn(word, " ")) {
        plw_str name = {word, strcspn(word, " ")};
        plw_nearest_offer(&nearest, name);
        word += name.size;
    }
    return usage_error("%s has no option %.*s; it has: %s%s", chosen->name, SPAN(flag), known,
                       nearest.hint);
}

static exit_code run_command(const command *chosen, char **arguments) {
    options given = {.command = chosen->name};
    exit_code result = EXIT_FINE;
    for (bool flags_ended = false; *arguments && result == EXIT_FINE; arguments++) {
        const char *argument = *arguments;
        plw_str flag = {argument, strcspn(argument, "=")};
        const char *attached = argument[flag.size] ? argument + flag.size + 1 : NULL;
        if (flags_ended || argument[0] != '-' || argument[1] == '\0')
            PUSH(given.operands, argument);
        else if (strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (!is_among(flag, chosen->flags) && !is_among(flag, common_flags))
            result = refuse_flag(chosen, flag);
        else if (is_among(flag, switches))
            result = attached ? usage_error("%.*s takes no value", SPAN(flag))
                              : set_option(&given, flag, "");
        else if (!attached && !arguments[1])
            result = usage_error("%s needs a value", argument);
        else
            result = set_option(&given, flag, attached ? attached : *++arguments);
    }
    return result == EXIT_FINE ? chosen->run(&given) : result;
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
    plw_nearest nearest = {.typed = plw_str_from(*arguments)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(*arguments, commands[i].name) == 0)
            return run_command(&commands[i], arguments + 1);
        plw_nearest_offer(&nearest, plw_str_from(commands[i].name));
    }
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
