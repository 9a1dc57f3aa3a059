#include "diff/meaning/strays.h"

#include "diff/meaning/places.h"

/* `true` only spells out the default. */
static bool is_written_schema(const plw_schema *schema) {
    return schema && node_of(schema)->value->kind == PLW_OBJECT;
}

static bool invites_other_members(const plw_schema *schema) {
    return schema->pattern_property_count || is_written_schema(schema->additional) ||
           is_written_schema(schema->unevaluated_properties);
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

static const formula *strays_inside(void *user, step_kind step, const place *inner);

static const formula *strays_at(void *context) {
    const place *at = context;
    stepping how = {strays_inside, NULL, false};
    formula_list here = {0};
    formula_list found = {0};
    PUSH(here, f_members(f_not(f_among(at->names)), f_true()));
    for (size_t i = 0; i < at->names.count; i++) {
        const plw_value *name = at->names.items[i];
        PUSH(here, f_unless(f_has(name->text), declaration_at(at, name->text)->mentioned[SENDER]));
        PUSH(found, some_step(at, (step_kind){PLW_OBJECT, name, 0}, how));
    }
    PUSH(found, some_unnamed_step(at, how));
    PUSH(found, f_unless(f_any(here), free_form(at)));
    return f_unless(f_any(found), when_listed(at, SENDER));
}

static const formula *strays_inside(void *user, step_kind step, const place *inner) {
    static plw_map *known;
    (void)user;
    (void)step;
    if (!inner)
        return f_false();
    pool_cache(&known);
    const formula *found = plw_map_get(known, PLW_KEY_OF(inner));
    if (!found) {
        found = f_later(strays_at, (void *)inner);
        pool_map_put(known, PLW_KEY_OF(inner), found);
    }
    return found;
}

const formula *stray_formula(const plw_schema *sender) {
    return strays_inside(NULL, (step_kind){0}, place_at_root(sender, NULL));
}
