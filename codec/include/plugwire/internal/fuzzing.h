/* What the targets of `plugwirec generate --fuzzer`, and Plugwire's own, are made of. An input is
 * lines of the form `TYPE JSON`. */
#ifndef PLUGWIRE_INTERNAL_FUZZING_H
#define PLUGWIRE_INTERNAL_FUZZING_H

#include "plugwire/arena.h"
#include "plugwire/fuzz.h"
#include "plugwire/internal/schema.h"

/* libFuzzer's interface. The engine supplies the last. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* The generated tables. */

enum {
    PLW_FUZZ_HOST = 1,
    PLW_FUZZ_PLUGIN = 2
};

typedef struct plw_fuzz_type {
    plw_str name;
    enum {
        PLW_FUZZ_PLAIN,
        PLW_FUZZ_MESSAGE,
        PLW_FUZZ_REPLY,
        PLW_FUZZ_ROLE
    } kind;
    unsigned senders;
    const plw_schema *schema; /* Of a role: its untagged replies, or NULL if it has none. */
    /* Replaces *json by what a decode and an encode make of it. */
    plw_status (*round_trip)(plw_str *json, plw_arena *arena, plw_error *err);
} plw_fuzz_type;

typedef struct plw_fuzz_codec {
    const plw_fuzz_type *types;
    size_t type_count;
    const plw_str *words; /* The names and strings of its schemas. */
    size_t word_count;
    const plw_str *tag; /* The way to a message's name. */
    size_t tag_count;
    const plw_str *tag_types; /* If there are any, a message's `type` picks one step of `tag`. */
    size_t tag_type_count;
    unsigned rejects_unknown_from;
    bool has_delicate_rules; /* Doubles may change a verdict on an everyday number. */
} plw_fuzz_codec;

/* check.c */

/* Prints any bytes as one line of standard error. */
void plw_fuzz_show(plw_str text);
/* Prints both and aborts. A campaign tells findings apart by `invariant`, and not by `detail`. */
_Noreturn void plw_fuzz_fail(const char *invariant, plw_str detail);
#define PLW_REQUIRE(holds, invariant, detail) ((holds) ? (void)0 : plw_fuzz_fail(invariant, detail))

/* Takes `word` and a space off *line, if it starts so. */
bool plw_fuzz_take_word(plw_str *line, plw_str word);
/* A copy on the heap with no byte to spare, so that a sanitizer sees a read past its end. */
plw_str plw_fuzz_copy(plw_str text);
void plw_fuzz_release(plw_str copy);

/* judge.c */

/* NULL if there is none of that name. */
const plw_fuzz_type *plw_fuzz_type_named(const plw_fuzz_codec *codec, plw_str name);
/* The schema that applies to `value`. For a role that depends on the message's name. */
const plw_schema *plw_fuzz_schema_for(const plw_fuzz_codec *codec, const plw_fuzz_type *type,
                                      const plw_value *value);

typedef struct plw_fuzz_judgement {
    plw_value value;
    plw_error syntax;  /* Its code is PLW_OK if there is a value. */
    const char *fault; /* The keyword that it breaks, or "syntax"; NULL if it is valid. */
    bool is_past_limit;
    bool has_fractions;
    bool needs_exact_numbers; /* A double or an int64_t may not hold one of them. */
} plw_fuzz_judgement;

plw_fuzz_judgement plw_fuzz_judge(const plw_fuzz_codec *codec, const plw_fuzz_type *type,
                                  plw_str json, plw_arena *arena);

/* round_trip.c */

typedef plw_status plw_fuzz_conversion(plw_str *json, plw_arena *arena, plw_error *err);

/* Runs `convert`, and requires that its outcome depends on nothing but the text. */
plw_status plw_fuzz_convert(plw_fuzz_conversion *convert, plw_str *json, plw_arena *arena,
                            plw_error *err);
void plw_fuzz_check_codec(const plw_fuzz_codec *codec, plw_str input);

/* testee.c. `strict` also demands the SHOULDs of spec/codec.md and spec/json.md. */
void plw_fuzz_check_testee(const plw_fuzz_codec *codec, plw_str input,
                           plw_fuzz_verdict (*testee)(const plw_fuzz_call *call), bool strict);

/* draft.c */

/* Text that is being made up. Past its capacity it only notes that it is full. */
typedef struct plw_fuzz_draft {
    char *data;
    size_t size;
    size_t capacity;
    bool is_full;
    bool respells; /* With needless escapes and white space. */
    uint64_t random;
    const plw_fuzz_codec *codec; /* May be NULL. */
    plw_str input;               /* Its strings are reused, so that ids and paths meet again. */
} plw_fuzz_draft;

/* A number below `bound`; 0 if that is 0. */
size_t plw_fuzz_below(plw_fuzz_draft *draft, size_t bound);
void plw_fuzz_put(plw_fuzz_draft *draft, plw_str text);
/* Separates this item or member from the one before it, if there is one. */
void plw_fuzz_put_comma(plw_fuzz_draft *draft);
void plw_fuzz_put_string(plw_fuzz_draft *draft, plw_str text);
void plw_fuzz_put_name(plw_fuzz_draft *draft, plw_str name);
void plw_fuzz_put_value(plw_fuzz_draft *draft, const plw_value *value);
plw_str plw_fuzz_word(plw_fuzz_draft *draft);

/* invent.c */

/* The schemas that apply to one value, with one branch of each choice. */
typedef struct plw_fuzz_view {
    const plw_schema *parts[16];
    size_t count;
} plw_fuzz_view;

/* With a `value` it prefers the branches that take it. Either may be NULL. */
plw_fuzz_view plw_fuzz_view_of(plw_fuzz_draft *draft, const plw_schema *schema,
                               const plw_value *value);
/* Each is NULL if nothing is asked of that member or item. */
const plw_schema *plw_fuzz_member_schema(plw_fuzz_draft *draft, const plw_fuzz_view *view,
                                         plw_str name);
const plw_schema *plw_fuzz_item_schema(const plw_fuzz_view *view, size_t index);
/* The name of a member that the view declares, or else any word. */
plw_str plw_fuzz_member_name(plw_fuzz_draft *draft, const plw_fuzz_view *view);
/* Writes a value that is most often valid, or just beyond a bound. `schema` may be NULL. */
void plw_fuzz_invent(plw_fuzz_draft *draft, const plw_schema *schema, unsigned depth);

/* change.c. Writes `value` with one change. `schema` may be NULL. */
void plw_fuzz_change(plw_fuzz_draft *draft, const plw_schema *schema, const plw_value *value,
                     unsigned depth);

/* mutate.c */

/* The start of a line that is no `TYPE JSON`, and the type of the value that follows it, if any. */
typedef struct plw_fuzz_phrase {
    const char *head;
    const char *type;
} plw_fuzz_phrase;

typedef struct plw_fuzz_grammar {
    const plw_fuzz_codec *const *codecs;
    size_t codec_count;
    size_t most_lines;
    const plw_fuzz_phrase *phrases; /* If there are any, new lines are made of these alone. */
    size_t phrase_count;
} plw_fuzz_grammar;

/* These have the contracts of libFuzzer's hooks. */
size_t plw_fuzz_mutate(const plw_fuzz_grammar *grammar, uint8_t *data, size_t size, size_t capacity,
                       unsigned seed);
size_t plw_fuzz_cross(plw_str first, plw_str second, size_t most_lines, uint8_t *out,
                      size_t capacity, unsigned seed);
/* For an input that is one JSON text. */
size_t plw_fuzz_mutate_json(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* What generated code and the targets define their functions with. */

#define PLW_FUZZ_INPUT(data, size) ((plw_str){(size) ? (const char *)(data) : "", size})

#define PLW_FUZZ_CROSS_OVER(most_lines)                                                            \
    size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size,                      \
                                     const uint8_t *second, size_t second_size, uint8_t *out,      \
                                     size_t capacity, unsigned seed) {                             \
        return plw_fuzz_cross(PLW_FUZZ_INPUT(first, first_size),                                   \
                              PLW_FUZZ_INPUT(second, second_size), most_lines, out, capacity,      \
                              seed);                                                               \
    }

#define PLW_FUZZ_MUTATOR(most_lines, ...)                                                          \
    PLW_FUZZ_CROSS_OVER(most_lines)                                                                \
    size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {   \
        static const plw_fuzz_codec *const all[] = {__VA_ARGS__};                                  \
        plw_fuzz_grammar grammar = {all, sizeof all / sizeof *all, most_lines, NULL, 0};           \
        return plw_fuzz_mutate(&grammar, data, size, capacity, seed);                              \
    }

#ifdef PLW_FUZZ_STRICT
#define PLW_FUZZ_IS_STRICT true
#else
#define PLW_FUZZ_IS_STRICT false
#endif

#ifdef PLW_FUZZ_TESTEE
#define PLW_FUZZ_ROUND_TRIP(type)
#define PLW_FUZZ_ROUND_TRIP_OF(type) NULL
#define PLW_FUZZ_CHECK(codec, input)                                                               \
    plw_fuzz_check_testee(codec, input, plw_fuzz_testee, PLW_FUZZ_IS_STRICT)
/* A plugin has a state, so it gets longer conversations. */
#define PLW_FUZZ_MOST_LINES 16
#else
#define PLW_FUZZ_ROUND_TRIP(type)                                                                  \
    static plw_status plw_round_trip_##type(plw_str *json, plw_arena *arena, plw_error *err) {     \
        type value;                                                                                \
        plw_status status = type##_decode(&value, *json, arena, err);                              \
        return status == PLW_OK ? type##_encode(json, &value, arena, err) : status;                \
    }
#define PLW_FUZZ_ROUND_TRIP_OF(type) plw_round_trip_##type
#define PLW_FUZZ_CHECK(codec, input) plw_fuzz_check_codec(codec, input)
#define PLW_FUZZ_MOST_LINES 2
#endif

/* PLW_FUZZ_TABLES_ONLY is for a target that has several codecs, or functions of its own. */
#ifdef PLW_FUZZ_TABLES_ONLY
#define PLW_FUZZ_TARGET(codec)
#else
#define PLW_FUZZ_TARGET(codec)                                                                     \
    PLW_FUZZ_MUTATOR(PLW_FUZZ_MOST_LINES, codec)                                                   \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {                                 \
        PLW_FUZZ_CHECK(codec, PLW_FUZZ_INPUT(data, size));                                         \
        return 0;                                                                                  \
    }
#endif

#endif
