/* A plan's keywords for strings and numbers, its listed values, and its tag. */
#include "checking.h"

#include "allocate.h"

#include "plugwire/internal/number.h"

/* The sign and the digits of an integer that surely fits an int64_t. */
#define SHORT_INTEGER 18
#define FEW_NUMBERS 64

static plw_str text_of(const char *at, plw_token token) {
    return (plw_str){at, (size_t)(token.end - at)};
}

static plw_str body_of(const char *at, plw_token token) {
    return (plw_str){at + 1, (size_t)(token.end - at) - 2};
}

static bool number_fits(const plw_bounds *bounds, char *at, plw_token token) {
    bool negative = *at == '-';
    uint64_t size = 0;
    if (token.end - at <= SHORT_INTEGER && plw_take_digits(at + negative, &size) == token.end &&
        plw_is_within(bounds, negative ? -(int64_t)size : (int64_t)size))
        return true;
    return !plw_check_number(&bounds->rule, text_of(at, token));
}

/* Its characters go to the end of the arena, and are given back by `forget`. */
static bool spell_out(plw_reader *reader, plw_str body, plw_str *text) {
    char *memory = plw_arena_alloc(reader->arena, body.size + 1);
    if (!memory)
        return plw_scan_out_of_memory(reader);
    *text = plw_unescape(memory, body);

    return true;
}

static void forget(plw_reader *reader, plw_str body, plw_str text) {
    plw_arena_shorten(reader->arena, text.data + body.size + 1, (char *)text.data);
}

PLW_NOINLINE static bool escaped_string_fits(plw_reader *reader, const plw_string_rule *rule,
                                             plw_str body) {
    plw_str text = {0};
    PLW_TRY(spell_out(reader, body, &text));
    bool fits = !plw_check_string(rule, text);
    forget(reader, body, text);
    return fits;
}

PLW_NOINLINE static const plw_entry *find_escaped(plw_reader *reader, const plw_plan *plan,
                                                  plw_str body) {
    plw_str text = {0};
    if (!spell_out(reader, body, &text))
        return NULL;
    const plw_entry *found = plw_find_entry(plan, text);
    forget(reader, body, text);
    return found;
}

static const plw_entry *find_number(const plw_plan *plan, plw_str text) {
    for (size_t low = plan->named, high = plan->count; low < high;) {
        const plw_entry *middle = &plan->entries[(low + high) / 2];
        int order = plw_types_at(middle->name) == PLW_TYPE_NUMBER
                        ? plw_number_compare(text, (plw_str){middle->name, middle->size})
                        : -1;
        if (order == 0)
            return middle;
        if (order < 0)
            high = (low + high) / 2;
        else
            low = (low + high) / 2 + 1;
    }
    return NULL;
}

/* Most values are spelt as the schema spells them, so in a short list that is tried first. */
PLW_NOINLINE static const plw_entry *find_other(plw_reader *reader, const plw_plan *plan,
                                                plw_str text) {
    unsigned types = plw_types_at(text.data);
    if (plan->count == 0)
        return NULL;
    const plw_entry *first = plan->entries + plan->named;
    const plw_entry *end = plan->entries + plan->count;
    bool is_long = types == PLW_TYPE_NUMBER && end - first > FEW_NUMBERS;
    for (const plw_entry *listed = first; !is_long && listed < end; listed++)
        if (plw_same_name((plw_str){listed->name, listed->size}, text))
            return listed;
    if (types == PLW_TYPE_NUMBER)
        return find_number(plan, text);
    for (const plw_entry *listed = first; (types & PLW_TYPE_CONTAINER) && listed < end; listed++)
        if (plw_types_at(listed->name) == types &&
            plw_same_container(reader, text, (plw_str){listed->name, listed->size}))
            return listed;
    return NULL;
}

const plw_entry *plw_find_value(plw_reader *reader, const plw_plan *plan, char *at,
                                plw_token token) {
    if (token.type == PLW_TYPE_STRING)
        return plw_find_name(plan, body_of(at, token));
    return token.type & PLW_ESCAPED ? find_escaped(reader, plan, body_of(at, token))
                                    : find_other(reader, plan, text_of(at, token));
}

bool plw_scalar_fits(plw_reader *reader, const plw_plan *plan, char *at, plw_token token) {
    if (plan->form == PLW_FORM_ENUM || plan->form == PLW_FORM_CONST)
        return plw_find_value(reader, plan, at, token) != NULL;
    if (!plan->rules)
        return true;
    const plw_string_rule *rule = plan->rules->string;
    if (!rule)
        return !plan->rules->bounds || number_fits(plan->rules->bounds, at, token);
    plw_str body = body_of(at, token);
    if (PLW_RARELY(token.type & PLW_ESCAPED))
        return escaped_string_fits(reader, rule, body);
    return plw_size_settles(rule, body.size) || !plw_check_string(rule, body);
}

PLW_NOINLINE static bool holds_as_subject(plw_reader *reader, const plw_plan *plan, char *at,
                                          plw_token token) {
    return plw_plan_holds(reader, plan, &(plw_subject){.at = at, .token = token});
}

PLW_INLINE bool has_only_form(const plw_plan *plan) {
    return plan->form != PLW_FORM_RAW && plan->form < PLW_FORM_BY_TYPE &&
           !(plan->flags & PLW_PLAN_STEPS);
}

/* Most unions of scalars are flat, and so need no subject. */
PLW_NOINLINE static bool any_branch_holds(plw_reader *reader, const plw_plan *plan, char *at,
                                          plw_token token) {
    for (const plw_entry *branch = plan->entries; branch < plan->entries + plan->count; branch++) {
        const plw_plan *own = branch->plan;
        if ((own->free & token.type) ||
            ((own->types & token.type) &&
             (has_only_form(own) ? plw_scalar_fits(reader, own, at, token)
                                 : holds_as_subject(reader, own, at, token))))
            return true;
    }
    return false;
}

bool plw_scalar_holds(plw_reader *reader, const plw_plan *plan, char *at, plw_token token) {
    PLW_TRY(plan->types & token.type);
    if (plan->form == PLW_FORM_BY_TYPE && !(plan->flags & PLW_PLAN_STEPS)) {
        const plw_entry *branch = plw_branch_of_type(plan, (unsigned)token.type);
        PLW_TRY(branch && (branch->plan->types & token.type));
        plan = branch->plan;
        if (plan->free & token.type)
            return true;
    }
    if (has_only_form(plan))
        return plw_scalar_fits(reader, plan, at, token);
    return plan->form == PLW_FORM_ANY_OF && !(plan->flags & PLW_PLAN_STEPS)
               ? any_branch_holds(reader, plan, at, token)
               : holds_as_subject(reader, plan, at, token);
}

bool plw_plain_string_holds(plw_reader *reader, const plw_plan *plan, char *at, char *end) {
    plw_token token = {end, PLW_TYPE_STRING};
    plw_str body = body_of(at, token);
    PLW_TRY(plan->types & PLW_TYPE_STRING);
    if (plan->form == PLW_FORM_ENUM || plan->form == PLW_FORM_CONST)
        return plw_find_name(plan, body) != NULL;
    if (plan->form != PLW_FORM_STRING || (plan->flags & PLW_PLAN_STEPS) || !plan->rules)
        return plw_scalar_holds(reader, plan, at, token);
    return plw_size_settles(plan->rules->string, body.size) ||
           !plw_check_string(plan->rules->string, body);
}

char *plw_guess_tag(plw_reader *reader, const plw_tag *tag, char *at) {
    plw_str lead = tag->lead;
    if (lead.size == 0 || *at != lead.data[0])
        return NULL;
    if (plw_stands_at(reader, at, lead))
        return plw_pass_space(at + lead.size);
    if (reader->credit < 0)
        return NULL;
    plw_str quoted = {lead.data + 1, lead.size - 2};
    char *place =
        (char *)reader->kernels->find_member(at, reader->text.end, quoted, reader->depth == 0);
    reader->credit -= place ? place - at : 0;
    if (place && (!reader->guessed || place > reader->guessed))
        reader->guessed = place;
    return place;
}

const plw_entry *plw_branch_of_tag(plw_reader *reader, const plw_plan *plan, char *place) {
    const plw_tag *tag = plan->rules->tag;
    if (!place)
        return NULL;
    /* The place may be none, so nothing that could record an error looks at it. */
    plw_token token = {0};
    if (*place == '"') {
        bool escaped = false;
        const char *quote = plw_skip_mapped(reader, place + 1);
        quote = *quote == '"' ? quote : reader->kernels->skip(quote, &escaped);
        token = (plw_token){quote && !escaped ? (char *)quote + 1 : NULL, PLW_TYPE_STRING};
    } else {
        token = plw_pass_scalar(reader, place, plw_types_at(place));
    }
    if (!token.end)
        return NULL;
    const plw_entry *value = plw_find_value(reader, tag->values, place, token);
    if (plan->form == PLW_FORM_BY_TAG || plan->form == PLW_FORM_MESSAGES)
        return value && value->offset < plan->count ? &plan->entries[value->offset] : NULL;
    if (value)
        return value->presence ? &plan->entries[value->presence - 1] : NULL;
    uint32_t left = tag->unlisted;
    bool is_one = left && !(left & (left - 1)) && plan->count <= 32;
    return is_one ? &plan->entries[63 - plw_leading_zeros(left)] : NULL;
}
