/* Makes formulas, each once. */
#include "diff/logic/formula.h"

#include "diff/logic/budget.h"

#include "plugwire/internal/number.h"

#include <stdlib.h>
#include <string.h>

/* In proportion to its memory. */
#define STEPS_FOR_A_FORMULA 50

static plw_map *known_formulas;
static size_t next_id;

static const formula *create(formula made) {
    formula *pair = NEW_ARRAY(formula, 2);
    for (size_t i = 0; i < 2; i++) {
        pair[i] = made;
        pair[i].negated = i;
        pair[i].id = next_id++;
        pair[i].negation = &pair[!i];
        pair[i].notes = NEW(formula_notes);
    }
    budget_spend(STEPS_FOR_A_FORMULA);
    return pair;
}

/* `detail` stands for the content of the union. */
static const formula *intern(formula made, plw_str detail) {
    static buffer key;
    uint64_t head[] = {made.op * KIND_COUNT + made.kind, made.index, made.least,
                       made.inner ? made.inner->id : 0};
    pool_cache(&known_formulas);
    if (!key.data)
        pool_own(&key, sizeof key);
    key.size = 0;
    buffer_add(&key, PLW_KEY_OF(head));
    buffer_add(&key, detail);
    const formula *found = plw_map_get(known_formulas, buffer_str(&key));
    if (!found) {
        found = create(made);
        pool_map_put(known_formulas, buffer_str(&key), found);
    }
    return found;
}

static const formula *conjunction(formula_list parts) {
    return intern((formula){.op = F_ALL, .parts = parts}, KEY_OF_LIST(parts));
}

const formula *f_true(void) {
    static const formula *always;
    if (!always) {
        always = conjunction((formula_list){0});
        pool_own(&always, sizeof always);
    }
    return always;
}

const formula *f_false(void) {
    return f_true()->negation;
}

const formula *f_not(const formula *f) {
    return f->negation;
}

formula_list conjuncts_of(const formula *f) {
    if (f->op == F_ALL && !f->negated)
        return f->parts;
    return (formula_list){(const formula **)&f->negation->negation, 1};
}

static formula_list negations(formula_list parts) {
    formula_list denied = {NEW_ARRAY(const formula *, parts.count), parts.count};
    for (size_t i = 0; i < parts.count; i++)
        denied.items[i] = f_not(parts.items[i]);
    return denied;
}

formula_list alternatives_of(const formula *f) {
    return negations(conjuncts_of(f_not(f)));
}

static int by_id(const void *left, const void *right) {
    size_t a = (*(const formula *const *)left)->id;
    size_t b = (*(const formula *const *)right)->id;
    return (a > b) - (a < b);
}

const formula *f_all(formula_list parts) {
    size_t total = 0;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i] == f_false())
            return f_false();
        total += conjuncts_of(parts.items[i]).count;
    }
    budget_spend(1 + total);
    if (total == 0)
        return f_true();
    formula_list flat = {NEW_ARRAY(const formula *, total), 0};
    for (size_t i = 0; i < parts.count; i++) {
        formula_list own = conjuncts_of(parts.items[i]);
        for (size_t k = 0; k < own.count; k++)
            flat.items[flat.count++] = own.items[k];
    }
    qsort(flat.items, total, sizeof *flat.items, by_id);
    flat.count = 1;
    for (size_t i = 1; i < total; i++) {
        if (flat.items[i] == f_not(flat.items[flat.count - 1]))
            return f_false();
        if (flat.items[i] != flat.items[flat.count - 1])
            flat.items[flat.count++] = flat.items[i];
    }
    return flat.count == 1 ? flat.items[0] : conjunction(flat);
}

const formula *f_any(formula_list parts) {
    return f_not(f_all(negations(parts)));
}

const formula *f_and(const formula *a, const formula *b) {
    if (a == f_true() || b == f_true())
        return a == f_true() ? b : a;
    if (a == f_not(b))
        return f_false();
    return f_all((formula_list){(const formula *[]){a, b}, 2});
}

const formula *f_or(const formula *a, const formula *b) {
    return f_not(f_and(f_not(a), f_not(b)));
}

const formula *f_unless(const formula *a, const formula *exception) {
    return f_and(a, f_not(exception));
}

const formula *f_implies(const formula *condition, const formula *consequence) {
    return f_or(f_not(condition), consequence);
}

const formula *f_later(const formula *(*expand)(void *context), void *context) {
    return create((formula){.op = F_LATER, .expand = expand, .context = context});
}

const formula *f_kind(plw_kind kind) {
    return intern((formula){.op = F_KIND, .kind = kind}, PLW_STR(""));
}

int scalar_order(const plw_value *a, const plw_value *b) {
    if (a->kind == PLW_NUMBER)
        return plw_number_compare(a->text, b->text);
    size_t shared = a->text.size < b->text.size ? a->text.size : b->text.size;
    int order = shared ? memcmp(a->text.data, b->text.data, shared) : a->boolean - b->boolean;
    return order ? order : (a->text.size > b->text.size) - (a->text.size < b->text.size);
}

static int by_value(const void *left, const void *right) {
    return scalar_order(*(const plw_value *const *)left, *(const plw_value *const *)right);
}

/* They are all of one kind. */
static const formula *listed(value_list values) {
    static buffer texts;
    if (!texts.data)
        pool_own(&texts, sizeof texts);
    texts.size = 0;
    qsort(values.items, values.count, sizeof *values.items, by_value);
    for (size_t i = 0; i < values.count; i++) {
        const plw_value *value = values.items[i];
        bool has_text = value->kind == PLW_STRING || value->kind == PLW_NUMBER;
        plw_str text = has_text ? value->text : plw_str_from(compact(value));
        buffer_add(&texts, PLW_KEY_OF(text.size));
        buffer_add(&texts, text);
    }
    budget_spend(texts.size / 4);
    return intern((formula){.op = F_LISTED, .kind = values.items[0]->kind, .values = values},
                  buffer_str(&texts));
}

const formula *f_equals(const plw_value *value) {
    value_list one = {0};
    PUSH(one, value);
    return value->kind == PLW_NULL ? f_kind(PLW_NULL) : listed(one);
}

const formula *f_among(value_list values) {
    value_list scalars[KIND_COUNT] = {0};
    formula_list choices = {0};
    for (size_t i = 0; i < values.count; i++) {
        plw_kind kind = values.items[i]->kind;
        if (kind == PLW_NUMBER || kind == PLW_STRING)
            PUSH(scalars[kind], values.items[i]);
        else
            PUSH(choices, f_equals(values.items[i]));
    }
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (scalars[kind].count)
            PUSH(choices, listed(scalars[kind]));
    return f_any(choices);
}

const formula *f_number(operation op, plw_str number) {
    return intern((formula){.op = op, .kind = PLW_NUMBER, .number = number}, number);
}

const formula *f_size(plw_kind kind, uint64_t least) {
    if (least == 0)
        return f_kind(kind);
    return intern((formula){.op = F_SIZE, .kind = kind, .least = least}, PLW_STR(""));
}

const formula *f_pattern(const plw_pattern *pattern) {
    return intern((formula){.op = F_PATTERN, .kind = PLW_STRING, .pattern = pattern},
                  PLW_KEY_OF(pattern));
}

const formula *f_format(const plw_format *known) {
    return intern((formula){.op = F_FORMAT, .kind = PLW_STRING, .format = known},
                  PLW_KEY_OF(known));
}

/* An atom that asks for an item or member. */
static const formula *asking(formula made, plw_str detail) {
    return made.inner == f_false() ? f_false() : intern(made, detail);
}

const formula *f_item(uint64_t index, const formula *inner) {
    return asking((formula){.op = F_ITEM, .kind = PLW_ARRAY, .index = index, .inner = inner},
                  PLW_STR(""));
}

const formula *f_items(uint64_t from, const formula *inner, uint64_t least) {
    if (least == 0)
        return f_kind(PLW_ARRAY);
    if (inner == f_true() && least <= UINT64_MAX - from)
        return f_size(PLW_ARRAY, from + least);
    return asking(
        (formula){.op = F_ITEMS, .kind = PLW_ARRAY, .index = from, .least = least, .inner = inner},
        PLW_STR(""));
}

const formula *f_repeats(void) {
    return intern((formula){.op = F_REPEATS, .kind = PLW_ARRAY}, PLW_STR(""));
}

const plw_value *name_value(plw_str name) {
    static plw_map *names;
    pool_cache(&names);
    plw_value *found = plw_map_get(names, name);
    if (!found) {
        found = NEW(plw_value);
        *found = (plw_value){.kind = PLW_STRING, .text = name};
        pool_map_put(names, name, found);
    }
    return found;
}

const formula *f_member(plw_str name, const formula *inner) {
    return asking(
        (formula){.op = F_MEMBER, .kind = PLW_OBJECT, .name = name_value(name), .inner = inner},
        name);
}

const formula *f_has(plw_str name) {
    return f_member(name, f_true());
}

const formula *f_members(const formula *names, const formula *inner) {
    if (names == f_false())
        return f_false();
    return asking((formula){.op = F_MEMBERS, .kind = PLW_OBJECT, .names = names, .inner = inner},
                  PLW_KEY_OF(names));
}

const formula *f_invalid(plw_kind kind, const plw_schema *schema) {
    return intern((formula){.op = F_INVALID, .kind = kind, .schema = schema}, PLW_KEY_OF(schema));
}
