#include "commands/commands.h"

#include "load/explain.h"
#include "samples/samples.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VECTORS_FORMAT 1

typedef struct verdict {
    size_t violations;
    const char *rule;
    plw_str pointer;
} verdict;

static bool note(void *user, const plw_violation *violation) {
    verdict *result = user;
    result->rule = violation_keyword(violation);
    result->pointer = violation_pointer(violation);
    return ++result->violations < 2;
}

static verdict judge(const plw_schema *schema, const char *text) {
    plw_value value;
    plw_error err;
    verdict result = {0};
    if (plw_value_decode(&value, plw_str_from(text), pool_arena(), &err) != PLW_OK)
        return (verdict){1, err.code == PLW_ERR_SYNTAX ? "syntax" : "limit",
                         plw_str_from(format("%s", err.pointer))};
    plw_validate(schema, &value, note, &result);
    return result;
}

/* Lets a reader tell whether the vectors still belong to the schemas beside them. */
static const char *provenance(const source *input) {
    const library *files = &input->schemas->files;
    size_t folder = strlen(document_sibling(input->main, PLW_STR("")));
    buffer hashes = {0};
    for (size_t i = 0; i < files->documents.count; i++) {
        const document *file = files->documents.items[i];
        bool inside = strncmp(file->path, input->main->path, folder) == 0;
        buffer_join(&hashes, ",",
                    format("%s:\"%016" PRIx64 "\"",
                           quoted(plw_str_from(file->path + (inside ? folder : 0))),
                           plw_hash(file->text)));
    }
    return format(",\"format\":%d,\"sources\":{%s}", VECTORS_FORMAT, buffer_text(&hashes));
}

/* `*addition` goes into the first line that is printed. */
static void print_samples(const source *input, const entry *named, const char **addition) {
    sample_list candidates = sample_candidates(input->schemas, named->schema);
    plw_map *printed = pool_map();
    bool any_valid = false;
    for (size_t i = 0; i < candidates.count; i++) {
        const char *text = candidates.items[i];
        verdict result = judge(named->schema, text);
        if (result.violations > 1 || !pool_map_add(printed, plw_str_from(text)))
            continue;
        if (!result.rule && !any_valid)
            add_syntax_candidates(&candidates, text);
        any_valid |= !result.rule;
        printf("{\"type\":%s,\"valid\":%s,\"text\":%s,\"rule\":%s%s}\n", quoted(named->name),
               result.rule ? "false" : "true", quoted(plw_str_from(text)),
               result.rule ? format("\"%s\",\"pointer\":%s", result.rule, quoted(result.pointer))
                           : "null",
               *addition);
        *addition = "";
    }
    if (!any_valid)
        warning_at(node_of(named->schema)->document, node_of(named->schema)->value->offset,
                   "found no valid value for %s; \"examples\" can supply one", quoted(named->name));
}

exit_code run_samples(const options *given) {
    const source *input = given_source(given, false);
    if (!input)
        return EXIT_USAGE;
    const entry *only = given->type ? chosen_entry(input, given->type) : NULL;
    const char *addition = provenance(input);
    if (given->type && !only)
        return EXIT_USAGE;
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *named = &input->entries.items[i];
        /* A protocol's definitions are reached through its messages. */
        if (only ? named == only : !input->is_protocol || named->kind != ENTRY_DEFINITION)
            print_samples(input, named, &addition);
    }
    return EXIT_FINE;
}
