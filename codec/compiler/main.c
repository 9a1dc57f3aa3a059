#include "commands/commands.h"

#include "load/uri.h"

#include "nearest.h"

#include <stdio.h>
#include <string.h>

#define MOST_REF_ROOTS 4096

static const char help[] =
    "usage: plugwirec generate SOURCE -o DIR [--prefix P] [--standalone] [--tool]\n"
    "                          [--fuzzer] [--only TYPE]... [--depfile FILE]\n"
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
    "       plugwirec bundle SOURCE [--type NAME]\n"
    "\n"
    "  generate   write a C codec; --standalone adds the runtime, --tool a main,\n"
    "             and --fuzzer a libFuzzer target with its dictionary and seeds;\n"
    "             --only keeps just these types and what they hold\n"
    "  validate   check values; FILE is JSON Lines if it is -, .jsonl or .ndjson\n"
    "  diff       prove a change compatible, or show a message that it breaks\n"
    "  samples    print valid and invalid test vectors, as JSON Lines\n"
    "  docs       print field tables, as Markdown\n"
    "  bundle     print one self-contained schema, for other languages' generators\n"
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

typedef struct command {
    const char *name;
    const char *flags;
    exit_code (*run)(const options *given);
} command;

static const command commands[] = {
    {"generate", "-o --prefix --only --standalone --tool --fuzzer --depfile", run_generate},
    {"validate", "--type --from --format --max-size --max-depth", run_validate},
    {"diff",
     "--upgrade --direction --against --format --strict --accept --update-accept "
     "--ignore-formats --type --budget",
     run_diff},
    {"samples", "--type", run_samples},
    {"docs", "--type", run_docs},
    {"bundle", "--type", run_bundle},
};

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
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (is_among(plw_str_from(all[i].name), format("%s %s", chosen->flags, common_flags)))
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
            return run_command(&commands[i], arguments);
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
