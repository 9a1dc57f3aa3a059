/* The values of a view that has an `enum` or a `const`. */
#include "model/view.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>

const plw_value *view_listed(view subject, bool branches_too) {
    const plw_value *shortest = NULL;
    for (size_t i = 0; i < subject.parts.count; i++) {
        const plw_schema *part = subject.parts.items[i];
        bool asked = branches_too || part->constant || part->allowed;
        const plw_value *own = asked ? listed_values(part) : NULL;
        if (own && (!shortest || own->count < shortest->count))
            shortest = own;
    }
    return shortest;
}

/* A part's lists as sets of strings and integers, and the rest of it. The validator would search a
 * list for each value, which is quadratic. */
typedef struct sieve {
    plw_schema whole;
    plw_schema rest; /* For those two. */
    plw_map *sets[3];
} sieve;

static const char once = 1;
static const char twice = 2;

/* Equal for equal values, however they are spelt. Its data is NULL for those that no set holds. */
static plw_str key_of(const plw_value *value) {
    int64_t whole;
    if (value->kind == PLW_NUMBER && plw_number_is_integer(value->text) &&
        plw_number_to_int(value->text, &whole))
        return plw_str_from(format("\xFF%" PRId64, whole)); /* No string has that byte. */
    return value->kind == PLW_STRING ? value->text : (plw_str){0};
}

static void add_keys(plw_map *set, const plw_value *values, size_t count, const char *again) {
    for (size_t i = 0; i < count; i++) {
        plw_str key = key_of(&values[i]);
        if (key.data)
            map_put(set, key, plw_map_get(set, key) ? again : &once);
    }
}

/* NULL unless each branch is just a constant. */
static plw_map *set_of_choice(plw_choice *choice, const char *again) {
    plw_map *set = choice->count ? pool_map() : NULL;
    for (size_t i = 0; i < choice->count; i++) {
        plw_schema branch = *dereference(choice->branches[i]);
        const plw_value *constant = branch.constant;
        branch.constant = NULL;
        if (!constant || !asserts_nothing(&branch, EXCEPT_TYPE))
            return NULL;
        add_keys(set, constant, !(branch.refused_types & plw_type_of(constant)), again);
    }
    *choice = (plw_choice){0};
    return set;
}

static sieve sieve_of(const plw_schema *part, const plw_value *listed) {
    sieve made = {.whole = *part};
    /* Its bases are parts too, but an `unevaluated` keyword needs them. */
    if (!part->unevaluated_items && !part->unevaluated_properties) {
        made.whole.ref = NULL;
        made.whole.all_of_count = 0;
    }
    made.whole.allowed = part->allowed == listed ? NULL : part->allowed;
    made.rest = made.whole;
    if (made.rest.allowed)
        add_keys(made.sets[0] = pool_map(), part->allowed->items, part->allowed->count, &once);
    made.rest.allowed = NULL;
    made.sets[1] = set_of_choice(&made.rest.any_of, &once);
    made.sets[2] = set_of_choice(&made.rest.one_of, &twice);
    return made;
}

static bool passes(const sieve *own, const plw_value *value) {
    plw_str key = key_of(value);
    for (size_t i = 0; key.data && i < COUNT_OF(own->sets); i++)
        if (own->sets[i] && plw_map_get(own->sets[i], key) != &once)
            return false;
    return validate_value(key.data ? &own->rest : &own->whole, value, NULL, NULL);
}

valid_values view_values(view subject, const plw_value *listed) {
    sieve *sieves = NEW_ARRAY(sieve, subject.parts.count);
    valid_values values = {0};
    plw_map seen[2] = {{0}};
    for (size_t i = 0; i < subject.parts.count; i++)
        sieves[i] = sieve_of(subject.parts.items[i], listed);
    for (const plw_value *value = listed->items; value < listed->items + listed->count; value++) {
        bool is_string = value->kind == PLW_STRING;
        plw_str text = is_string ? value->text : plw_str_from(compact(value));
        bool taken = (plw_type_of(value) & subject.types) && !plw_map_get(&seen[is_string], text);
        for (size_t i = 0; taken && i < subject.parts.count; i++)
            taken = passes(&sieves[i], value);
        if (taken) {
            map_put(&seen[is_string], text, value);
            PUSH(values, value);
        }
    }
    plw_map_free(&seen[0]);
    plw_map_free(&seen[1]);
    return values;
}
