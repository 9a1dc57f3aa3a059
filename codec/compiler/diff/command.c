/* plugwirec diff */
#include "commands/commands.h"

#include "diff/against.h"
#include "diff/logic/budget.h"
#include "diff/pairs.h"
#include "diff/report/report.h"
#include "diff/rules/exceptions.h"

#include <errno.h>
#include <string.h>

#define LARGEST_BUDGET UINT64_C(1000000000000)

typedef void printer(comparison_list all);

static printer *printer_named(const char *name) {
    static const struct {
        const char *name;
        printer *print;
    } printers[] = {{"text", print_text},
                    {"json", print_json},
                    {"github", print_github},
                    {"markdown", print_markdown}};
    for (size_t i = 0; i < COUNT_OF(printers); i++)
        if (strcmp(name, printers[i].name) == 0)
            return printers[i].print;
    return NULL;
}

static bool read_budget(const char *text) {
    uint64_t steps;
    if (!plw_read_count(text, 1, LARGEST_BUDGET, &steps))
        return false;
    budget_set(steps);
    return true;
}

static exit_code read_settings(const options *given, gate_settings *settings) {
    *settings = (gate_settings){
        .orders = given->upgrade ? order_named(plw_str_from(given->upgrade)) : 0,
        .directions = direction_named(plw_str_from(given->direction ? given->direction : "both")),
        .strict = given->strict != NULL,
        .only = given->type,
        .has_exceptions = given->update_accept != NULL,
        .updates_exceptions = given->update_accept != NULL,
        .accept = given->accept};
    if (given->ignore_formats && given->loading.formats)
        return usage_error("--ignore-formats does not go with --assert-formats");
    if (given->upgrade && !settings->orders)
        return usage_error("--upgrade takes any, host-first or plugin-first, not \"%s\"",
                           given->upgrade);
    if (!settings->directions)
        return usage_error("--direction takes backward, forward or both, not \"%s\"",
                           given->direction);
    if (given->budget && !read_budget(given->budget))
        return usage_error("--budget takes a number of steps from 1 to %llu, not \"%s\"",
                           (unsigned long long)LARGEST_BUDGET, given->budget);
    if (given->against ? given->operands.count == 0 : given->operands.count != 2)
        return usage_error("diff takes OLD and NEW, or --against GIT_REF and at least one SOURCE");
    return EXIT_FINE;
}

static bool load(const options *given, comparison_list *all) {
    const char *const *operands = given->operands.items;
    bool loaded = true;
    load_options *loading = NEW(load_options);
    *loading = given->loading;
    /* To the standard a format is an annotation, and --strict asks what the standard says. */
    if (!loading->formats && !given->strict && !given->ignore_formats)
        loading->formats = FORMATS_ASSUMED;
    if (!given->against)
        return add_operands((version_pair){{operands[0], loading}, {operands[1], loading}}, all);
    for (size_t i = 0; loaded && i < given->operands.count; i++)
        loaded = load_against(given->against, operands[i], loading, all);
    return loaded;
}

static bool says_nothing(const source *input) {
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].is_exchanged ||
            !asserts_nothing(dereference(input->entries.items[i].schema), 0))
            return false;
    return !input->is_protocol;
}

/* Whatever the change is, it would pass. --strict asks about sets, and all values are one. */
static bool has_nothing_to_compare(const options *given, const comparison *both) {
    bool is_meant = given->strict && !has_foreign_words(&both->old->main->root) &&
                    !has_foreign_words(&both->new->main->root);
    return says_nothing(both->old) && says_nothing(both->new) && !is_meant;
}

static const char *kind_of(const source *input) {
    if (!input->api)
        return input->is_protocol ? "a protocol folder" : "a schema file";
    return is_word(input->api->name, "asyncapi")  ? "an AsyncAPI document"
           : is_word(input->api->name, "openrpc") ? "an OpenRPC document"
                                                  : "an OpenAPI document";
}

/* An option that would be ignored could let a break pass. */
static exit_code check_sources(const options *given, comparison_list all) {
    size_t protocols = 0;
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        bool is_pair = both->old && both->new;
        protocols += (both->old && both->old->is_protocol) || (both->new && both->new->is_protocol);
        if (is_pair && has_nothing_to_compare(given, both))
            return usage_error("%s asserts nothing as a JSON Schema, in either version, so there "
                               "is nothing to compare",
                               both->label);
        if (is_pair && strcmp(kind_of(both->old), kind_of(both->new)) != 0)
            return usage_error("%s cannot be compared with %s: %s, %s", kind_of(both->old),
                               kind_of(both->new), both->old->main->path, both->new->main->path);
        if (!is_pair || !given->type)
            continue;
        const entry *old = source_entry(both->old, plw_str_from(given->type));
        bool is_message = old && old->kind != ENTRY_DEFINITION && old->kind != ENTRY_TYPE;
        if ((!is_message && !chosen_entry(both->new, given->type)) ||
            (!old && !both->new->is_protocol && !chosen_entry(both->old, given->type)))
            return EXIT_USAGE;
    }
    if (given->upgrade && all.count && protocols == 0)
        return usage_error("--upgrade is for protocol folders; schema files take --direction");
    if (given->direction && all.count && protocols == all.count)
        return usage_error("--direction is for schema files; protocol folders take --upgrade");
    return EXIT_FINE;
}

exit_code run_diff(const options *given) {
    gate_settings settings;
    comparison_list all = {0};
    printer *print = printer_named(given->format ? given->format : "text");
    if (!print)
        return usage_error("--format takes text, json, github or markdown, not \"%s\"",
                           given->format);
    if (read_settings(given, &settings) != EXIT_FINE)
        return EXIT_USAGE;
    const char *accept = given->accept ? given->accept : USUAL_EXCEPTIONS;
    bool is_read =
        store_find(NULL, accept).error != ENOENT || (given->accept && !given->update_accept);
    const document *exceptions = is_read ? exceptions_load(accept, !given->update_accept) : NULL;
    if ((is_read && !exceptions) || !load(given, &all) || check_sources(given, all) != EXIT_FINE)
        return EXIT_USAGE;
    const plw_value *stored = exceptions ? member(&exceptions->root, "direction") : NULL;
    if (stored && !given->direction)
        settings.directions = direction_named(stored->text);
    settings.has_exceptions |= exceptions && member(&exceptions->root, "exceptions");

    for (size_t i = 0; i < all.count; i++) {
        all.items[i].settings = settings;
        compare_sources(&all.items[i]);
    }
    if (exceptions)
        exceptions_apply(exceptions, all.items, all.count);
    join_findings(all);
    print(all);
    if (given->update_accept && !exceptions_update(accept, exceptions, all))
        return EXIT_USAGE;
    tally counted = tally_of(all.items, all.count);
    return counted.standing_breaks   ? EXIT_FINDINGS
           : counted.standing_doubts ? EXIT_NO_VERDICT
                                     : EXIT_FINE;
}
