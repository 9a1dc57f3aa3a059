/* The invariants of a generated codec. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/kernels.h"
#include "plugwire/internal/map.h"
#include "plugwire/internal/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct outcome {
    plw_status status;
    plw_str json;
    plw_error err;
} outcome;

static outcome run(plw_fuzz_conversion *convert, plw_str json, plw_arena *arena) {
    outcome result = {.json = json};
    result.status = convert(&result.json, arena, &result.err);
    return result;
}

static bool is_same(const outcome *a, const outcome *b) {
    if (a->status != b->status)
        return false;
    if (a->status == PLW_OK)
        return plw_str_equal(a->json, b->json);
    return a->err.offset == b->err.offset && strcmp(a->err.reason, b->err.reason) == 0 &&
           strcmp(a->err.pointer, b->err.pointer) == 0;
}

static void check_error(const outcome *result, plw_str json) {
    const plw_error *err = &result->err;
    PLW_REQUIRE(err->code == result->status && err->reason && err->reason[0],
                "an error has its code and a reason", json);
    PLW_REQUIRE(err->offset <= json.size || err->offset == PLW_NO_OFFSET,
                "an error's offset is inside the text", json);
    PLW_REQUIRE(memchr(err->pointer, '\0', sizeof err->pointer) &&
                    (!err->pointer[0] || err->pointer[0] == '/') &&
                    plw_utf8_valid(plw_str_from(err->pointer)),
                "an error's pointer is a JSON Pointer in UTF-8", json);
}

static bool fits_in(size_t size, plw_fuzz_conversion *convert, plw_str json,
                    const outcome *expected) {
    char *buffer = malloc(size);
    plw_arena small;
    PLW_REQUIRE(buffer, "the harness has memory", json);
    plw_arena_init_buffer(&small, buffer, size);
    outcome cramped = run(convert, json, &small);
    PLW_REQUIRE(cramped.status == PLW_ERR_MEMORY || is_same(&cramped, expected),
                "a small arena gives the same outcome, or PLW_ERR_MEMORY", json);
    if (cramped.status == PLW_ERR_MEMORY)
        check_error(&cramped, json);
    plw_arena_free(&small);
    free(buffer);
    return cramped.status != PLW_ERR_MEMORY;
}

/* The size follows from the text, so a campaign tries every point at which memory can run out. One
 * text in eight also gets the smallest arena that suffices, where an ignored failure would show. */
static void check_small_arena(plw_fuzz_conversion *convert, plw_str json, const outcome *expected) {
    uint64_t hash = plw_hash(json);
    size_t enough = 8 * json.size + 2048;
    fits_in(1 + (hash >> 3) % enough, convert, json, expected);
    for (size_t too_little = 0; hash % 8 == 0 && enough - too_little > 8;) {
        size_t middle = (too_little + enough) / 2;
        *(fits_in(middle, convert, json, expected) ? &enough : &too_little) = middle;
    }
}

static void check_size_limit(plw_fuzz_conversion *convert, plw_str json, plw_arena *arena,
                             const outcome *expected) {
    size_t usual = arena->max_size;
    bool fits = plw_hash(json) >> 32 & 1;
    arena->max_size = (json.size > expected->json.size ? json.size : expected->json.size) - !fits;
    outcome limited = run(convert, json, arena);
    arena->max_size = usual;
    PLW_REQUIRE(fits ? is_same(&limited, expected) : limited.status == PLW_ERR_LIMIT,
                "the size limit holds to the byte", json);
}

static void check_other_kernels(plw_fuzz_conversion *convert, plw_str json, plw_arena *arena,
                                const outcome *expected) {
    const plw_kernels *fastest = plw_kernels_in_use;
    for (size_t i = 0; plw_kernels_available(i); i++) {
        plw_kernels_in_use = plw_kernels_available(i);
        if (plw_kernels_in_use == fastest)
            continue;
        outcome other = run(convert, json, arena);
        PLW_REQUIRE(is_same(&other, expected), "every processor's path gives the same outcome",
                    json);
    }
    plw_kernels_in_use = fastest;
}

plw_status plw_fuzz_convert(plw_fuzz_conversion *convert, plw_str *json, plw_arena *arena,
                            plw_error *err) {
    plw_str given = plw_fuzz_copy(*json);
    outcome result = run(convert, given, arena);
    PLW_REQUIRE(result.status != PLW_ERR_MEMORY, "memory runs out only if it does", given);
    if (result.status != PLW_OK)
        check_error(&result, given);
    else
        check_size_limit(convert, given, arena, &result);
    check_other_kernels(convert, given, arena, &result);
    check_small_arena(convert, given, &result);
    plw_fuzz_release(given);
    if (result.status == PLW_OK)
        *json = result.json;
    *err = result.err;
    return result.status;
}

static void check_type(const plw_fuzz_codec *codec, const plw_fuzz_type *type, plw_str json,
                       plw_str line, plw_arena *arena) {
    plw_fuzz_judgement before = plw_fuzz_judge(codec, type, json, arena);
    plw_error err;
    plw_status status = plw_fuzz_convert(type->round_trip, &json, arena, &err);
    if (before.is_past_limit && before.syntax.code == PLW_OK)
        return;
    if (status != PLW_OK) {
        /* The exceptions that spec/json.md makes for numbers that a struct cannot hold. */
        bool is_excused =
            before.needs_exact_numbers && (status == PLW_ERR_LIMIT || err.offset == PLW_NO_OFFSET);
        PLW_REQUIRE(before.fault || is_excused, "the codec takes what the validator takes", line);
        PLW_REQUIRE(!before.fault || err.offset != PLW_NO_OFFSET,
                    "the decoder refuses what the validator refuses", line);
        return;
    }
    PLW_REQUIRE(!before.fault, "the codec refuses what the validator refuses", line);

    plw_fuzz_judgement after = plw_fuzz_judge(codec, type, json, arena);
    PLW_REQUIRE(!after.fault, "what is encoded is valid", line);
    PLW_REQUIRE(before.needs_exact_numbers || plw_value_equal(&before.value, &after.value),
                "a decode and an encode keep the value", line);
    outcome again = run(type->round_trip, json, arena);
    PLW_REQUIRE(again.status == PLW_OK && plw_str_equal(again.json, json),
                "a second encode equals the first", line);
}

void plw_fuzz_check_codec(const plw_fuzz_codec *codec, plw_str input) {
    plw_arena arena;
    plw_arena_init(&arena);
    while (input.size) {
        plw_str line = plw_take_until(&input, '\n');
        for (size_t i = 0; i < codec->type_count; i++) {
            plw_str json = line;
            if (!plw_fuzz_take_word(&json, codec->types[i].name))
                continue;
            check_type(codec, &codec->types[i], json, line, &arena);
            plw_arena_reset(&arena);
        }
    }
    plw_arena_free(&arena);
}
