/* Holds anyone's decoder or plugin to spec/codec.md. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/memory.h"
#include "plugwire/internal/text.h"

#include <stdio.h>
#include <string.h>

typedef struct trial {
    plw_fuzz_call call; /* First, so that a call leads to its trial. */
    const plw_fuzz_codec *codec;
    const plw_fuzz_type *type;
    plw_arena *arena;
    plw_fuzz_judgement judged;
    bool is_moot; /* A conforming testee may treat this text either way. */
} trial;

/* The cause is part of the invariant, so that each kind of disagreement is a finding of its own. */
_Noreturn static void disagree(const char *requirement, const plw_fuzz_judgement *judged,
                               plw_str detail) {
    char invariant[256];
    const char *cause = judged->syntax.code ? judged->syntax.reason : judged->fault;
    snprintf(invariant, sizeof invariant, "%s (%s)", requirement, cause);
    plw_fuzz_fail(invariant, detail);
}

static bool has_lone_surrogate(plw_str json) {
    for (const char *at = json.data, *end = at + json.size; at < end; at++) {
        uint32_t character = 0;
        size_t size = *at == '\\' ? plw_escape_decode(at, end, &character) : 0;
        if (size && character == PLW_REPLACEMENT_CHARACTER && (at[2] == 'd' || at[2] == 'D'))
            return true;
        at += size ? size - 1 : 0;
    }
    return false;
}

/* The reader blames the name that comes a second time, and says so. */
static bool repeats_name(const plw_fuzz_judgement *judged) {
    return judged->syntax.code == PLW_ERR_SYNTAX && strstr(judged->syntax.reason, "twice");
}

static bool rests_on_a_should(const trial *self, plw_str json) {
    const plw_fuzz_judgement *judged = &self->judged;
    bool is_delicate = judged->has_fractions || (judged->fault && !judged->syntax.code &&
                                                 strcmp(judged->fault, "multipleOf") == 0);
    return repeats_name(judged) || has_lone_surrogate(json) || judged->needs_exact_numbers ||
           (self->codec->has_delicate_rules && is_delicate);
}

static void take_encoded(const plw_fuzz_call *call, const char *json, size_t size) {
    const trial *self = (const trial *)call;
    plw_str text = PLW_FUZZ_INPUT(json, size);
    if (self->is_moot || self->judged.fault)
        return;
    plw_fuzz_judgement after = plw_fuzz_judge(self->codec, self->type, text, self->arena);
    PLW_REQUIRE(!after.syntax.code && plw_value_equal(&after.value, &self->judged.value),
                "CODEC-KEEPS: the testee encodes the value that it decoded", text);
}

static void take_sent(const plw_fuzz_call *call, const char *name, const char *json, size_t size) {
    const trial *self = (const trial *)call;
    const plw_fuzz_type *type = plw_fuzz_type_named(self->codec, plw_str_from(name));
    plw_str text = PLW_FUZZ_INPUT(json, size);
    PLW_REQUIRE(type, "the testee names a type that the schemas have", plw_str_from(name));
    plw_fuzz_judgement judged = plw_fuzz_judge(self->codec, type, text, self->arena);
    if (judged.fault && !judged.is_past_limit)
        disagree("the testee sends only valid messages", &judged, text);
}

void plw_fuzz_check_testee(const plw_fuzz_codec *codec, plw_str input,
                           plw_fuzz_verdict (*testee)(const plw_fuzz_call *call), bool strict) {
    plw_arena arena;
    plw_arena_init(&arena);
    for (size_t calls = 0; input.size; plw_arena_reset(&arena)) {
        plw_str line = plw_take_until(&input, '\n');
        for (size_t i = 0; i < codec->type_count; i++) {
            const plw_fuzz_type *type = &codec->types[i];
            plw_str json = line;
            if (!plw_fuzz_take_word(&json, type->name))
                continue;
            char *terminated = plw_arena_copy(&arena, json);
            PLW_REQUIRE(terminated, "the harness has memory", line);
            plw_str given = plw_fuzz_copy((plw_str){terminated, json.size + 1});
            trial self = {
                .call = {type->name.data, given.data, json.size, calls++, take_encoded, take_sent},
                .codec = codec,
                .type = type,
                .arena = &arena,
                .judged = plw_fuzz_judge(codec, type, json, &arena)};
            self.is_moot = self.judged.is_past_limit || (!strict && rests_on_a_should(&self, json));

            plw_fuzz_verdict verdict = testee(&self.call);
            plw_fuzz_release(given);
            if (!self.is_moot && verdict == PLW_FUZZ_ACCEPTED && self.judged.fault)
                disagree("CODEC-REFUSES: the testee refuses what is invalid", &self.judged, line);
            PLW_REQUIRE(self.is_moot || verdict != PLW_FUZZ_REFUSED || self.judged.fault,
                        "CODEC-ACCEPTS: the testee accepts what is valid", line);
        }
    }
    plw_arena_free(&arena);
}
