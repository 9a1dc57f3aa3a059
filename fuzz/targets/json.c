/* The JSON reader and writer, exact numbers, and the bridge to cJSON. An input is one text. */
#include "plugwire/cjson.h"
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/number.h"
#include "plugwire/internal/reader.h"
#include "plugwire/internal/text.h"
#include "roo/json_syntax.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static plw_status through_tree(plw_str *json, plw_arena *arena, plw_error *err) {
    plw_value value;
    plw_status status = plw_value_decode(&value, *json, arena, err);
    return status == PLW_OK ? plw_value_encode(json, &value, arena, err) : status;
}

static plw_status as_raw(plw_str *json, plw_arena *arena, plw_error *err) {
    plw_reader reader;
    plw_raw raw;
    if (plw_read_begin(&reader, *json, arena))
        plw_read_raw(&reader, &raw);
    plw_status status = plw_read_finish(&reader, *json, &raw, sizeof raw, err);
    *json = raw;
    return status;
}

static plw_status as_string(plw_str *json, plw_arena *arena, plw_error *err) {
    return plw_value_encode(json, &(plw_value){.kind = PLW_STRING, .text = *json}, arena, err);
}

static plw_status through_cjson(plw_str *json, plw_arena *arena, plw_error *err) {
    cJSON *tree;
    plw_status status = plw_raw_to_cjson(&tree, *json, arena, err);
    if (status == PLW_OK)
        status = plw_raw_from_cjson(json, tree, arena, err);
    cJSON_Delete(tree);
    return status;
}

static bool means(plw_str json, const plw_value *expected, plw_arena *arena) {
    plw_value value;
    return plw_value_decode(&value, json, arena, NULL) == PLW_OK &&
           plw_value_equal(&value, expected);
}

/* The error detector's scanner was written apart from the reader. It allows a byte order mark, a
 * repeated name and any depth. */
static void check_syntax(plw_str input, plw_status status, const plw_error *err, plw_arena *arena) {
    syntax_fault fault;
    if (!plw_utf8_valid(input) || (input.size && input.data[0] == '\xEF')) {
        PLW_REQUIRE(status != PLW_OK, "JSON is UTF-8 without a mark", input);
    } else if (status == PLW_OK || (status == PLW_ERR_SYNTAX && !strstr(err->reason, "twice"))) {
        PLW_REQUIRE(plw_roo_find_syntax_fault(&fault, input, arena) &&
                        !fault.reason == (status == PLW_OK),
                    "two readers agree on what is JSON", input);
    }
}

static void check_number(plw_str number, plw_str *last) {
    char buffer[PLW_NUMBER_BUFFER];
    char *terminated = calloc(number.size + 1, 1);
    PLW_REQUIRE(terminated, "the harness has memory", number);
    double expected = strtod(memcpy(terminated, number.data, number.size), NULL);
    free(terminated);

    double nearest;
    int64_t whole;
    uint64_t natural;
    bool is_zero = plw_number_compare(number, PLW_STR("0")) == 0;
    bool fits = plw_number_to_double(number, &nearest);
    PLW_REQUIRE(fits == (isfinite(expected) && (expected != 0 || is_zero)) &&
                    (!fits || nearest == expected),
                "a double is the one that strtod finds", number);
    PLW_REQUIRE(!fits ||
                    (plw_number_to_double(plw_number_from_double(buffer, expected), &nearest) &&
                     nearest == expected),
                "a double reads back as itself", number);
    PLW_REQUIRE(!plw_number_to_int(number, &whole) ||
                    plw_number_compare(plw_number_from_int(buffer, whole), number) == 0,
                "an int64_t is exact", number);
    if (plw_number_to_uint(number, &natural))
        PLW_REQUIRE(plw_number_compare(plw_number_from_uint(buffer, natural), number) == 0 &&
                        plw_number_is_multiple(number, PLW_STR("7")) == (natural % 7 == 0),
                    "a uint64_t is exact", number);
    PLW_REQUIRE(plw_number_is_integer(number) == plw_number_is_multiple(number, PLW_STR("1")),
                "the integers are the multiples of 1", number);

    int order = plw_number_compare(*last, number);
    int reverse = plw_number_compare(number, *last);
    double before;
    PLW_REQUIRE((order < 0) == (reverse > 0) && (order > 0) == (reverse < 0) &&
                    (!fits || !plw_number_to_double(*last, &before) || before == expected ||
                     (order < 0) == (before < expected)),
                "numbers are in the order of their doubles", number);
    *last = number;
}

static void check_numbers(const plw_value *value, plw_str *last) {
    if (value->kind == PLW_NUMBER)
        check_number(value->text, last);
    for (size_t i = 0; i < value->count; i++)
        check_numbers(&value->items[i], last);
}

static void check_value(plw_str input, plw_str written, plw_arena *arena) {
    plw_value value;
    plw_error err;
    plw_str again = written;
    plw_str bridged = input;
    PLW_REQUIRE(plw_value_decode(&value, input, arena, NULL) == PLW_OK &&
                    means(written, &value, arena),
                "a decode and an encode keep the value", input);
    PLW_REQUIRE(through_tree(&again, arena, &err) == PLW_OK && plw_str_equal(again, written),
                "a second encode equals the first", input);
    plw_status status = through_cjson(&bridged, arena, &err);
    PLW_REQUIRE(status == PLW_ERR_LIMIT || (status == PLW_OK && means(bridged, &value, arena)),
                "the bridge to cJSON loses nothing", input);
    check_numbers(&value, &PLW_STR("1"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str input = PLW_FUZZ_INPUT(data, size);
    plw_str written = input;
    plw_str raw = input;
    plw_str quoted = input;
    plw_error err;
    plw_error other;
    plw_arena arena;
    plw_arena_init(&arena);

    plw_status status = plw_fuzz_convert(through_tree, &written, &arena, &err);
    check_syntax(input, status, &err, &arena);
    PLW_REQUIRE(plw_fuzz_convert(as_raw, &raw, &arena, &other) == status &&
                    (status == PLW_OK || other.offset == err.offset),
                "a raw value is judged as a tree is", input);
    if (status == PLW_OK)
        check_value(input, written, &arena);

    status = plw_fuzz_convert(as_string, &quoted, &arena, &err);
    PLW_REQUIRE(status == PLW_OK
                    ? means(quoted, &(plw_value){.kind = PLW_STRING, .text = input}, &arena)
                    : !plw_utf8_valid(input),
                "a string is written whole, if it is UTF-8", input);
    plw_arena_free(&arena);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return plw_fuzz_mutate_json(data, size, capacity, seed);
}
