/* Running a plan over a text that is left as it is. Nothing here tells why a value is invalid.
 *
 * Most keywords are checked as the value is passed. A plan with steps lists a container's children
 * on the way, and a union without a tag surveys them first. Any number of plans can then be held
 * against that list. Containers that no plan has asked for yet are passed by counting brackets. */
#ifndef PLUGWIRE_RUNTIME_CHECKING_H
#define PLUGWIRE_RUNTIME_CHECKING_H

#include "keys.h"

#include "plugwire/internal/generated.h"

/* The place behind the value if it is well-formed and valid, or else NULL. In that case the
 * reader's depth and children are left as they were at the fault. */
char *plw_check_container(plw_reader *reader, const plw_plan *plan, char *at);
char *plw_check_value(plw_reader *reader, const plw_plan *plan, char *at);
/* For any object or array, where the depth allows one more. */
char *plw_pass_object(plw_reader *reader, char *at);
char *plw_pass_array(plw_reader *reader, char *at);
/* As plw_check_value, but the reader can go on after a fault. The text is charged as read once
 * more. */
char *plw_check_again(plw_reader *reader, const plw_plan *plan, char *at);

/* For a token whose type is not among the plan's free ones. */
bool plw_scalar_holds(plw_reader *reader, const plw_plan *plan, char *at, plw_token token);
/* The same without the plan's steps, for a form that is not a union. */
bool plw_scalar_fits(plw_reader *reader, const plw_plan *plan, char *at, plw_token token);

/* The same for a string without an escape, which is by far the commonest. */
bool plw_plain_string_holds(plw_reader *reader, const plw_plan *plan, char *at, char *end);

/* Any value but a container. The token has no end if it is invalid. `free` is the plan's. */
PLW_INLINE plw_token plw_check_scalar(plw_reader *reader, const plw_plan *plan, unsigned free,
                                      char *at) {
    plw_token token;
    if (*at == '"') {
        char *stop = plw_skip_mapped(reader, at + 1);
        if (!PLW_RARELY(*stop != '"')) {
            bool holds =
                (free & PLW_TYPE_STRING) || plw_plain_string_holds(reader, plan, at, stop + 1);
            return (plw_token){holds ? stop + 1 : NULL, PLW_TYPE_STRING};
        }
        token = plw_pass_long_string(reader, at, stop);
    } else {
        token = plw_pass_scalar(reader, at, plw_types_at(at) & ~(unsigned)PLW_TYPE_STRING);
    }
    if (!(free & token.type) && token.end && !plw_scalar_holds(reader, plan, at, token))
        token.end = NULL;
    return token;
}

/* plw_check_value inline. */
PLW_INLINE char *plw_check_child(plw_reader *reader, const plw_plan *plan, unsigned free,
                                 char *at) {
    return *at != '"' && plw_is_container(at) ? plw_check_container(reader, plan, at)
                                              : plw_check_scalar(reader, plan, free, at).end;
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
    size_t number = plan->by_type >> 4 * plw_trailing_zeros(types | PLW_ESCAPED) & 0xF;
    return number ? &plan->entries[number - 1] : NULL;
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

/* False if the type and the names' bits alone refute the plan. */
PLW_INLINE bool plw_may_fit(const plw_plan *plan, const plw_subject *subject) {
    PLW_TRY(plan->types & subject->token.type);
    return subject->token.type != PLW_TYPE_OBJECT ||
           (!(plan->required_bits & ~subject->name_bits) &&
            (!plan->needed_bits || (plan->needed_bits & subject->name_bits)));
}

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
