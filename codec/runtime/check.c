/* The keywords that are checked as a value is passed. */
#include "checking.h"

#include "allocate.h"
#include "validation.h"

/* A verdict on less is cheaper to find again than to keep. */
#define BYTES_WORTH_KEEPING 256
#define CONTAINERS_WORTH_KEEPING 8

const plw_plan plw_plan_any = {
    .form = PLW_FORM_RAW, .types = PLW_TYPE_ANY, .free = PLW_TYPE_ANY, .size = sizeof(plw_raw)};

bool plw_check_by_name(plw_reader *reader, const plw_plan *plan, plw_str name, char *at,
                       plw_ruling *ruling) {
    const plw_name_rule *rules = plan->rules->names;
    bool matched = false;
    *ruling = (plw_ruling){0};
    for (const plw_name_rule *rule = rules; rule < rules + plan->rules->name_count; rule++) {
        bool applies = rule->pattern ? plw_pattern_matches(rule->pattern, name) : !matched;
        matched = rule->pattern && (matched || applies);
        if (!applies || !rule->plan)
            continue;
        ruling->applied = true;
        if (rule->plan->free == PLW_TYPE_ANY)
            continue;
        ruling->end = plw_check_again(reader, rule->plan, at);
        PLW_TRY(ruling->end);
    }
    return true;
}

/* Passes the value of the reader's last child, and notes it for a plan's steps. A container that
 * the plan leaves free may be one that a step describes, so it waits. */
static char *check_listed(plw_reader *reader, const plw_plan *plan, char *at) {
    size_t index = reader->child_count - 1;
    unsigned type = plw_types_at(at);
    if (!(type & PLW_TYPE_CONTAINER & ~plan->free)) {
        char *end = plw_list_child(reader, index, at);
        plw_token token = {end, reader->children[index].type};
        return end && ((plan->free & token.type) || plw_scalar_holds(reader, plan, at, token))
                   ? end
                   : NULL;
    }
    char *end = plw_check_container(reader, plan, at);
    plw_child *child = &reader->children[index];
    child->at = at;
    child->end = end;
    child->type = (uint8_t)type;
    child->is_checked = true;
    return end;
}

/* A member that has become the reader's last child. */
PLW_NOINLINE static char *check_rare_member(plw_reader *reader, const plw_plan *plan,
                                            const plw_entry *entry, char *at) {
    plw_str name = reader->children[reader->child_count - 1].name;
    const plw_plan *inner = entry ? entry->plan : plan->element;
    plw_ruling ruling = {0};
    if (!entry && (plan->flags & PLW_PLAN_NAME_RULES) &&
        !plw_check_by_name(reader, plan, name, at, &ruling))
        return NULL;
    if (!(plan->flags & PLW_PLAN_STEPS))
        return ruling.end && inner->free == PLW_TYPE_ANY ? ruling.end
                                                         : plw_check_value(reader, inner, at);
    at = check_listed(reader, inner, at);
    if (at && ruling.end)
        reader->children[reader->child_count - 1].is_checked = true;
    return at;
}

/* What no plan has looked into must still be well-formed. */
static char *leave(plw_reader *reader, const plw_subject *subject) {
    for (const plw_child *child = subject->children; child < subject->children + subject->count;
         child++)
        if (!child->is_checked && !plw_check_container(reader, &plw_plan_any, child->at))
            return NULL;
    plw_survey_end(reader, subject);
    return subject->token.end;
}

PLW_NOINLINE static char *take_steps(plw_reader *reader, const plw_plan *plan, char *at, char *end,
                                     size_t first_child, uint64_t name_bits) {
    plw_subject subject = plw_listed_subject(reader, at, end, first_child, name_bits);
    return plw_steps_hold(reader, plan, &subject) ? leave(reader, &subject) : NULL;
}

PLW_INLINE char *pass_members(plw_reader *reader, const plw_plan *plan, char *start) {
    plw_seen seen = {.first_child = reader->child_count};
    size_t marked = plw_marked_entries(plan);
    size_t required = 0;
    size_t count = 0;
    char *at = plw_pass_space(start + 1);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at), count++) {
        char *quote = at;
        plw_str name;
        if (!(at = plw_pass_name(reader, at, &name)))
            return NULL;
        uint64_t hash = plw_hash_of(name);
        const plw_entry *entry = plw_find_hashed(plan, name, hash);
        if (entry && !PLW_RARELY((size_t)(entry - plan->entries) >= marked)) {
            if (!plw_see_entry(reader, &seen, (size_t)(entry - plan->entries), quote))
                return NULL;
            required += entry->flags & PLW_ENTRY_REQUIRED;
            at = plw_check_child(reader, entry->plan, entry->free, at);
        } else if (!(entry || plan->element) || !plw_see_other(reader, &seen, name, hash, quote)) {
            return NULL;
        } else if (entry || (plan->flags & (PLW_PLAN_NAME_RULES | PLW_PLAN_STEPS))) {
            required += entry && (entry->flags & PLW_ENTRY_REQUIRED);
            at = check_rare_member(reader, plan, entry, at);
        } else {
            at = plw_check_child(reader, plan->element, plan->element->free, at);
        }
        if (!at)
            return NULL;
    }
    if (*at != '}' || required != plan->required ||
        (seen.shared && !plw_names_differ(reader, seen.first_child)) ||
        ((plan->flags & PLW_PLAN_COUNTED) && plw_check_members(&plan->rules->count, count)))
        return NULL;
    if (plan->flags & PLW_PLAN_STEPS)
        return take_steps(reader, plan, start, at + 1, seen.first_child, seen.bits);
    reader->child_count = seen.first_child;
    reader->depth--;
    return at + 1;
}

PLW_INLINE char *pass_items(plw_reader *reader, const plw_plan *plan, char *start, bool lists) {
    size_t first_child = reader->child_count;
    size_t count = 0;
    char *at = plw_pass_space(start + 1);
    for (bool more = *at != ']'; more; more = plw_pass_comma(&at), count++) {
        const plw_plan *item = count < plan->count ? plan->entries[count].plan : plan->element;
        if (!item || (lists && !plw_push_child(reader)) ||
            !(at = lists ? check_listed(reader, item, at)
                         : plw_check_child(reader, item, item->free, at)))
            return NULL;
    }
    if (*at != ']' ||
        ((plan->flags & PLW_PLAN_COUNTED) && plw_check_items(&plan->rules->count, count)))
        return NULL;
    if (lists)
        return take_steps(reader, plan, start, at + 1, first_child, 0);
    reader->depth--;
    return at + 1;
}

/* Each loop is compiled twice, since free-form values are common and need only half of it. */
static const plw_plan anything_inside = {.element = &plw_plan_any};

PLW_NOINLINE static char *check_members(plw_reader *reader, const plw_plan *plan, char *at) {
    return pass_members(reader, plan, at);
}

PLW_NOINLINE static char *check_any_members(plw_reader *reader, char *at) {
    return pass_members(reader, &anything_inside, at);
}

PLW_NOINLINE static char *check_items(plw_reader *reader, const plw_plan *plan, char *at) {
    return plan->flags & PLW_PLAN_STEPS ? pass_items(reader, plan, at, true)
                                        : pass_items(reader, plan, at, false);
}

PLW_NOINLINE static char *check_any_items(plw_reader *reader, char *at) {
    return pass_items(reader, &anything_inside, at, false);
}

PLW_NOINLINE static char *check_surveyed(plw_reader *reader, const plw_plan *plan, char *at) {
    plw_subject subject;
    bool holds = plw_survey(reader, &subject, at) && plw_plan_holds(reader, plan, &subject);
    return holds ? leave(reader, &subject) : NULL;
}

PLW_INLINE char *enter(plw_reader *reader, const plw_plan *plan, char *at);

PLW_NOINLINE static char *check_union(plw_reader *reader, const plw_plan *plan, char *at) {
    const plw_entry *branch = NULL;
    if (plan->flags & PLW_PLAN_STEPS)
        return check_surveyed(reader, plan, at);
    if (plan->form == PLW_FORM_RAW)
        return enter(reader, plan->element, at);
    if (plan->form == PLW_FORM_BY_TYPE)
        branch = plw_branch_of_type(plan, plw_types_at(at));
    else if (plan->rules && plan->rules->tag)
        branch = plw_branch_of_tag(reader, plan, plw_guess_tag(reader, plan->rules->tag, at));
    return branch ? enter(reader, branch->plan, at) : check_surveyed(reader, plan, at);
}

PLW_INLINE char *enter(plw_reader *reader, const plw_plan *plan, char *at) {
    bool is_object = *at == '{';
    unsigned type = is_object ? PLW_TYPE_OBJECT : PLW_TYPE_ARRAY;
    if (PLW_RARELY(!(plan->types & type) || reader->depth >= reader->max_depth))
        return NULL;
    if (plan->free & type) {
        reader->depth++;
        return is_object ? check_any_members(reader, at) : check_any_items(reader, at);
    }
    if (plan->form != (is_object ? PLW_FORM_OBJECT : PLW_FORM_ARRAY))
        return check_union(reader, plan, at);
    reader->depth++;
    return is_object ? check_members(reader, plan, at) : check_items(reader, plan, at);
}

/* With the verdicts kept, no plan passes a container twice. That bounds the work on unions inside
 * unions, which would otherwise grow with each level. */
PLW_NOINLINE static char *check_once(plw_reader *reader, const plw_plan *plan, char *at) {
    const plw_verdict *known = plw_memo_find(&reader->memo, plan, at);
    if (known)
        return (char *)known->found;
    size_t before = reader->containers++;
    char *end = enter(reader, plan, at);
    if (end && end - at < BYTES_WORTH_KEEPING &&
        reader->containers - before < CONTAINERS_WORTH_KEEPING)
        return end;
    reader->containers = before + 1;
    plw_verdict verdict = {.rule = plan, .value = at, .found = end};
    return plw_memo_put(&reader->memo, reader->arena, verdict) || plw_scan_out_of_memory(reader)
               ? end
               : NULL;
}

char *plw_check_container(plw_reader *reader, const plw_plan *plan, char *at) {
    if (PLW_RARELY(reader->credit < 0))
        return reader->code == PLW_OK ? check_once(reader, plan, at) : NULL;
    return enter(reader, plan, at);
}

char *plw_check_value(plw_reader *reader, const plw_plan *plan, char *at) {
    return plw_check_child(reader, plan, plan->free, at);
}

char *plw_check_again(plw_reader *reader, const plw_plan *plan, char *at) {
    unsigned depth = reader->depth;
    size_t child_count = reader->child_count;
    char *end = plw_check_value(reader, plan, at);
    reader->depth = depth;
    reader->child_count = child_count;
    reader->credit -= end ? end - at : 0;
    return end;
}

plw_status plw_plan_validate(const plw_plan *plan, plw_str json, plw_arena *arena) {
    plw_reader reader;
    char *end = plw_read_begin(&reader, json, arena)
                    ? plw_check_value(&reader, plan, plw_pass_space(reader.at))
                    : NULL;
    if (end && reader.code == PLW_OK &&
        (end == reader.text.end || plw_pass_layout(end) == reader.text.end))
        return PLW_OK;
    return reader.code == PLW_ERR_MEMORY ? PLW_ERR_MEMORY : PLW_ERR_VALUE;
}
