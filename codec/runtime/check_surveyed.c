/* Holds plans against a surveyed value. This is where the steps are taken.
 *
 * `marks` has a bit for each child that was evaluated. It is NULL if no `unevaluated` keyword
 * asks. */
#include "checking.h"

#define FEW_WORDS 2

typedef struct own_marks {
    uint64_t *words;
    uint64_t few[FEW_WORDS];
} own_marks;

static bool holds_closely(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                          uint64_t *marks);

/* The type and the names' bits settle most branches and conditions without a call. */
PLW_INLINE bool holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                      uint64_t *marks) {
    if (plan->free & subject->token.type)
        return true;
    return plw_may_fit(plan, subject) && holds_closely(reader, plan, subject, marks);
}

static size_t word_count(const plw_subject *subject) {
    return (subject->count + 63) / 64;
}

static bool start_marks(plw_reader *reader, const plw_subject *subject, own_marks *own) {
    memset(own->few, 0, sizeof own->few);
    own->words = word_count(subject) <= FEW_WORDS
                     ? own->few
                     : plw_read_box(reader, word_count(subject) * sizeof *own->words);
    return own->words != NULL;
}

PLW_INLINE void mark(uint64_t *marks, size_t index, bool is_evaluated) {
    if (marks)
        marks[index / 64] |= (uint64_t)is_evaluated << index % 64;
}

/* What a plan evaluated counts only if it holds. */
static bool probe_marking(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                          uint64_t *marks) {
    own_marks own;
    PLW_TRY(start_marks(reader, subject, &own) && holds(reader, plan, subject, own.words));
    for (size_t i = 0; i < word_count(subject); i++)
        marks[i] |= own.words[i];
    return true;
}

PLW_INLINE bool probe(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                      uint64_t *marks) {
    return marks ? probe_marking(reader, plan, subject, marks) : holds(reader, plan, subject, NULL);
}

/* Judges a scalar, and of a container only the type. */
PLW_INLINE bool may_hold(plw_reader *reader, const plw_plan *plan, const plw_child *child) {
    if (plan->free & child->type)
        return true;
    if (child->type & PLW_TYPE_CONTAINER)
        return plan->types & child->type;
    if (child->type == PLW_TYPE_STRING)
        return plw_plain_string_holds(reader, plan, child->at, child->end);
    return plw_scalar_holds(reader, plan, child->at, (plw_token){child->end, child->type});
}

PLW_INLINE bool needs_closer_look(const plw_plan *plan, const plw_child *child) {
    return child->type & PLW_TYPE_CONTAINER & ~plan->free;
}

static bool holds_inside(plw_reader *reader, const plw_plan *plan, plw_child *child) {
    bool valid = plw_check_again(reader, plan, child->at) != NULL;
    reader->credit -= valid ? 0 : child->end - child->at;
    child->is_checked |= valid;
    return valid;
}

PLW_INLINE bool child_holds(plw_reader *reader, const plw_plan *plan, plw_child *child) {
    return may_hold(reader, plan, child) &&
           (!needs_closer_look(plan, child) || holds_inside(reader, plan, child));
}

/* Containers come last, since a scalar or a missing member refutes most branches for less. */
static bool waiting_children_hold(plw_reader *reader, plw_subject *subject) {
    for (plw_child *child = subject->children; child < subject->children + subject->count; child++)
        PLW_TRY(!child->waits_for || holds_inside(reader, child->waits_for, child));
    return true;
}

/* A glance spares the values, but must know whether a rule applies or forbids. */
static bool glance_at_name(const plw_plan *plan, plw_str name, plw_ruling *ruling) {
    bool matched = false;
    for (size_t i = 0; i < plan->rules->name_count; i++) {
        const plw_name_rule *rule = &plan->rules->names[i];
        bool applies = rule->pattern ? plw_pattern_matches(rule->pattern, name) : !matched;
        matched = rule->pattern && (matched || applies);
        PLW_TRY(!applies || !rule->plan || rule->plan->types);
        ruling->applied |= applies && rule->plan;
    }
    return true;
}

static bool members_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                         uint64_t *marks) {
    size_t required = 0;
    bool any_waits = false;
    /* Most branches and conditions concern a few names, and leave all others free. */
    bool ignores_others = plan->element && plan->element->free == PLW_TYPE_ANY &&
                          !(plan->flags & (PLW_PLAN_NAME_RULES | PLW_PLAN_EVALUATES_OTHERS));
    uint64_t concerned = ignores_others ? plan->name_bits : UINT64_MAX;
    PLW_TRY(!(plan->flags & PLW_PLAN_COUNTED) ||
            !plw_check_members(&plan->rules->count, subject->count));
    if (!(concerned & subject->name_bits))
        return plan->required == 0;
    for (size_t i = 0; i < subject->count; i++) {
        plw_child *child = &subject->children[i];
        child->waits_for = NULL;
        if (!(concerned & plw_name_bit(child->hash)))
            continue;
        const plw_entry *entry = plw_find_hashed(plan, child->name, child->hash);
        const plw_plan *inner = entry ? entry->plan : plan->element;
        plw_ruling ruling = {0};
        PLW_TRY(inner && may_hold(reader, inner, child));
        if (!entry && (plan->flags & PLW_PLAN_NAME_RULES)) {
            PLW_TRY(subject->is_glance
                        ? glance_at_name(plan, child->name, &ruling)
                        : plw_check_by_name(reader, plan, child->name, child->at, &ruling));
            child->is_checked |= ruling.end != NULL;
        }
        required += entry && (entry->flags & PLW_ENTRY_REQUIRED);
        child->waits_for = needs_closer_look(inner, child) ? inner : NULL;
        any_waits |= child->waits_for != NULL;
        mark(marks, i,
             entry ? entry->flags & PLW_ENTRY_EVALUATED
                   : ruling.applied || (plan->flags & PLW_PLAN_EVALUATES_OTHERS));
    }
    return required == plan->required &&
           (!any_waits || subject->is_glance || waiting_children_hold(reader, subject));
}

static bool items_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                       uint64_t *marks) {
    PLW_TRY(!(plan->flags & PLW_PLAN_COUNTED) ||
            !plw_check_items(&plan->rules->count, subject->count));
    for (size_t i = 0; i < subject->count; i++) {
        const plw_plan *inner = i < plan->count ? plan->entries[i].plan : plan->element;
        plw_child *child = &subject->children[i];
        PLW_TRY(inner && (subject->is_glance ? may_hold(reader, inner, child)
                                             : child_holds(reader, inner, child)));
        mark(marks, i, i < plan->count || (plan->flags & PLW_PLAN_EVALUATES_OTHERS));
    }
    return true;
}

static bool tagged_branch_holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                                uint64_t *marks) {
    const plw_child *tag = plw_surveyed_tag(subject, plan->rules->tag);
    const plw_entry *value = tag ? plw_find_value(reader, plan->rules->tag->values, tag->at,
                                                  (plw_token){tag->end, tag->type})
                                 : NULL;
    return value && holds(reader, plan->entries[value->offset].plan, subject, marks);
}

static bool choice_holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                         uint64_t *marks) {
    bool is_exclusive = plan->form == PLW_FORM_ONE_OF && !subject->is_glance;
    size_t enough = is_exclusive ? 2 : marks ? SIZE_MAX : 1;
    uint32_t left = subject->count ? plw_branches_left(reader, plan, subject) : UINT32_MAX;
    size_t matches = 0;
    for (size_t i = 0; i < plan->count && matches < enough; i++)
        matches += (left >> i % 32 & 1) && probe(reader, plan->entries[i].plan, subject, marks);
    return is_exclusive ? matches == 1 : matches > 0;
}

PLW_INLINE bool form_holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                           uint64_t *marks) {
    const plw_entry *branch;
    switch (plan->form) {
    case PLW_FORM_RAW:
        return !plan->element || holds(reader, plan->element, subject, marks);
    case PLW_FORM_ARRAY:
        return items_hold(reader, plan, subject, marks);
    case PLW_FORM_OBJECT:
        return members_hold(reader, plan, subject, marks);
    case PLW_FORM_BY_TYPE:
        branch = plw_branch_of_type(plan, (unsigned)subject->token.type);
        return branch && holds(reader, branch->plan, subject, marks);
    case PLW_FORM_BY_TAG:
        return tagged_branch_holds(reader, plan, subject, marks);
    case PLW_FORM_ANY_OF:
    case PLW_FORM_ONE_OF:
        return choice_holds(reader, plan, subject, marks);
    default:
        return plw_scalar_fits(reader, plan, subject->at, subject->token);
    }
}

static bool names_hold(plw_reader *reader, const plw_plan *plan, const plw_subject *subject) {
    for (size_t i = 0; i < subject->count; i++)
        PLW_TRY(plw_check_value(reader, plan, subject->children[i].quote));
    return true;
}

static bool contains(plw_reader *reader, const plw_step *step, plw_subject *subject,
                     uint64_t *marks) {
    plw_count_rule rule = step->matches;
    size_t matches = 0;
    for (size_t i = 0; i < subject->count && (matches < rule.min || rule.has_max || marks); i++) {
        bool matched = child_holds(reader, step->plan, &subject->children[i]);
        matches += matched;
        mark(marks, i, matched);
    }
    return !plw_check_items(&rule, matches);
}

static bool unevaluated_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                             const uint64_t *marks) {
    for (size_t i = 0; i < subject->count; i++)
        PLW_TRY((marks && (marks[i / 64] >> i % 64 & 1)) ||
                child_holds(reader, plan, &subject->children[i]));
    return true;
}

static bool step_holds(plw_reader *reader, const plw_step *step, plw_subject *subject,
                       uint64_t *marks) {
    const plw_plan *next;
    if (subject->is_glance && step->test != PLW_TEST_ALSO)
        return true;
    switch (step->test) {
    case PLW_TEST_ALSO:
        return holds(reader, step->plan, subject, marks);
    case PLW_TEST_NOT:
        return !holds(reader, step->plan, subject, NULL);
    case PLW_TEST_IF:
        next = probe(reader, step->plan, subject, marks) ? step->then : step->otherwise;
        return !next || holds(reader, next, subject, marks);
    case PLW_TEST_NAMES:
        return names_hold(reader, step->plan, subject);
    case PLW_TEST_CONTAINS:
        return contains(reader, step, subject, NULL);
    case PLW_TEST_CONTAINS_EVALUATING:
        return contains(reader, step, subject, marks);
    case PLW_TEST_UNIQUE:
        return plw_items_differ(reader, subject);
    default:
        return unevaluated_hold(reader, step->plan, subject, marks);
    }
}

static bool steps_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                       uint64_t *marks) {
    const plw_rules *rules = plan->rules;
    bool has_gate = rules->tag && plan->form == PLW_FORM_OBJECT && !subject->is_glance;
    uint32_t left = has_gate ? plw_branches_left(reader, plan, subject) : UINT32_MAX;
    for (size_t i = 0; i < rules->step_count; i++) {
        const plw_step *step = &rules->steps[i];
        PLW_TRY(left >> i % 32 & 1
                    ? step_holds(reader, step, subject, marks)
                    : !step->otherwise || holds(reader, step->otherwise, subject, marks));
    }
    return true;
}

/* An `unevaluated` keyword sees only what its own plan evaluated, and leaves nothing over. */
PLW_NOINLINE static bool holds_to_the_last(plw_reader *reader, const plw_plan *plan,
                                           plw_subject *subject, uint64_t *marks, bool with_form) {
    own_marks own;
    bool is_glance = subject->is_glance;
    PLW_TRY(start_marks(reader, subject, &own));
    subject->is_glance |= !with_form;
    bool valid = form_holds(reader, plan, subject, own.words);
    subject->is_glance = is_glance;
    PLW_TRY(valid && steps_hold(reader, plan, subject, own.words));
    if (marks)
        memset(marks, 0xFF, word_count(subject) * sizeof *marks);
    return true;
}

static bool holds_closely(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                          uint64_t *marks) {
    PLW_TRY(reader->code == PLW_OK);
    if (PLW_RARELY(reader->nesting == PLW_MAX_NESTED_SCHEMAS))
        return plw_read_check(reader, subject->at, &plw_fault_too_nested);
    reader->nesting++;
    bool valid =
        plan->flags & PLW_PLAN_UNEVALUATED
            ? holds_to_the_last(reader, plan, subject, marks, true)
            : form_holds(reader, plan, subject, marks) &&
                  (!(plan->flags & PLW_PLAN_STEPS) || steps_hold(reader, plan, subject, marks));
    reader->nesting--;
    return valid;
}

bool plw_plan_holds(plw_reader *reader, const plw_plan *plan, plw_subject *subject) {
    return holds(reader, plan, subject, NULL);
}

bool plw_steps_hold(plw_reader *reader, const plw_plan *plan, plw_subject *subject) {
    PLW_TRY(plan->types & subject->token.type);
    return plan->flags & PLW_PLAN_UNEVALUATED
               ? holds_to_the_last(reader, plan, subject, NULL, false)
               : steps_hold(reader, plan, subject, NULL);
}
