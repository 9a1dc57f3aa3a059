#include "diff/meaning/strays.h"

#include "diff/meaning/places.h"

#include <string.h>

struct stray_rule {
    const formula *names; /* Those that the receiver declares anywhere. */
};

/* `true` only spells out the default. */
static bool is_written_schema(const plw_schema *schema) {
    return schema && node_of(schema)->value->kind == PLW_OBJECT;
}

static bool invites_other_members(const plw_schema *schema) {
    return is_written_schema(schema->additional) ||
           is_written_schema(schema->unevaluated_properties);
}

/* Such as that of sections whose content is left to others. */
static bool is_a_placeholder(const plw_schema *schema) {
    return asserts_nothing(schema, possible_types(schema) == PLW_TYPE_OBJECT ? EXCEPT_TYPE : 0);
}

/* The names of members that the schema describes without listing them. */
static const formula *described_names(const plw_schema *schema) {
    const plw_schema *rests[] = {schema->additional, schema->unevaluated_properties};
    formula_list names = {0};
    for (size_t i = 0; i < COUNT_OF(rests); i++)
        if (rests[i] && possible_types(rests[i]) && !is_a_placeholder(dereference(rests[i])))
            return f_true();
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        PUSH(names, f_pattern(schema->pattern_properties[i].pattern));
    if (schema->property_names && listed_values(schema->property_names))
        PUSH(names, meaning_of(schema->property_names));
    return f_any(names);
}

static const formula *declares_none(const plw_schema *schema);

static const formula *some_branch_declares_none(const plw_choice *choice) {
    formula_list ways = {0};
    for (size_t i = 0; i < choice->count; i++)
        PUSH(ways, f_and(meaning_of(choice->branches[i]), declares_none(choice->branches[i])));
    return choice->count ? f_any(ways) : f_true();
}

/* That the value satisfies the schema by a way on which no member is declared. */
static const formula *declares_none(const plw_schema *schema) {
    static plw_map *known;
    if (!schema || schema->property_count || schema->required_count)
        return schema ? f_false() : f_true();
    pool_cache(&known);
    const formula *found = plw_map_get(known, PLW_KEY_OF(schema));
    if (found)
        return found;
    formula_list parts = {0};
    PUSH(parts, declares_none(schema->ref));
    for (size_t i = 0; i < schema->all_of_count; i++)
        PUSH(parts, declares_none(schema->all_of[i]));
    PUSH(parts, some_branch_declares_none(&schema->any_of));
    PUSH(parts, some_branch_declares_none(&schema->one_of));
    if (schema->condition) {
        PUSH(parts, f_implies(meaning_of(schema->condition), declares_none(schema->then)));
        PUSH(parts, f_or(meaning_of(schema->condition), declares_none(schema->otherwise)));
    }
    found = f_all(parts);
    pool_map_put(known, PLW_KEY_OF(schema), found);
    return found;
}

/* When the object may have whatever members its schemas allow. */
static const formula *free_form(const place *at) {
    formula_list bare = {0};
    formula_list ways = {0};
    for (size_t i = 0; i < at->schemas.of[SENDER].count; i++)
        PUSH(bare, declares_none(at->schemas.of[SENDER].items[i]));
    PUSH(ways, f_all(bare));
    for (size_t i = 0; i < at->applying[SENDER].count; i++) {
        application own = at->applying[SENDER].items[i];
        if (invites_other_members(own.schema) || own.schema->member_count.min > at->names.count)
            PUSH(ways, own.when);
    }
    return f_any(ways);
}

/* That the object has a member whose name is among `suspects` and that no schema here describes. */
static const formula *undescribed(const place *at, const formula *suspects) {
    formula_list unless = {0};
    formula_list elsewhere = {0};
    for (size_t i = 0; i < at->applying[SENDER].count; i++) {
        application own = at->applying[SENDER].items[i];
        const formula *names = described_names(own.schema);
        if (names == f_true())
            PUSH(unless, own.when);
        else
            suspects = f_unless(suspects, names);
    }
    for (size_t i = 0; i < at->names.count; i++) {
        const plw_value *name = at->names.items[i];
        if (holds(suspects, name))
            PUSH(elsewhere,
                 f_unless(f_has(name->text), declaration_at(at, name->text)->mentioned[SENDER]));
    }
    /* Beside a branch that declares nothing, what another one declares has its meaning already. */
    return f_unless(f_or(f_members(f_unless(suspects, f_among(at->names)), f_true()),
                         f_unless(f_any(elsewhere), free_form(at))),
                    f_any(unless));
}

static const formula *strays_here(const stray_rule *rule, const place *at) {
    return rule ? undescribed(at, rule->names) : f_unless(undescribed(at, f_true()), free_form(at));
}

typedef struct stop {
    const stray_rule *rule;
    const place *at;
} stop;

static const formula *strays_inside(void *user, step_kind step, const place *inner);

static const formula *strays_at(void *context) {
    const stop *here = context;
    const place *at = here->at;
    stepping how = {strays_inside, (void *)here->rule, .pools_patterns = true};
    formula_list found = {0};
    for (size_t i = 0; i < at->names.count; i++)
        PUSH(found, some_step(at, (step_kind){PLW_OBJECT, at->names.items[i], 0}, how));
    PUSH(found, some_unnamed_step(at, how));
    PUSH(found, strays_here(here->rule, at));
    return f_unless(f_any(found), when_listed(at, SENDER));
}

static const formula *strays_inside(void *user, step_kind step, const place *inner) {
    static plw_map *known;
    stop here = {user, inner};
    (void)step;
    pool_cache(&known);
    const formula *found = plw_map_get(known, PLW_KEY_OF(here));
    if (!found) {
        found = f_later(strays_at, memcpy(NEW(stop), &here, sizeof here));
        pool_map_put(known, PLW_KEY_OF(here), found);
    }
    return found;
}

const formula *stray_formula(const stray_rule *rule, const plw_schema *sender) {
    return strays_inside((void *)rule, (step_kind){0}, place_at_root(sender, NULL));
}

static bool has_stray_at(const stray_rule *rule, const place *at, const plw_value *value) {
    if (at->schemas.of[SENDER].count == 0 || holds(when_listed(at, SENDER), value))
        return false;
    for (size_t i = 0; i < value->count; i++)
        if (value->items[i].count &&
            has_stray_at(rule, place_inside(at, value, i), &value->items[i]))
            return true;
    return holds(strays_here(rule, at), value);
}

bool has_stray(const stray_rule *rule, const plw_schema *sender, const plw_value *value) {
    return has_stray_at(rule, place_at_root(sender, NULL), value);
}

const stray_rule *strays_of_files(const graph *receiver) {
    static plw_map *known;
    pool_cache(&known);
    stray_rule *rule = plw_map_get(known, PLW_KEY_OF(receiver));
    if (rule)
        return rule;
    plw_map *seen = pool_map();
    value_list names = {0};
    for (size_t i = 0; i < receiver->nodes.count; i++) {
        const plw_schema *schema = &receiver->nodes.items[i]->schema;
        for (size_t k = 0; k < schema->property_count; k++)
            if (possible_types(schema->properties[k].schema) &&
                pool_map_add(seen, schema->properties[k].name))
                PUSH(names, name_value(schema->properties[k].name));
    }
    rule = NEW(stray_rule);
    rule->names = f_among(names);
    pool_map_put(known, PLW_KEY_OF(receiver), rule);
    return rule;
}
