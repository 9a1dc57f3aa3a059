#include "commands/commands.h"

#include "load/envelope.h"
#include "load/explain.h"
#include "load/notation.h"
#include "plan/planner.h"
#include "support/text_file.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST_ALLOWED 512

typedef struct finding {
    size_t offset;
    size_t serial;
    plw_str pointer;
    const char *keyword;
    const char *reason;
} finding;

typedef struct judge {
    const source *input;
    const plw_schema *schema; /* NULL when each message's tag picks it. */
    const plw_plan *plan;     /* Of that schema. */
    bool senders[ROLE_COUNT];
    bool as_json;
    notation written; /* Of the current file. */
    plw_arena arena;
    LIST(finding) findings; /* Of the current value. */
    size_t judged;
    size_t invalid;
    size_t unknown;
} judge;

static void add_finding(judge *state, size_t offset, plw_str pointer, const char *rule,
                        const char *reason) {
    PUSH(state->findings, ((finding){offset, state->findings.count, pointer, rule, reason}));
}

static bool collect(void *user, const plw_violation *violation) {
    complaint_list all = {0};
    add_complaints(&all, violation);
    for (const complaint *each = all.items; each < all.items + all.count; each++)
        add_finding(user, each->offset, each->pointer, each->keyword, each->reason);
    return true;
}

/* A reply has no name, so it is valid when any call of the other side could get it. */
static bool judge_as_reply(judge *state, const plw_value *message) {
    const plw_schema *last = NULL;
    for (role sender = 0; sender < ROLE_COUNT; sender++) {
        if (state->senders[sender] && state->input->replies[sender]) {
            last = state->input->replies[sender];
            if (validate_value(last, message, NULL, NULL))
                return true;
        }
    }
    return last && !validate_value(last, message, collect, state);
}

static bool rejects_unknown(const judge *state) {
    for (role sender = 0; sender < ROLE_COUNT; sender++)
        if (state->senders[sender] && !state->input->rejects_unknown_from[sender])
            return false;
    return true;
}

static void judge_message(judge *state, const plw_value *message) {
    const source *input = state->input;
    const plw_value *tag;
    plw_str pointer;
    bool has_tag = find_name(input, message, &tag, &pointer);
    bool named = has_tag && tag->kind == PLW_STRING;
    if (!named && judge_as_reply(state, message))
        return;

    const entry *known = named ? source_entry(input, tag->text) : NULL;
    const char *rule = "tag";
    const char *reason;
    if (!has_tag) {
        rule = "required";
        reason = input->tag_missing;
    } else if (!known || known->kind != ENTRY_MESSAGE) {
        if (!rejects_unknown(state) || (named && needs_no_declaration(input, tag->text))) {
            state->unknown++;
            return;
        }
        reason = "an unknown message, which this protocol rejects";
    } else if ((known->sent_by[ROLE_HOST] && state->senders[ROLE_HOST]) ||
               (known->sent_by[ROLE_PLUGIN] && state->senders[ROLE_PLUGIN])) {
        validate_value_in(&state->arena, known->schema, message, collect, state);
        return;
    } else {
        reason = format("only the %s sends %s",
                        role_names[known->sent_by[ROLE_HOST] ? ROLE_HOST : ROLE_PLUGIN],
                        quoted(known->name));
    }
    add_finding(state, tag->offset, pointer, rule, reason);
}

static int compare_findings(const void *left, const void *right) {
    const finding *a = left;
    const finding *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* Several schemas may hold the same against one value. */
static bool is_repeated(const finding *all, const finding *found) {
    for (const finding *earlier = found; earlier > all && (--earlier)->offset == found->offset;)
        if (strcmp(earlier->reason, found->reason) == 0 &&
            strcmp(earlier->keyword, found->keyword) == 0)
            return true;
    return false;
}

static void print_findings(judge *state, const char *path, plw_str text, size_t lines_before) {
    plw_position at = {.line_end = '\n'};
    qsort(state->findings.items, state->findings.count, sizeof(finding), compare_findings);
    for (size_t i = 0; i < state->findings.count; i++) {
        const finding *found = &state->findings.items[i];
        plw_str reason = plw_str_from(found->reason);
        if (is_repeated(state->findings.items, found))
            continue;
        plw_position_move(&at, text, found->offset);
        if (state->as_json)
            printf("{\"file\":%s,\"line\":%zu,\"column\":%zu,\"pointer\":%s,\"keyword\":\"%s\","
                   "\"reason\":%s}\n",
                   quoted(plw_str_from(path)), lines_before + at.line, at.column,
                   quoted(found->pointer), found->keyword, quoted(reason));
        else
            printf("%s:%zu:%zu: %s%s%s [%s]\n", printable(plw_str_from(path)),
                   lines_before + at.line, at.column, printable(found->pointer),
                   found->pointer.size ? ": " : "", printable(reason), found->keyword);
    }
}

static void judge_text(judge *state, const char *path, plw_str text, size_t lines_before) {
    plw_value value;
    plw_error err;
    pool_mark before = pool_here();
    plw_arena_reset(&state->arena);
    state->findings.count = 0;
    state->judged++;
    /* A plan is quick, but only the tree tells what is wrong. */
    if (state->plan && state->written == NOTATION_JSON &&
        plw_plan_validate(state->plan, text, &state->arena) == PLW_OK)
        return;
    plw_arena_reset(&state->arena);
    plw_status status = decode_notation(&value, text, state->written, &state->arena, &err);
    if (status != PLW_OK)
        add_finding(state, err.offset, plw_str_from(err.pointer),
                    status == PLW_ERR_LIMIT ? "limit" : "syntax", err.reason);
    else if (state->schema)
        validate_value_in(&state->arena, state->schema, &value, collect, state);
    else
        judge_message(state, &value);
    if (state->findings.count) {
        state->invalid++;
        print_findings(state, path, text, lines_before);
    }
    if (state->findings.count || state->written != NOTATION_JSON)
        pool_rewind(&before);
}

static bool is_json_lines(const char *path) {
    const char *extension = strrchr(path, '.');
    return strcmp(path, "-") == 0 ||
           (extension && is_among(plw_str_from(extension), ".jsonl .ndjson .JSONL .NDJSON"));
}

static bool judge_file(judge *state, const char *path, buffer *text) {
    text_file file;
    size_t limit = state->arena.max_size;
    if (!text_file_open(&file, path))
        return false;
    state->written = notation_of(path, NOTATION_JSON);
    if (is_json_lines(path)) {
        for (size_t line = 0; !output_failure() && text_file_line(&file, text, limit); line++) {
            if (line == 0 && is_among(buffer_str(text), "{ ["))
                fprintf(stderr,
                        "%s: note: each line is read as a value of its own; a value of several "
                        "lines needs a .json file\n",
                        printable(plw_str_from(path)));
            if (text->size > limit || strspn(buffer_text(text), " \t\r") < text->size)
                judge_text(state, path, buffer_str(text), line);
        }
    } else if (text_file_whole(&file, text, limit)) {
        judge_text(state, path, buffer_str(text), 0);
    }
    return text_file_close(&file);
}

static bool read_limit(const char *flag, const char *text, uint64_t most, uint64_t *limit) {
    if (!text || plw_read_count(text, 1, most, limit))
        return true;
    usage_error("%s takes a number from 1 to %llu, not \"%s\"", flag, (unsigned long long)most,
                text);
    return false;
}

/* Swapped operands, or a forgotten --type, must not let everything pass. */
static exit_code check_root(const source *input, const plw_schema *root) {
    const plw_value *written = &input->main->root;
    bool has_definitions = false;
    for (size_t i = 1; i < input->entries.count; i++)
        has_definitions |= !asserts_nothing(dereference(input->entries.items[i].schema), 0);
    if (asserts_nothing(root, 0) && has_definitions)
        return usage_error("the root of %s asserts nothing; pick a definition with --type",
                           input->main->path);
    if (asserts_nothing(root, 0) && has_foreign_words(written) && !looks_like_a_schema(written))
        return usage_error("%s asserts nothing as a JSON Schema; the schema comes first, and then "
                           "the files to check",
                           input->main->path);
    if (root->refused_types && only_holds_definitions(input, input->entries.items))
        warning_at(input->main, 0,
                   "the root asserts nothing but a type; pick a definition with --type");
    else if (asserts_nothing(dereference(root), 0))
        warning_at(input->main, 0, "the root asserts nothing, so every value is valid");
    return EXIT_FINE;
}

static exit_code configure(judge *state, const options *given) {
    const source *input = state->input;
    uint64_t size = PLW_DEFAULT_MAX_SIZE;
    uint64_t depth = PLW_DEFAULT_MAX_DEPTH;
    if (!read_limit("--max-size", given->max_size, INT32_MAX, &size) ||
        !read_limit("--max-depth", given->max_depth, DEEPEST_ALLOWED, &depth))
        return EXIT_USAGE;
    state->arena.max_size = (size_t)size;
    state->arena.max_depth = (unsigned)depth;

    if (given->format && !is_among(plw_str_from(given->format), "text json"))
        return usage_error("--format takes text or json, not \"%s\"", given->format);
    state->as_json = given->format && strcmp(given->format, "json") == 0;

    if (given->from && (given->type || !input->is_protocol))
        return usage_error("--from needs a protocol folder, and does not go with --type");
    if (given->from && !is_among(plw_str_from(given->from), "host plugin"))
        return usage_error("--from takes host or plugin, not \"%s\"", given->from);
    for (role sender = 0; sender < ROLE_COUNT; sender++)
        state->senders[sender] = !given->from || strcmp(given->from, role_names[sender]) == 0;

    if (given->type || !input->is_protocol) {
        const entry *chosen = chosen_entry(input, given->type ? given->type : "#");
        if (!chosen)
            return EXIT_USAGE;
        planner *plans = planner_new(input);
        state->schema = chosen->schema;
        state->plan = plan_of_schema(plans, chosen->schema);
        planner_complete(plans);
    }
    return given->type || !state->schema ? EXIT_FINE : check_root(input, state->schema);
}

exit_code run_validate(const options *given) {
    const source *input = given_source(given, true);
    if (!input)
        return EXIT_USAGE;
    judge state = {.input = input};
    buffer text = {0};
    bool readable = true;
    plw_arena_init(&state.arena);
    if (configure(&state, given) != EXIT_FINE)
        return EXIT_USAGE;
    for (size_t i = 1; i < given->operands.count; i++)
        readable &= judge_file(&state, given->operands.items[i], &text);
    plw_arena_free(&state.arena);
    fflush(stdout);
    if (!state.as_json && !output_failure() && (readable || state.judged))
        fprintf(stderr, "%zu valid, %zu invalid%s\n", state.judged - state.invalid - state.unknown,
                state.invalid,
                state.unknown ? format(", %zu unknown (ignored)", state.unknown) : "");
    if (!readable)
        return EXIT_USAGE;
    return state.invalid ? EXIT_FINDINGS : state.judged ? EXIT_FINE : EXIT_NO_VERDICT;
}
