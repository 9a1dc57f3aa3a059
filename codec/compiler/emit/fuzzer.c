/* The libFuzzer target of --fuzzer, with its dictionary and seeds. */
#include "emit/emit.h"
#include "samples/samples.h"

/* libFuzzer's limit for an entry of a dictionary, less two quotes. */
#define LONGEST_WORD 62
#define LONGEST_SEED 1024

typedef struct vocabulary {
    LIST(plw_str) words;
    plw_map *known;
} vocabulary;

static void add_word(vocabulary *all, plw_str word) {
    if (word.size && word.size <= LONGEST_WORD && pool_map_add(all->known, word))
        PUSH(all->words, word);
}

static void add_words_of(vocabulary *all, const plw_value *value) {
    if (value && value->kind == PLW_STRING)
        add_word(all, value->text);
    for (size_t i = 0; value && i < value->count; i++) {
        add_word(all, value->items[i].name);
        add_words_of(all, &value->items[i]);
    }
}

static vocabulary vocabulary_of(const source *input) {
    vocabulary all = {.known = pool_map()};
    for (size_t i = 0; i < input->schemas->nodes.count; i++) {
        const node *each = input->schemas->nodes.items[i];
        for (size_t k = 0; k < each->schema.property_count; k++)
            add_word(&all, each->schema.properties[k].name);
        for (size_t k = 0; k < each->schema.required_count; k++)
            add_word(&all, each->schema.required[k]);
        add_words_of(&all, each->schema.constant);
        add_words_of(&all, each->schema.allowed);
        add_words_of(&all, member(each->value, "examples"));
        add_words_of(&all, member(each->value, "default"));
    }
    return all;
}

static plw_str dictionary(const vocabulary *all) {
    static const char *const tokens[] = {"true",
                                         "false",
                                         "null",
                                         "{}",
                                         "[]",
                                         "-0",
                                         "1e999",
                                         "\\\\u0000",
                                         "\\\\ud83d\\\\udd0c",
                                         "\\\\ud800",
                                         "\\xEF\\xBB\\xBF"};
    buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        buffer_puts(&out, format("\"%s\"\n", tokens[i]));
    for (size_t i = 0; i < all->words.count; i++) {
        buffer_char(&out, '"');
        for (size_t k = 0; k < all->words.items[i].size; k++) {
            unsigned char byte = (unsigned char)all->words.items[i].data[k];
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            buffer_puts(&out, is_plain ? format("%c", byte) : format("\\x%02X", byte));
        }
        buffer_puts(&out, "\"\n");
    }
    return buffer_str(&out);
}

static const plw_schema *schema_of(const source *input, const product *made) {
    return made->entry ? made->entry->schema : input->replies[made->shape->sender];
}

static const char *type_row(tables *state, const source *input, const product *made) {
    const entry *named = made->entry;
    const char *kind = !named                         ? "ROLE"
                       : named->kind == ENTRY_MESSAGE ? "MESSAGE"
                       : named->kind == ENTRY_REPLY   ? "REPLY"
                                                      : "PLAIN";
    bool host = named ? named->sent_by[ROLE_HOST] : made->shape->sender == ROLE_HOST;
    bool plugin = named ? named->sent_by[ROLE_PLUGIN] : !host;
    return format("{%s, PLW_FUZZ_%s, %s | %s, %s, PLW_FUZZ_ROUND_TRIP_OF(%s)}",
                  c_str_init(type_argument(made)), kind, host ? "PLW_FUZZ_HOST" : "0",
                  plugin ? "PLW_FUZZ_PLUGIN" : "0", schema_address(state, schema_of(input, made)),
                  made->name);
}

static const char *counted_strings(tables *state, const plw_str *strings, size_t count) {
    return format("%s, %zu", emit_strings(state, strings, count), count);
}

static plw_str target(const model *shapes, const char *name, const vocabulary *all) {
    const source *input = shapes->input;
    code out = {0};
    tables state = tables_for(&out);
    text_list rows = {0};

    emit_preamble(&out, shapes, name, "fuzzing");
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        /* A message or type that is called like a role keeps that name, as in the tool. */
        if (!made->entry && source_entry(input, type_argument(made)))
            continue;
        PUT(&out, "PLW_FUZZ_ROUND_TRIP($type$)\n", "type", made->name);
        PUSH(rows, type_row(&state, input, made));
    }
    PUT(&out, "\n");
    const char *types = emit_array(&state, "plw_fuzz_type", rows.items, rows.count);
    const char *words = counted_strings(&state, all->words.items, all->words.count);
    const char *tag = counted_strings(&state, input->tag_path.items, input->tag_path.count);
    const char *tag_types = counted_strings(&state, input->tag_types.items, input->tag_types.count);
    const bool *rejects = input->rejects_unknown_from;
    PUT(&out,
        "\nconst plw_fuzz_codec plw_fuzz_codec_of_$name$ = {\n"
        "$types$, $count$, $words$, $tag$, $tag_types$, $rejects$, $delicate$,\n"
        "};\n\n"
        "PLW_FUZZ_TARGET(&plw_fuzz_codec_of_$name$)\n",
        "name", name, "types", types, "count", format("%zu", rows.count), "words", words, "tag",
        tag, "tag_types", tag_types, "rejects",
        format("%s | %s", rejects[ROLE_HOST] ? "PLW_FUZZ_HOST" : "0",
               rejects[ROLE_PLUGIN] ? "PLW_FUZZ_PLUGIN" : "0"),
        "delicate", has_delicate_rules(input->schemas) ? "true" : "false");
    return buffer_str(&out.text);
}

static bool is_valid(const plw_schema *schema, plw_str text) {
    plw_arena scratch;
    plw_value value;
    plw_arena_init(&scratch);
    bool valid = decode_json(&value, text, &scratch, NULL) == PLW_OK &&
                 validate_value_in(&scratch, schema, &value, NULL, NULL);
    plw_arena_free(&scratch);
    return valid;
}

/* The fullest valid sample, under its own name and that of a role that sends it. The mutator makes
 * the other shapes from the tables. */
static plw_str seed(const entry *named, const plw_map *covered) {
    bool cut_short;
    sample_list samples = sample_candidates(named->schema, covered, &cut_short);
    plw_str best = PLW_STR("");
    for (size_t i = 0; i < samples.count; i++) {
        plw_str text = plw_str_from(samples.items[i]);
        if (text.size > best.size && text.size <= LONGEST_SEED && is_valid(named->schema, text))
            best = text;
    }
    best = best.size ? best : PLW_STR("null");
    buffer out = {0};
    buffer_add(&out, named->name);
    buffer_puts(&out, format(" %s\n", best.data));
    if (named->sent_by[ROLE_HOST] || named->sent_by[ROLE_PLUGIN])
        buffer_puts(&out, format("%s-message %s\n",
                                 role_names[named->sent_by[ROLE_HOST] ? ROLE_HOST : ROLE_PLUGIN],
                                 best.data));
    return buffer_str(&out);
}

void add_fuzzer_files(output_list *files, const model *shapes, const char *folder,
                      const char *name) {
    const source *input = shapes->input;
    const char *stem = format("%s/%s_fuzzer", folder, name);
    vocabulary all = vocabulary_of(input);
    PUSH(*files, ((output){format("%s.c", stem), target(shapes, name, &all), OUTPUT_CODE}));
    PUSH(*files, ((output){format("%s.dict", stem), dictionary(&all), OUTPUT_DICTIONARY}));

    /* Each type has a seed of its own, so inside another one value of it is enough. */
    const plw_map *covered = views_of_entries(input);
    /* Numbered, since a type's name may be too long for a file, or differ only in case. */
    for (size_t i = 0; i < shapes->products.count; i++)
        if (shapes->products.items[i].entry)
            PUSH(*files, ((output){format("%s_seeds/%s_%zu", stem, name, i),
                                   seed(shapes->products.items[i].entry, covered), OUTPUT_SEED}));
}
