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
PLW_INLINE char *check_listed(plw_reader *reader, const plw_plan *plan, char *at) {
    size_t index = reader->child_count - 1;
    plw_token token;
    if (plw_is_container(at)) {
        token.type = plw_types_at(at);
        if (plan->free & token.type)
            return plw_list_child(reader, index, at);
        token.end = plw_check_container(reader, plan, at);
    } else {
        token = plw_check_scalar(reader, plan, plan->free, at);
    }
    plw_child *child = &reader->children[index];
    child->at = at;
    child->type = (uint8_t)token.type;
    child->is_checked = true;
    return child->end = token.end;
}

/* An undeclared member that has become the reader's last child. */
PLW_NOINLINE static char *check_ruled_member(plw_reader *reader, const plw_plan *plan, char *at) {
    plw_ruling ruling;
    if (!plw_check_by_name(reader, plan, reader->children[reader->child_count - 1].name, at,
                           &ruling))
        return NULL;
    if (!(plan->flags & PLW_PLAN_LISTS))
        return ruling.end && plan->element->free == PLW_TYPE_ANY
                   ? ruling.end
                   : plw_check_value(reader, plan->element, at);
    at = check_listed(reader, plan->element, at);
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
    if (*at == '{' && (plan->flags & PLW_PLAN_COUNTED) &&
        plw_check_members(&plan->rules->count, subject.count))
        return NULL;
    bool holds = plan->flags & PLW_PLAN_ONLY_UNIQUE
                     ? plw_items_differ(reader, &subject)
                     : !(plan->flags & PLW_PLAN_STEPS) || plw_steps_hold(reader, plan, &subject);
    return holds ? leave(reader, &subject) : NULL;
}

/* `lists` is the plan's PLW_PLAN_LISTS, as a constant. */
PLW_INLINE char *pass_members(plw_reader *reader, const plw_plan *plan, char *start, bool lists) {
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    if (!lists)
        plw_start_marking(plan, &seen);
    char *at = plw_pass_space(start + 1);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at)) {
        plw_key key = plw_see_key(reader, plan, lists, &seen, at);
        if (PLW_RARELY(!key.end))
            return NULL;
        at = plw_pass_space(key.end);
        if (key.entry)
            at = lists ? check_listed(reader, key.entry->plan, at)
                       : plw_check_child(reader, key.entry->plan, key.entry->free, at);
        else if (!plan->element)
            return NULL;
        else if (plan->flags & PLW_PLAN_NAME_RULES)
            at = check_ruled_member(reader, plan, at);
        else
            at = lists ? check_listed(reader, plan->element, at)
                       : plw_check_child(reader, plan->element, plan->element->free, at);
        if (PLW_RARELY(!at))
            return NULL;
    }
    if (*at != '}' || seen.required != plan->required || !plw_seen_names_differ(reader, &seen))
        return NULL;
    if (lists)
        return take_steps(reader, plan, start, at + 1, seen.first_child, seen.bits);
    reader->child_count = seen.first_child;
    reader->depth--;
    return at + 1;
}

PLW_INLINE char *pass_items(plw_reader *reader, const plw_plan *plan, char *start, bool lists,
                            size_t prefix_count) {
    size_t first_child = reader->child_count;
    size_t count = 0;
    const plw_plan *element = plan->element;
    char *at = plw_pass_space(start + 1);
    for (bool more = *at != ']'; more; more = plw_pass_comma(&at), count++) {
        const plw_plan *item = count < prefix_count ? plan->entries[count].plan : element;
        if (!item || (lists && !plw_keep_child(reader)) ||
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

/* One function for each case, since each then has the registers to itself. */
PLW_NOINLINE static char *check_members(plw_reader *reader, const plw_plan *plan, char *at) {
    return pass_members(reader, plan, at, false);
}

PLW_NOINLINE static char *list_members(plw_reader *reader, const plw_plan *plan, char *at) {
    return pass_members(reader, plan, at, true);
}

PLW_NOINLINE static char *check_items(plw_reader *reader, const plw_plan *plan, char *at) {
    return plan->count ? pass_items(reader, plan, at, false, plan->count)
                       : pass_items(reader, plan, at, false, 0);
}

PLW_NOINLINE static char *list_items(plw_reader *reader, const plw_plan *plan, char *at) {
    return pass_items(reader, plan, at, true, plan->count);
}

PLW_NOINLINE static char *check_surveyed(plw_reader *reader, const plw_plan *plan, char *at) {
    plw_subject subject;
    bool holds = plw_survey(reader, &subject, at) && plw_plan_holds(reader, plan, &subject);
    return holds ? leave(reader, &subject) : NULL;
}

static char *enter(plw_reader *reader, const plw_plan *plan, char *at);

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

PLW_INLINE char *enter_as(plw_reader *reader, const plw_plan *plan, char *at, bool is_object) {
    unsigned type = is_object ? PLW_TYPE_OBJECT : PLW_TYPE_ARRAY;
    if (PLW_RARELY(reader->depth >= reader->max_depth))
        return NULL;
    if (plan->flags & (is_object ? PLW_PLAN_PLAIN_OBJECT : PLW_PLAN_PLAIN_ARRAY)) {
        reader->depth++;
        return is_object ? check_members(reader, plan, at) : check_items(reader, plan, at);
    }
    if (PLW_RARELY(!(plan->types & type)))
        return NULL;
    if (plan->free & type)
        return is_object ? plw_pass_object(reader, at) : plw_pass_array(reader, at);
    if (plan->form != (is_object ? PLW_FORM_OBJECT : PLW_FORM_ARRAY))
        return check_union(reader, plan, at);
    reader->depth++;
    return is_object ? list_members(reader, plan, at) : list_items(reader, plan, at);
}

static char *enter(plw_reader *reader, const plw_plan *plan, char *at) {
    return *at == '{' ? enter_as(reader, plan, at, true) : enter_as(reader, plan, at, false);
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
    return *at == '{' ? enter_as(reader, plan, at, true) : enter_as(reader, plan, at, false);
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
    char *end = NULL;
    if (plw_read_begin(&reader, json, arena))
        end = plw_is_container(reader.at)
                  ? plw_check_container(&reader, plan, reader.at)
                  : plw_check_value(&reader, plan, plw_pass_space(reader.at));
    if (end && reader.code == PLW_OK &&
        (end == reader.text.end || plw_pass_layout(end) == reader.text.end))
        return PLW_OK;
    return reader.code == PLW_ERR_MEMORY ? PLW_ERR_MEMORY : PLW_ERR_VALUE;
}
