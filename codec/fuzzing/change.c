/* Writes a value again with one change, which leaves it well-formed but for a repeated name. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/number.h"

#include <string.h>

#define LONGEST_CHANGED 512

static size_t weight_of(const plw_value *value) {
    size_t weight = 1;
    for (size_t i = 0; i < value->count; i++)
        weight += weight_of(&value->items[i]);
    return weight;
}

static void begin_child(plw_fuzz_draft *draft, const plw_value *parent, plw_str name) {
    if (parent->kind == PLW_OBJECT)
        plw_fuzz_put_name(draft, name);
    else
        plw_fuzz_put_comma(draft);
}

static const plw_schema *child_schema(plw_fuzz_draft *draft, const plw_fuzz_view *view,
                                      const plw_value *parent, plw_str name, size_t index) {
    return parent->kind == PLW_OBJECT ? plw_fuzz_member_schema(draft, view, name)
                                      : plw_fuzz_item_schema(view, index);
}

static void put_bracket(plw_fuzz_draft *draft, const plw_value *container, bool closes) {
    plw_fuzz_put(draft, (plw_str){&(container->kind == PLW_OBJECT ? "{}" : "[]")[closes], 1});
}

static void add_child(plw_fuzz_draft *draft, const plw_fuzz_view *view, const plw_value *parent,
                      size_t index, unsigned depth) {
    plw_str name = plw_fuzz_member_name(draft, view);
    for (int tried = 0; tried < 4 && plw_value_member(parent, name); tried++)
        name = plw_fuzz_member_name(draft, view);
    if (plw_value_member(parent, name) && plw_fuzz_below(draft, 8))
        return;
    begin_child(draft, parent, name);
    plw_fuzz_invent(draft, child_schema(draft, view, parent, name, index), depth + 1);
}

/* Enough of them to leave the paths that readers keep for a few. */
static void add_copies(plw_fuzz_draft *draft, const plw_value *parent, const plw_value *child) {
    size_t count = plw_fuzz_below(draft, 8) ? 1 : plw_fuzz_below(draft, 40);
    bool are_equal = parent->kind == PLW_OBJECT || plw_fuzz_below(draft, 2);
    for (size_t first = plw_fuzz_below(draft, 1000), i = 0; i < count; i++) {
        char digits[PLW_NUMBER_BUFFER];
        plw_str number = plw_number_from_uint(digits, first + i);
        begin_child(draft, parent, number);
        if (are_equal)
            plw_fuzz_put_value(draft, child);
        else
            plw_fuzz_put(draft, number);
    }
}

static void change_container(plw_fuzz_draft *draft, const plw_schema *schema,
                             const plw_value *value, unsigned depth) {
    enum {
        ADD,
        ADD_LAST,
        DROP,
        ROTATE,
        COPY,
        RENAME,
        KINDS
    };
    plw_fuzz_view view = plw_fuzz_view_of(draft, schema, value);
    size_t kind = value->count ? plw_fuzz_below(draft, KINDS) : ADD_LAST;
    size_t place = plw_fuzz_below(draft, value->count);
    put_bracket(draft, value, false);
    for (size_t i = 0; i < value->count; i++) {
        const plw_value *child = &value->items[kind == ROTATE ? (i + place) % value->count : i];
        if (i == place && kind == DROP)
            continue;
        if (i == place && kind == ADD)
            add_child(draft, &view, value, i, depth);
        if (i == place && kind == COPY)
            add_copies(draft, value, child);
        begin_child(draft, value,
                    i == place && kind == RENAME ? plw_fuzz_member_name(draft, &view)
                                                 : child->name);
        plw_fuzz_put_value(draft, child);
    }
    if (kind == ADD_LAST)
        add_child(draft, &view, value, value->count, depth);
    put_bracket(draft, value, true);
}

/* The engine knows the dictionary, and what the target has compared its input with. */
static void change_string(plw_fuzz_draft *draft, plw_str text) {
    char changed[LONGEST_CHANGED];
    size_t size = text.size < sizeof changed / 2 ? text.size : sizeof changed / 2;
    memcpy(changed, text.data, size);
    size = LLVMFuzzerMutate((uint8_t *)changed, size,
                            plw_fuzz_below(draft, 8) ? size + 24 : sizeof changed);
    plw_fuzz_put_string(draft, (plw_str){changed, size});
}

static void change_number(plw_fuzz_draft *draft, plw_str text) {
    static const char *const tails[] = {
        "0",  "9",   "00000000", ".0",   ".5",   ".000000000000000000001",
        "e1", "e-1", "E+19",     "e308", "e-320"};
    char digits[PLW_NUMBER_BUFFER];
    int64_t whole;
    if (plw_fuzz_below(draft, 2) && plw_number_to_int(text, &whole) && whole > INT64_MIN &&
        whole < INT64_MAX) {
        plw_fuzz_put(draft,
                     plw_number_from_int(digits, whole + (plw_fuzz_below(draft, 2) ? 1 : -1)));
        return;
    }
    const char *tail = tails[plw_fuzz_below(draft, sizeof tails / sizeof *tails)];
    plw_str rest = text;
    plw_str mantissa = plw_take_until(&rest, memchr(text.data, 'E', text.size) ? 'E' : 'e');
    bool is_zero = mantissa.data[mantissa.size - 1] == '0' && mantissa.size <= 2;
    plw_fuzz_put(draft, tail[0] == '.' ? plw_take_until(&mantissa, '.') : mantissa);
    plw_fuzz_put(draft, plw_str_from(is_zero && tail[0] >= '0' && tail[0] <= '9' ? ".1" : tail));
}

/* Sometimes to just around the limit on depth. */
static void wrap(plw_fuzz_draft *draft, const plw_value *value, unsigned depth) {
    size_t levels = 1;
    if (plw_fuzz_below(draft, 8) == 0 && depth < PLW_DEFAULT_MAX_DEPTH - 4)
        levels = PLW_DEFAULT_MAX_DEPTH - depth - 4 + plw_fuzz_below(draft, 8);
    for (size_t i = 0; i < levels; i++)
        plw_fuzz_put(draft, PLW_STR("["));
    plw_fuzz_put_value(draft, value);
    for (size_t i = 0; i < levels; i++)
        plw_fuzz_put(draft, PLW_STR("]"));
}

static void change_here(plw_fuzz_draft *draft, const plw_schema *schema, const plw_value *value,
                        unsigned depth) {
    size_t chance = plw_fuzz_below(draft, 20);
    bool is_container = value->kind == PLW_ARRAY || value->kind == PLW_OBJECT;
    if (chance == 0)
        wrap(draft, value, depth);
    else if (chance == 1 && value->count)
        plw_fuzz_put_value(draft, &value->items[plw_fuzz_below(draft, value->count)]);
    else if (chance <= 2)
        plw_fuzz_invent(draft, NULL, depth);
    else if (is_container && chance > 5)
        change_container(draft, schema, value, depth);
    else if (value->kind == PLW_STRING && chance > 11)
        change_string(draft, value->text);
    else if (value->kind == PLW_NUMBER && chance > 9)
        change_number(draft, value->text);
    else if (value->kind == PLW_STRING && !schema)
        plw_fuzz_put_string(draft, plw_fuzz_word(draft));
    else if (value->kind == PLW_BOOLEAN)
        plw_fuzz_put(draft, value->boolean ? PLW_STR("false") : PLW_STR("true"));
    else
        plw_fuzz_invent(draft, schema, depth);
}

void plw_fuzz_change(plw_fuzz_draft *draft, const plw_schema *schema, const plw_value *value,
                     unsigned depth) {
    /* A container counts thrice, since it has the most ways to change. */
    size_t inside = weight_of(value) - 1;
    size_t place = plw_fuzz_below(draft, inside + 3);
    if (place >= inside) {
        change_here(draft, schema, value, depth);
        return;
    }
    plw_fuzz_view view = plw_fuzz_view_of(draft, schema, value);
    put_bracket(draft, value, false);
    for (size_t i = 0, first = 0; i < value->count; i++) {
        const plw_value *child = &value->items[i];
        size_t end = first + weight_of(child);
        begin_child(draft, value, child->name);
        if (first <= place && place < end)
            plw_fuzz_change(draft, child_schema(draft, &view, value, child->name, i), child,
                            depth + 1);
        else
            plw_fuzz_put_value(draft, child);
        first = end;
    }
    put_bracket(draft, value, true);
}
