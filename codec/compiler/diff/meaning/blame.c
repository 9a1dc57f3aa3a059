#include "diff/meaning/blame.h"

#include "diff/meaning/places.h"
#include "load/explain.h"

#include <string.h>

#define LONGEST_QUOTED 40

/* A value inside the witness, with what each side has for it. */
typedef struct spot {
    view *seen;
    const plw_value *value;
    plw_str pointer;
    const place *at;
    const plw_schema *sender; /* The nearest, if there is none for the value itself. */
    bool is_closest;          /* A branch was chosen that only comes close. */
    bool is_free;             /* The sender's schemas for it, if any, ask nothing. */
} spot;

static blame blame_at(spot here);

static bool is_keyword(const check *failed, const char *words) {
    return is_among(plw_str_from(failed->keyword), words);
}

/* The sender's schema that applies here and has the keyword, if any has. */
static const plw_schema *sender_with(spot here, const char *word) {
    application_list applying = applications_of(NULL, here.sender);
    for (size_t i = applying.count; i-- > 0;)
        if (member(node_of(applying.items[i].schema)->value, word) &&
            holds(applying.items[i].when, here.value))
            return applying.items[i].schema;
    return dereference(here.sender);
}

static spot spot_inside(spot here, size_t index) {
    spot inner = {here.seen,
                  &here.value->items[index],
                  pointer_inside(here.pointer, here.value, index),
                  place_inside(here.at, here.value, index),
                  here.sender,
                  here.is_closest,
                  true};
    schema_list inside = senders_inside(here.at, here.value, index);
    for (size_t i = 0; i < inside.count; i++) {
        bool is_free = meaning_of(inside.items[i]) == f_true();
        inner.sender = inner.is_free || !is_free ? inside.items[i] : inner.sender;
        inner.is_free &= is_free;
    }
    return inner;
}

static blame blame_below(spot here, const plw_schema *subschema) {
    here.seen = view_add_below(here.seen, subschema);
    return holds(meaning_in(here.seen, subschema), here.value) ? (blame){0} : blame_at(here);
}

static blame verdict(spot here, const char *word, const char *reason) {
    return (blame){word,
                   .pointer = here.pointer,
                   .reason =
                       here.is_closest ? format("%s (in the closest alternative)", reason) : reason,
                   .is_inside = here.is_free,
                   .receiver = here.seen->schema,
                   .sender = sender_with(here, word)};
}

/* Such as `"gone"`, or "the value" for a long one. */
static const char *brief(const plw_value *value) {
    const char *text = compact(value);
    return strlen(text) <= LONGEST_QUOTED ? text : "the value";
}

typedef struct wording {
    const spot *here;
    const check *failed;
    const char *reason;
} wording;

static bool take_words(void *user, const plw_violation *violation) {
    wording *words = user;
    const check *failed = words->failed;
    bool of_a_part = is_keyword(failed, "uniqueItems propertyNames");
    if (violation->schema != words->here->seen->schema ||
        strcmp(violation->fault->keyword, failed->keyword) != 0 ||
        (violation->place->parent && !of_a_part) ||
        (violation->missing.data && !plw_str_equal(violation->missing, failed->name)))
        return true;
    words->reason = violation_reason(violation);
    if (is_keyword(failed, "uniqueItems"))
        words->reason = "two items are equal";
    else if (!of_a_part && !is_keyword(failed, "type required dependentRequired"))
        words->reason = format("%s: %s", brief(words->here->value), words->reason);
    return false;
}

static blame blame_own_keyword(spot here, const check *failed) {
    wording words = {&here, failed, format("%s breaks \"%s\"", brief(here.value), failed->keyword)};
    bool is_false = here.seen->schema->refused_types == PLW_TYPE_ANY;
    validate_value(here.seen->schema, here.value, take_words, &words);
    blame found = verdict(here, failed->keyword, is_false ? "no value is allowed" : words.reason);
    if (is_keyword(failed, "required dependentRequired")) {
        buffer pointer = {0};
        buffer_add(&pointer, here.pointer);
        buffer_pointer_step(&pointer, failed->name);
        found.pointer = buffer_str(&pointer);
        found.missing = failed->name;
    }
    /* What else is wrong with a value of the wrong sort is beside the point. */
    if (is_keyword(failed, "type const enum"))
        PUSH(here.seen->exemptions, f_not(failed->holds));
    else
        PUSH(here.seen->waivers, ((waiver){failed->keyword, failed->name, false}));
    return found;
}

static bool is_target(spot here, const check *failed, size_t index) {
    if (failed->target == TO_UNEVALUATED)
        return !is_evaluated(here.seen, here.seen->schema, here.value, index);
    return failed->target == TO_ITEMS
               ? index >= failed->first && index <= failed->last
               : holds(failed->names, name_value(here.value->items[index].name));
}

/* Where the sender allows anything, each of the receiver's keywords would be a finding. */
static blame blame_new_member(spot here, spot inner, const check *failed) {
    blame found = blame_below(inner, failed->subschema);
    if (!found.keyword)
        return found;
    PUSH(here.seen->waivers, ((waiver){failed->keyword, failed->name, false}));
    found.reason = format("%s, since the sender allows any value here", found.reason);
    return found;
}

static blame blame_inside(spot here, const check *failed) {
    const formula *allowed = submeaning(here.seen, failed->subschema);
    size_t index = 0;
    while (index < here.value->count &&
           (!is_target(here, failed, index) || holds(allowed, &here.value->items[index])))
        index++;
    if (index == here.value->count)
        return blame_own_keyword(here, failed);
    spot inner = spot_inside(here, index);
    if (meaning_of(failed->subschema) != f_false())
        return is_keyword(failed, "properties") && inner.is_free
                   ? blame_new_member(here, inner, failed)
                   : blame_below(inner, failed->subschema);

    /* Declared members are reported one by one, and the endless others as one. */
    plw_str name = inner.value->name;
    bool is_member = here.value->kind == PLW_OBJECT;
    bool by_name = is_member && !is_keyword(failed, "properties") &&
                   declaration_at(here.at, name) &&
                   !holds(waived_names(here.seen, failed->keyword), name_value(name));
    PUSH(here.seen->waivers, ((waiver){failed->keyword, by_name ? name : failed->name, by_name}));
    blame found = verdict(inner, failed->keyword,
                          is_member ? format("the member %s is not allowed", quoted(name))
                                    : format("an item at index %zu is not allowed", index));
    found.forbidden = true;
    found.sender = inner.sender;
    return found;
}

static blame blame_new_tag(spot here, const check *failed, const plw_value *tag) {
    spot inner = spot_inside(here, (size_t)(tag - here.value->items));
    value_list known = {0};
    for (size_t i = 0; i < failed->choice->count; i++)
        for (size_t k = 0; k < failed->choice->tag_values[i].count; k++)
            PUSH(known, &failed->choice->tag_values[i].items[k]);
    bool is_listed = !inner.is_free && listed_values(inner.sender);
    PUSH(here.seen->exemptions,
         f_member(tag->name, is_listed ? f_equals(tag) : f_not(f_among(known))));
    blame found =
        verdict(inner, failed->keyword, format("no alternative has the tag %s", brief(tag)));
    found.is_of_a_tag = true;
    return found;
}

static blame blame_choice(spot here, const check *failed) {
    const plw_choice *choice = failed->choice;
    const plw_value *tag = choice->tag_values ? plw_value_member(here.value, choice->tag) : NULL;
    unsigned type = plw_type_of(here.value);
    unsigned types = 0;
    schema_list fitting = {0};
    for (size_t i = 0; i < choice->count; i++) {
        const plw_schema *branch = choice->branches[i];
        types |= possible_types(branch);
        if ((possible_types(branch) & type) && (!tag || may_have_tag(choice, i, tag)))
            PUSH(fitting, branch);
    }
    size_t candidates = fitting.count;
    const plw_schema *closest =
        closest_branch(&(plw_choice){.branches = fitting.items, .count = candidates}, here.value);
    closest = closest || !candidates ? closest : fitting.items[0];
    here.is_closest |= candidates > 1 && here.value->kind >= PLW_ARRAY;
    if (candidates == 1 || (closest && here.value->kind >= PLW_ARRAY))
        return blame_below(here, closest);
    if (tag && (types & type))
        return blame_new_tag(here, failed, tag);
    PUSH(here.seen->exemptions,
         closest ? f_unless(f_kind(here.value->kind), failed->holds) : f_not(type_formula(types)));
    if (closest)
        return verdict(here, failed->keyword,
                       format("%s matches none of the alternatives", brief(here.value)));
    return verdict(
        here, "type",
        format("expected %s, found %s", types ? type_names(types) : "no value", type_names(type)));
}

static blame blame_at(spot here) {
    check_list checks = checks_of(here.seen, here.seen->schema);
    for (size_t i = 0; i < checks.count; i++) {
        const check *failed = &checks.items[i];
        if (holds(failed->holds, here.value))
            continue;
        if (failed->choice)
            return blame_choice(here, failed);
        if (!failed->subschema)
            return blame_own_keyword(here, failed);
        return failed->target == TO_THE_VALUE ? blame_below(here, failed->subschema)
                                              : blame_inside(here, failed);
    }
    return (blame){0};
}

blame blame_and_waive(view *receiver, const plw_schema *sender, const plw_value *witness) {
    blame found = blame_at(
        (spot){receiver, witness, PLW_STR(""), place_at_root(sender, NULL), sender, false, false});
    receiver->family->revision++;
    return found;
}
