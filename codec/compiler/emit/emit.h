/* Turns the C shapes into a header and a source file. */
#ifndef PLUGWIREC_EMIT_H
#define PLUGWIREC_EMIT_H

#include "emit/code.h"
#include "model/model.h"

/* `name` is that of both files, without extension. */
plw_str emit_header(const model *shapes, const char *name);
plw_str emit_source(const model *shapes, const char *name);
plw_str emit_tool(const model *shapes, const char *name);

/* The TYPE by which the tool and the fuzzer know it. */
plw_str type_argument(const product *made);

typedef struct output {
    const char *path;
    plw_str text;
} output;

typedef LIST(output) output_list;

void add_runtime_files(output_list *files, const char *folder, bool with_tool, bool with_fuzzer);
/* NAME_fuzzer.c, NAME_fuzzer.dict and NAME_fuzzer_seeds/. */
void add_fuzzer_files(output_list *files, const model *shapes, const char *folder,
                      const char *name);

/* The parts of the header. */
void emit_banner(code *out, const model *shapes);
void emit_constants(code *out, const model *shapes);

/* The parts of the source file. `internal` names the runtime's header that it needs. */
void emit_preamble(code *out, const model *shapes, const char *name, const char *internal);
void emit_tables(code *out, const model *shapes);
void emit_reader(code *out, const model *shapes, const shape *target);
void emit_writer(code *out, const model *shapes, const shape *target);

/* A call that reads into, or writes from, the lvalue `place`. */
const char *read_call(const shape *target, const char *place);
const char *write_call(const shape *target, const char *place);

/* The same without the shape's guard. */
const char *bare_read_call(const shape *target, const char *place);
const char *bare_write_call(const shape *target, const char *place);
/* Whether functions of its own wrap the shape in its guard. A raw one is handed the schema. */
bool is_wrapped(const shape *target);

const char *address(const char *place);
/* The X of plw_read_X and plw_write_X, for the shapes that take a rule. */
const char *scalar_word(const shape *target);
/* Whether the type has no value to fill in, as in a closed object of constants. */
bool stores_nothing(const source *input, const shape *target);

/* The address of the shape's rule or schema among the tables, or "NULL". */
const char *rule_of(const shape *target);
const char *schema_address(const plw_schema *schema);

typedef LIST(const char *) text_list;

/* The initialisers that the tables share with the validator's. A pattern is emitted once. */
typedef struct tables {
    code *out;
    plw_map *emitted;
    LIST(const plw_schema *) schemas;
    size_t arrays;
} tables;

const char *count_rule(plw_count_rule rule);
const char *number_rule(const plw_number_rule *rule);
const char *number_bounds(const plw_number_rule *rule);
const char *string_rule(tables *state, const plw_string_rule *rule);
const char *emit_pattern(tables *state, const plw_pattern *pattern);
/* Emits a static array and returns its name; "NULL" for an empty one. */
const char *emit_array(tables *state, const char *type, const char *const *items, size_t count);
const char *emit_strings(tables *state, const plw_str *strings, size_t count);
const char *kind_constant(plw_kind kind);
/* These schemas, of which any may be NULL, and all that they lead to. */
void emit_schemas(tables *state, schema_list roots);
void emit_schema_tables(tables *state, const model *shapes);

/* As the writer spells it, since that is what the reader predicts. */
plw_str json_string(plw_str text);
/* `"name":` with `lead` before it, in the same spelling. */
const char *key_text(const char *lead, plw_str name);
/* The mask of an object's early keys that are required. */
const char *required_keys(const shape *object);
/* A function that gives the index of the string among these JSON texts that stands at a place, or
 * -1. It knows only this one spelling of each. */
void emit_finder(code *out, const char *name, text_list spellings);
/* A switch on one byte of the string at `at`. It leads to the tests of those spellings that have
 * that byte. Each test is two lines: a condition, and what follows from it. */
void emit_switch(code *out, text_list spellings, text_list conditions, text_list actions);

/* A message's place among the values of the protocol's tag. */
size_t message_index(const source *input, plw_str name);

#endif
