/* Running a plan over a text that is left as it is. Nothing here tells why a value is invalid.
 *
 * Most keywords are checked as the value is passed. A plan with steps lists a container's children
 * on the way, and a union without a tag surveys them first. Any number of plans can then be held
 * against that list. Containers that no plan has asked for yet are passed by counting brackets. */
#ifndef PLUGWIRE_RUNTIME_CHECKING_H
#define PLUGWIRE_RUNTIME_CHECKING_H

#include "names.h"
#include "tokens.h"

#include "plugwire/internal/generated.h"

/* The place behind the value if it is well-formed and valid, or else NULL. In that case the
 * reader's depth and children are left as they were at the fault. */
char *plw_check_container(plw_reader *reader, const plw_plan *plan, char *at);
char *plw_check_value(plw_reader *reader, const plw_plan *plan, char *at);
/* The same, but the reader can go on after a fault. The text is charged as read once more. */
char *plw_check_again(plw_reader *reader, const plw_plan *plan, char *at);

/* For a token whose type is not among the plan's free ones. */
bool plw_scalar_holds(plw_reader *reader, const plw_plan *plan, char *at, plw_token token);
/* The same without the plan's steps, for a form that is no union. */
bool plw_scalar_fits(plw_reader *reader, const plw_plan *plan, char *at, plw_token token);

/* plw_check_value inline. `free` is the plan's. */
PLW_INLINE char *plw_check_child(plw_reader *reader, const plw_plan *plan, unsigned free,
                                 char *at) {
    unsigned types = *at == '"' ? PLW_TYPE_STRING : plw_types_at(at);
    if (types & PLW_TYPE_CONTAINER)
        return plw_check_container(reader, plan, at);
    plw_token token = plw_pass_scalar(reader, at, types);
    if (free & token.type)
        return token.end;
    return token.end && plw_scalar_holds(reader, plan, at, token) ? token.end : NULL;
}

/* What a plan's name rules made of an undeclared member. */
typedef struct plw_ruling {
    bool applied;
    char *end; /* NULL if no rule had to look at the value. */
} plw_ruling;

bool plw_check_by_name(plw_reader *reader, const plw_plan *plan, plw_str name, char *at,
                       plw_ruling *ruling);

/* The entry of a listed value, or NULL. */
const plw_entry *plw_find_value(plw_reader *reader, const plw_plan *plan, char *at,
                                plw_token token);

PLW_INLINE const plw_entry *plw_branch_of_type(const plw_plan *plan, unsigned types) {
    for (const plw_entry *branch = plan->entries; branch < plan->entries + plan->count; branch++)
        if (branch->types & types)
            return branch;
    return NULL;
}

/* The only branch that the tag at `place`, which may be NULL, leaves of a union; or NULL. */
const plw_entry *plw_branch_of_tag(plw_reader *reader, const plw_plan *plan, char *place);

/* A surveyed value. */
typedef struct plw_subject {
    char *at;
    plw_token token;
    plw_child *children;
    size_t count;
    uint64_t name_bits;
    size_t first_child; /* The reader's count of them before the survey. */
    /* Children that are containers are judged by their type alone, and what could turn that doubt
     * round is left out. So a plan that holds now may yet fail. */
    bool is_glance;
} plw_subject;

/* False if the value is malformed, as far as that shows. Otherwise the reader is one level deeper
 * until plw_survey_end. */
bool plw_survey(plw_reader *reader, plw_subject *subject, char *at);
void plw_survey_end(plw_reader *reader, const plw_subject *subject);
/* Notes a child's value, and passes it. A container is left unchecked. */
char *plw_list_child(plw_reader *reader, size_t index, char *at);
/* The member that is the tag, or NULL. */
const plw_child *plw_surveyed_tag(const plw_subject *subject, const plw_tag *tag);
/* The mask of a union's branches that the subject's tag leaves. */
uint32_t plw_branches_left(plw_reader *reader, const plw_plan *plan, const plw_subject *subject);

bool plw_plan_holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject);
/* Only the plan's steps, for a caller that sees to its form. */
bool plw_steps_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject);
/* A container that has been passed up to `end`, and whose children are listed. */
PLW_INLINE plw_subject plw_listed_subject(const plw_reader *reader, char *at, char *end,
                                          size_t first_child, uint64_t name_bits) {
    return (plw_subject){.at = at,
                         .token = {end, plw_types_at(at)},
                         .children = reader->children + first_child,
                         .count = reader->child_count - first_child,
                         .name_bits = name_bits,
                         .first_child = first_child};
}

bool plw_items_differ(plw_reader *reader, plw_subject *subject);

#endif
