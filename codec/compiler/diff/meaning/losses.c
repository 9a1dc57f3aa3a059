#include "diff/meaning/losses.h"

#include "diff/meaning/places.h"
#include "diff/meaning/twins.h"

/* After this many ways to one lost member, further ways to it are not looked for. */
#define WAYS_TO_A_LOSS 8

/* The losses that were taken, by the steps that lead to them. */
typedef struct trail {
    step_kind step;
    LIST(struct trail *) branches;
    value_list names;
} trail;

struct loss_search {
    const place *root;
    bool is_rough;
    trail taken;
    plw_map *ways_left; /* By place and name. */
    plw_map *formulas;  /* By position, until more is taken. */
};

typedef struct stop {
    loss_search *search;
    const place *at;
    const trail *taken; /* NULL if none was at or below this place. */
} stop;

static trail *branch_of(const trail *from, step_kind step) {
    for (size_t i = 0; from && i < from->branches.count; i++) {
        step_kind own = from->branches.items[i]->step;
        if (own.container == step.container && own.name == step.name && own.index == step.index)
            return from->branches.items[i];
    }
    return NULL;
}

static size_t *ways_left(loss_search *search, const place *at, const plw_value *name) {
    const void *key[] = {at, name};
    size_t *left = plw_map_get(search->ways_left, PLW_KEY_OF(key));
    if (!left) {
        left = NEW(size_t);
        *left = WAYS_TO_A_LOSS;
        pool_map_put(search->ways_left, PLW_KEY_OF(key), left);
    }
    return left;
}

static bool was_taken(stop here, const plw_value *name) {
    for (size_t i = 0; here.taken && i < here.taken->names.count; i++)
        if (here.taken->names.items[i] == name)
            return true;
    return *ways_left(here.search, here.at, name) == 0;
}

static bool says_something(const plw_schema *schema) {
    return schema && !asserts_nothing(dereference(schema), 0);
}

/* Whether the name is one of a map's keys. */
static bool takes_as_key(const plw_schema *schema, plw_str name) {
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        if (plw_pattern_matches(schema->pattern_properties[i].pattern, name))
            return true;
    return says_something(schema->additional) || says_something(schema->unevaluated_properties) ||
           (schema->property_names && listed_values(schema->property_names));
}

static const formula *when_dropped(const place *at, plw_str name) {
    const declaration *own = declaration_at(at, name);
    formula_list kept = {0};
    PUSH(kept, own->mentioned[RECEIVER]);
    for (size_t i = 0; own->mentioned[RECEIVER] != f_true() && i < at->applying[RECEIVER].count;
         i++)
        if (takes_as_key(at->applying[RECEIVER].items[i].schema, name))
            PUSH(kept, at->applying[RECEIVER].items[i].when);
    return f_unless(own->declared[SENDER], f_any(kept));
}

static const formula *when_lost(stop here, const plw_value *name) {
    const formula *dropped = when_dropped(here.at, name->text);
    if (dropped == f_false() || was_taken(here, name))
        return f_false();
    return f_unless(dropped, declaration_at(here.at, name->text)->deprecated);
}

/* What is inside a member that is dropped or deprecated as a whole is not a loss of its own. */
static const formula *when_entered(const place *at, plw_str name) {
    return f_not(f_or(when_dropped(at, name), declaration_at(at, name)->deprecated));
}

static bool is_unchanged(const place *at) {
    const schema_list *of = at->schemas.of;
    for (size_t i = 0; i < of[SENDER].count; i++) {
        bool has_twin = false;
        for (size_t k = 0; k < of[RECEIVER].count; k++)
            has_twin |= first_twin(of[SENDER].items[i]) == first_twin(of[RECEIVER].items[k]);
        if (!has_twin)
            return false;
    }
    return true;
}

static const formula *losses_from(stop here);

static const formula *losses_inside(void *user, step_kind step, const place *inner) {
    const stop *outer = user;
    return losses_from((stop){outer->search, inner, branch_of(outer->taken, step)});
}

static const formula *losses_at(void *context) {
    stop *here = context;
    stepping how = {losses_inside, here, here->search->is_rough, false};
    formula_list found = {0};
    for (size_t i = 0; i < here->at->names.count; i++) {
        const plw_value *name = here->at->names.items[i];
        PUSH(found, f_and(f_has(name->text), when_lost(*here, name)));
        PUSH(found, f_and(when_entered(here->at, name->text),
                          some_step(here->at, (step_kind){PLW_OBJECT, name, 0}, how)));
    }
    PUSH(found, some_unnamed_step(here->at, how));
    return f_unless(f_any(found), when_listed(here->at, RECEIVER));
}

static const formula *losses_from(stop here) {
    if (is_unchanged(here.at))
        return f_false();
    const formula *found = plw_map_get(here.search->formulas, PLW_KEY_OF(here));
    if (!found) {
        stop *kept = NEW(stop);
        *kept = here;
        found = f_later(losses_at, kept);
        pool_map_put(here.search->formulas, PLW_KEY_OF(here), found);
    }
    return found;
}

loss_search *loss_search_new(const plw_schema *sender, const plw_schema *receiver) {
    loss_search *search = NEW(loss_search);
    *search = (loss_search){place_at_root(sender, receiver), .ways_left = pool_map()};
    return search;
}

const formula *loss_formula(loss_search *search) {
    search->formulas = pool_map();
    return losses_from((stop){search, search->root, &search->taken});
}

const formula *rough_loss_formula(const plw_schema *sender, const plw_schema *receiver) {
    loss_search *search = loss_search_new(sender, receiver);
    search->is_rough = true;
    return loss_formula(search);
}

/* The way through a witness. */
typedef struct visit {
    const struct visit *outer;
    const place *at;
    trail *taken;
    const plw_value *value;
    plw_str pointer;
    const plw_schema *receiver;
} visit;

/* The one that has the name, or else the one with the most members. */
static const plw_schema *main_schema(const visit *here, side whose, plw_str name) {
    const plw_schema *best = NULL;
    for (size_t i = 0; i < here->at->applying[whose].count; i++) {
        application own = here->at->applying[whose].items[i];
        if (!holds(own.when, here->value))
            continue;
        if (property_schema(own.schema, name))
            return own.schema;
        if (!best || own.schema->property_count > best->property_count)
            best = own.schema;
    }
    return best;
}

static void take(loss_search *search, const visit *here, loss found, loss_list *out) {
    size_t *left = ways_left(search, here->at, name_value(found.name));
    bool recurs = false;
    for (const visit *outer = here->outer; outer; outer = outer->outer)
        recurs |= outer->at == here->at;
    if (!recurs || *left == WAYS_TO_A_LOSS)
        PUSH(*out, found);
    *left = recurs ? 0 : *left - 1;
    PUSH(here->taken->names, name_value(found.name));
}

static bool take_below(loss_search *search, visit here, loss_list *out) {
    bool any = false;
    if (is_unchanged(here.at) || holds(when_listed(here.at, RECEIVER), here.value))
        return false;
    for (size_t i = 0; i < here.value->count; i++) {
        plw_str name = here.value->items[i].name;
        step_kind step = step_to(here.at, here.value, i);
        const plw_schema *receiver = main_schema(&here, RECEIVER, name);
        visit inner = {&here,
                       place_inside(here.at, here.value, i),
                       branch_of(here.taken, step),
                       &here.value->items[i],
                       pointer_inside(here.pointer, here.value, i),
                       receiver ? receiver : here.receiver};
        if (step.name &&
            holds(when_lost((stop){search, here.at, here.taken}, step.name), here.value)) {
            take(search, &here,
                 (loss){inner.pointer, name,
                        declaration_at(here.at, name)->declared[RECEIVER] != f_false(),
                        main_schema(&here, SENDER, name), inner.receiver},
                 out);
            any = true;
        }
        if (step.name && !holds(when_entered(here.at, name), here.value))
            continue;
        if (!inner.taken) {
            inner.taken = NEW(trail);
            inner.taken->step = step;
            PUSH(here.taken->branches, inner.taken);
        }
        any |= take_below(search, inner, out);
    }
    return any;
}

bool take_losses(loss_search *search, const plw_value *value, loss_list *out) {
    const plw_schema *receiver = search->root->schemas.of[RECEIVER].items[0];
    return take_below(
        search, (visit){NULL, search->root, &search->taken, value, PLW_STR(""), receiver}, out);
}
