/* The custom mutator: it adds, drops and moves lines, and changes the values in them. */
#include "plugwire/internal/fuzzing.h"

#include <stdlib.h>
#include <string.h>

/* One change in this many is left to the engine, which knows nothing of JSON. */
#define RAW_ONE_IN 10

static size_t count_lines(plw_str text) {
    size_t count = 0;
    for (; text.size; count++)
        plw_take_until(&text, '\n');
    return count;
}

static plw_str line_at(plw_str text, size_t index) {
    for (; index > 0; index--)
        plw_take_until(&text, '\n');
    return plw_take_until(&text, '\n');
}

static void put_line(plw_fuzz_draft *draft, plw_str line) {
    plw_fuzz_put(draft, line);
    plw_fuzz_put(draft, PLW_STR("\n"));
}

static void change_bytes(plw_fuzz_draft *draft, plw_str text) {
    size_t start = draft->size;
    plw_fuzz_put(draft, text);
    size_t room = draft->capacity - start;
    if (!draft->is_full && room)
        draft->size = start + LLVMFuzzerMutate((uint8_t *)draft->data + start, text.size,
                                               room < text.size + 32 ? room : text.size + 32);
}

/* A role stands for any one of the messages and replies that it sends. */
static const plw_schema *schema_to_invent(plw_fuzz_draft *draft, const plw_fuzz_type *type) {
    const plw_schema *chosen = type ? type->schema : NULL;
    for (size_t i = 0, seen = 0;
         type && type->kind == PLW_FUZZ_ROLE && i < draft->codec->type_count; i++) {
        const plw_fuzz_type *each = &draft->codec->types[i];
        if (each->kind != PLW_FUZZ_ROLE && (each->senders & type->senders) &&
            !plw_fuzz_below(draft, ++seen))
            chosen = each->schema;
    }
    return chosen;
}

static void invent_line(plw_fuzz_draft *draft, const plw_fuzz_grammar *grammar) {
    const plw_fuzz_codec *codec = draft->codec;
    if (grammar->phrase_count) {
        plw_fuzz_phrase phrase = grammar->phrases[plw_fuzz_below(draft, grammar->phrase_count)];
        plw_fuzz_put(draft, plw_str_from(phrase.head));
        if (phrase.type)
            plw_fuzz_invent(
                draft,
                schema_to_invent(draft, plw_fuzz_type_named(codec, plw_str_from(phrase.type))), 0);
    } else if (codec->type_count) {
        const plw_fuzz_type *type = &codec->types[plw_fuzz_below(draft, codec->type_count)];
        plw_fuzz_put(draft, type->name);
        plw_fuzz_put(draft, PLW_STR(" "));
        plw_fuzz_invent(draft, schema_to_invent(draft, type), 0);
    }
    plw_fuzz_put(draft, PLW_STR("\n"));
}

/* Takes the type's name off *line, and makes its codec the draft's. */
static const plw_fuzz_type *take_type(plw_fuzz_draft *draft, const plw_fuzz_grammar *grammar,
                                      plw_str *line) {
    size_t first = plw_fuzz_below(draft, grammar->codec_count);
    for (size_t i = 0; i < grammar->codec_count; i++) {
        const plw_fuzz_codec *codec = grammar->codecs[(first + i) % grammar->codec_count];
        for (size_t k = 0; k < codec->type_count; k++)
            if (plw_fuzz_take_word(line, codec->types[k].name)) {
                draft->codec = codec;
                return &codec->types[k];
            }
    }
    return NULL;
}

/* A phrase does not say what follows it, so any message or reply that takes the value will do. */
static const plw_schema *guess_schema(plw_fuzz_draft *draft, const plw_value *value) {
    const plw_fuzz_codec *codec = draft->codec;
    size_t first = plw_fuzz_below(draft, codec->type_count);
    for (size_t i = 0; i < codec->type_count; i++) {
        const plw_fuzz_type *type = &codec->types[(first + i) % codec->type_count];
        if ((type->kind == PLW_FUZZ_MESSAGE || type->kind == PLW_FUZZ_REPLY) &&
            plw_validate(type->schema, value, NULL, NULL))
            return type->schema;
    }
    return NULL;
}

static void change_line(plw_fuzz_draft *draft, const plw_fuzz_grammar *grammar, plw_str line) {
    plw_str json = line;
    plw_value value;
    plw_arena arena;
    const plw_fuzz_type *type = grammar->phrase_count ? NULL : take_type(draft, grammar, &json);
    while (!type && json.size && json.data[0] != '{' && json.data[0] != '[')
        json = (plw_str){json.data + 1, json.size - 1};
    plw_str head = {line.data, line.size - json.size};

    plw_arena_init(&arena);
    bool is_json = plw_value_decode(&value, json, &arena, NULL) == PLW_OK;
    if (!type && (!json.size || plw_fuzz_below(draft, RAW_ONE_IN) == 0)) {
        /* The first word of a phrase is of use only as it is. */
        plw_str rest = head;
        plw_take_until(&rest, ' ');
        plw_fuzz_put(draft, (plw_str){head.data, head.size - rest.size});
        change_bytes(draft, rest);
        plw_fuzz_put(draft, json);
    } else {
        plw_fuzz_put(draft, head);
        if (!is_json && type && plw_fuzz_below(draft, 2))
            plw_fuzz_invent(draft, schema_to_invent(draft, type), 0);
        else if (!is_json || plw_fuzz_below(draft, RAW_ONE_IN) == 0)
            change_bytes(draft, json);
        else
            plw_fuzz_change(draft,
                            type ? plw_fuzz_schema_for(draft->codec, type, &value)
                                 : guess_schema(draft, &value),
                            &value, 0);
    }
    plw_fuzz_put(draft, PLW_STR("\n"));
    plw_arena_free(&arena);
}

static void change_lines(plw_fuzz_draft *draft, const plw_fuzz_grammar *grammar) {
    enum {
        ADD,
        APPEND,
        COPY,
        COPY_CHANGED,
        DROP,
        SWAP,
        CHANGE
    };
    plw_str rest = draft->input;
    size_t count = count_lines(rest);
    size_t kind = plw_fuzz_below(draft, grammar->most_lines > 4 ? 12 : 32);
    size_t place = plw_fuzz_below(draft, count);
    size_t other = plw_fuzz_below(draft, count);
    if (count == 0)
        kind = APPEND;
    /* At the limit, the new line takes the place of an old one. */
    bool drops = kind == DROP || (kind < DROP && count >= grammar->most_lines);

    for (size_t i = 0; i < count; i++) {
        plw_str line = plw_take_until(&rest, '\n');
        if (kind == SWAP && (i == place || i == other))
            put_line(draft, line_at(draft->input, place + other - i));
        else if (i == place && kind >= CHANGE)
            change_line(draft, grammar, line);
        else if (i != place || !drops)
            put_line(draft, line);
        if (i == place && kind == ADD)
            invent_line(draft, grammar);
        else if (i == place && kind == COPY)
            put_line(draft, line_at(draft->input, other));
        else if (i == place && kind == COPY_CHANGED)
            change_line(draft, grammar, line_at(draft->input, other));
    }
    if (kind == APPEND)
        invent_line(draft, grammar);
}

static plw_fuzz_draft begin(plw_str input, size_t capacity, unsigned seed) {
    plw_fuzz_draft draft = {
        .data = malloc(capacity + 1), .capacity = capacity, .random = seed, .input = input};
    draft.is_full = !draft.data;
    draft.respells = plw_fuzz_below(&draft, 16) == 0;
    return draft;
}

static size_t finish(plw_fuzz_draft *draft, uint8_t *data, size_t size) {
    if (draft->is_full)
        size = draft->capacity
                   ? LLVMFuzzerMutate(data, size < draft->capacity ? size : draft->capacity,
                                      draft->capacity)
                   : 0;
    else
        memcpy(data, draft->data, size = draft->size);
    free(draft->data);
    return size;
}

size_t plw_fuzz_mutate(const plw_fuzz_grammar *grammar, uint8_t *data, size_t size, size_t capacity,
                       unsigned seed) {
    plw_fuzz_draft draft = begin(PLW_FUZZ_INPUT(data, size), capacity, seed);
    draft.codec = grammar->codecs[plw_fuzz_below(&draft, grammar->codec_count)];
    change_lines(&draft, grammar);
    return finish(&draft, data, size);
}

size_t plw_fuzz_mutate_json(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    plw_fuzz_draft draft = begin(PLW_FUZZ_INPUT(data, size), capacity, seed);
    plw_value value;
    plw_arena arena;
    plw_arena_init(&arena);
    if (plw_fuzz_below(&draft, 3) && plw_value_decode(&value, draft.input, &arena, NULL) == PLW_OK)
        plw_fuzz_change(&draft, NULL, &value, 0);
    else
        change_bytes(&draft, draft.input);
    plw_arena_free(&arena);
    return finish(&draft, data, size);
}

/* A run of the second's lines goes in among those of the first. */
size_t plw_fuzz_cross(plw_str first, plw_str second, size_t most_lines, uint8_t *out,
                      size_t capacity, unsigned seed) {
    plw_fuzz_draft draft = {.data = (char *)out, .capacity = capacity, .random = seed};
    size_t lines = 0;
    for (size_t kept = 1 + plw_fuzz_below(&draft, count_lines(first));
         first.size && lines < kept && lines + 1 < most_lines; lines++)
        put_line(&draft, plw_take_until(&first, '\n'));
    for (size_t skipped = plw_fuzz_below(&draft, count_lines(second)); skipped > 0; skipped--)
        plw_take_until(&second, '\n');
    for (size_t taken = 1 + plw_fuzz_below(&draft, 6);
         second.size && taken > 0 && lines < most_lines; taken--, lines++)
        put_line(&draft, plw_take_until(&second, '\n'));
    for (; first.size && lines < most_lines; lines++)
        put_line(&draft, plw_take_until(&first, '\n'));
    return draft.size;
}
