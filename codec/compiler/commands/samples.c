#include "commands/commands.h"

#include "load/explain.h"
#include "samples/samples.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VECTORS_FORMAT 1

typedef struct verdict {
    const char *rule; /* NULL for a valid text. */
    plw_str pointer;
    plw_str missing;
    bool has_others;
    bool exact;
} verdict;

typedef struct printer {
    const char *addition; /* For the first line that is printed. */
    bool has_delicate_rules;
    plw_map *reached;
    bool has_draft_4;
} printer;

/* Several schemas may state one rule. */
static bool note(void *user, const plw_violation *violation) {
    verdict *result = user;
    verdict own = {violation_keyword(violation), violation_pointer(violation), violation->missing,
                   false, false};
    if (!result->rule)
        *result = own;
    result->has_others = strcmp(own.rule, result->rule) != 0 ||
                         !plw_str_equal(own.pointer, result->pointer) ||
                         !plw_str_equal(own.missing, result->missing);
    return !result->has_others;
}

static verdict judge(const printer *state, const plw_schema *schema, const char *text) {
    plw_arena scratch;
    plw_value value;
    plw_error err;
    verdict result = {0};
    plw_arena_init(&scratch);
    if (decode_json(&value, plw_str_from(text), &scratch, &err) == PLW_OK) {
        if (validate_value_in(&scratch, schema, &value, note, &result))
            note_reached(state->reached, schema, &value);
        result.exact = needs_exact_numbers(state->has_delicate_rules ? schema : NULL, &value);
    } else {
        result.rule = err.code == PLW_ERR_SYNTAX ? "syntax" : "limit";
        result.pointer = plw_str_from(format("%s", err.pointer));
    }
    plw_arena_free(&scratch);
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

static bool is_valid(const plw_schema *schema, const char *text) {
    plw_arena scratch;
    plw_value value;
    plw_arena_init(&scratch);
    bool valid = decode_json(&value, plw_str_from(text), &scratch, NULL) == PLW_OK &&
                 validate_value_in(&scratch, schema, &value, NULL, NULL);
    plw_arena_free(&scratch);
    return valid;
}

/* The source with its formats asserted. Many receivers check them unasked, so valid samples keep
 * them. */
static const source *with_formats(const source *input, const options *given) {
    bool has_any = false;
    for (size_t i = 0; i < input->schemas->nodes.count; i++) {
        const node *each = input->schemas->nodes.items[i];
        has_any |= member(each->value, "format") && !each->schema.string.format;
    }
    if (!has_any || !input->main->status.is_file)
        return input;
    load_options *loading = NEW(load_options);
    *loading = given->loading;
    loading->formats = FORMATS_ASSERTED;
    loading->is_quiet = true;
    const source *strict = source_load(given->operands.items[0], loading);
    return strict && strict->entries.count == input->entries.count ? strict : input;
}

/* Those of `strict`, but none that breaks only a format. If no valid one is left, the formats
 * cannot be kept, and there are none. */
static sample_list keeping_formats(const plw_schema *schema, const plw_schema *strict,
                                   const plw_map *covered, bool *cut_short) {
    sample_list all = sample_candidates(strict, covered, cut_short);
    sample_list kept = {0};
    bool any_valid = false;
    for (size_t i = 0; i < all.count; i++) {
        bool valid = is_valid(schema, all.items[i]);
        if (valid && !is_valid(strict, all.items[i]))
            continue;
        any_valid |= valid;
        PUSH(kept, all.items[i]);
    }
    return any_valid ? kept : (sample_list){0};
}

static void print_samples(printer *state, const entry *named, const entry *strict,
                          const plw_map *covered) {
    const node *place = node_of(named->schema);
    bool cut_short;
    sample_list candidates = {0};
    if (strict != named)
        candidates = keeping_formats(named->schema, strict->schema, covered, &cut_short);
    if (candidates.count == 0)
        candidates = sample_candidates(named->schema, covered, &cut_short);
    plw_map *printed = pool_map();
    bool any_valid = false;
    for (size_t i = 0; i < candidates.count; i++) {
        const char *text = candidates.items[i];
        /* To most validators of draft 4 that is not an integer, so it could get no sure label. */
        if ((state->has_draft_4 && strstr(text, WHOLE_AS_FRACTION)) ||
            !pool_map_add(printed, plw_str_from(text)))
            continue;
        verdict result = judge(state, named->schema, text);
        if (result.has_others)
            continue;
        if (!result.rule && !any_valid)
            add_syntax_candidates(&candidates, text);
        any_valid |= !result.rule;
        printf("{\"type\":%s,\"valid\":%s,\"text\":%s,\"rule\":%s%s%s}\n", quoted(named->name),
               result.rule ? "false" : "true", quoted(plw_str_from(text)),
               result.rule ? format("\"%s\",\"pointer\":%s", result.rule, quoted(result.pointer))
                           : "null",
               result.exact ? ",\"exact\":true" : "", state->addition);
        state->addition = "";
    }
    if (cut_short)
        warning_at(place->document, place->value->offset,
                   "%s is too large for its samples to reach every place", quoted(named->name));
    if (!any_valid)
        warning_at(place->document, place->value->offset,
                   "found no valid value for %s; \"examples\" can supply one", quoted(named->name));
}

static bool has_draft_4(const graph *schemas) {
    for (size_t i = 0; i < schemas->nodes.count; i++) {
        const resource *owner = registry_owner(schemas->resources, schemas->nodes.items[i]->value);
        if (owner && owner->dialect.draft == DRAFT_4)
            return true;
    }
    return false;
}

exit_code run_samples(const options *given) {
    const source *input = given_source(given, false);
    if (!input)
        return EXIT_USAGE;
    const entry *only = given->type ? chosen_entry(input, given->type) : NULL;
    printer state = {provenance(input), has_delicate_rules(input->schemas), pool_map(),
                     has_draft_4(input->schemas)};
    if (given->type && !only)
        return EXIT_USAGE;
    const source *strict = with_formats(input, given);
    /* A definition leaves the others to their own vectors, or many would take quadratic room. */
    const plw_map *definitions = only ? NULL : views_of_entries(strict);
    for (size_t i = 0; i < input->entries.count && !output_failure(); i++) {
        const entry *named = &input->entries.items[i];
        /* A protocol's definitions are reached through its messages. */
        if (only ? named == only : !input->is_protocol || named->kind != ENTRY_DEFINITION)
            print_samples(&state, named, &strict->entries.items[i],
                          named->kind == ENTRY_DEFINITION ? definitions : NULL);
    }
    warn_of_unreached(state.reached, input->schemas);
    return EXIT_FINE;
}
