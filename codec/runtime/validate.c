/* The validator's core: one schema, one value, and the schemas that apply to the same value. */
#include "validation.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"

#include <string.h>

/* A verdict that took fewer steps is cheaper to find again than to keep. */
#define STEPS_WORTH_KEEPING 64

static const plw_fault wrong_type = {PLW_ERR_TYPE, "type", "a value of the wrong type"};
static const plw_fault nothing_allowed = {PLW_ERR_UNEXPECTED, "false", "no value is allowed here"};
static const plw_fault forbidden = {PLW_ERR_VALUE, "not", "matches a schema that it must not"};
static const plw_fault exhausted = {PLW_ERR_MEMORY, "limit", plw_reason_memory};
const plw_fault plw_fault_too_nested = {PLW_ERR_LIMIT, "limit",
                                        "schemas are nested deeper than the limit"};

unsigned plw_type_of(const plw_value *value) {
    static const unsigned types[] = {PLW_TYPE_NULL,   PLW_TYPE_BOOLEAN, PLW_TYPE_FRACTION,
                                     PLW_TYPE_STRING, PLW_TYPE_ARRAY,   PLW_TYPE_OBJECT};
    bool integer = value->kind == PLW_NUMBER && plw_number_is_integer(value->text);
    return integer ? PLW_TYPE_INTEGER : types[value->kind];
}

bool plw_visit_violate(const plw_visit *visit, plw_violation violation) {
    plw_pass *pass = visit->pass;
    pass->violations++;
    PLW_TRY(pass->report && !pass->run->failure);
    violation.schema = visit->schema;
    if (!violation.place) {
        violation.place = visit->place;
        violation.offset = visit->place->value->offset;
    }
    return pass->report(pass->user, &violation);
}

bool plw_visit_check(const plw_visit *visit, const plw_fault *fault) {
    return !fault || plw_visit_violate(visit, (plw_violation){.fault = fault});
}

bool plw_visit_out_of_memory(const plw_visit *visit) {
    visit->pass->run->failure = &exhausted;
    return false;
}

/* Gives the visit marks of its own, all false. */
static bool start_marks(plw_visit *visit) {
    size_t count = visit->place->value->count;
    visit->evaluated = plw_arena_alloc(visit->pass->run->arena, count);
    if (!visit->evaluated)
        return plw_visit_out_of_memory(visit);
    memset(visit->evaluated, 0, count);
    return true;
}

static void add_marks(bool *evaluated, const bool *more, size_t count) {
    for (size_t i = 0; evaluated && more && i < count; i++)
        evaluated[i] |= more[i];
}

bool plw_visit_probe(const plw_visit *visit, const plw_schema *schema, const plw_value *value,
                     bool *evaluated) {
    plw_pass silent = {.run = visit->pass->run};
    plw_visit probe = {&silent, schema, &(plw_place){NULL, value}, NULL};
    PLW_TRY(!evaluated || start_marks(&probe));
    PLW_TRY(plw_visit_value(probe));
    add_marks(evaluated, probe.evaluated, value->count);
    return true;
}

bool plw_visit_also(const plw_visit *visit, const plw_schema *schema) {
    return !schema ||
           plw_visit_value((plw_visit){visit->pass, schema, visit->place, visit->evaluated});
}

/* Only references let two ways lead to one schema, so only their verdicts are kept. */
PLW_NOINLINE static bool visit_reference(const plw_visit *visit, const plw_schema *target) {
    plw_pass *pass = visit->pass;
    plw_validation *run = pass->run;
    const plw_value *value = visit->place->value;
    if (value->count == 0)
        return plw_visit_also(visit, target);

    const plw_verdict *known = plw_memo_find(&run->memo, target, value);
    if (known && !known->valid && (!pass->report || known->reported)) {
        pass->violations++;
        add_marks(visit->evaluated, known->found, value->count);
        return pass->report != NULL;
    }
    if (known && known->valid && (known->found || !visit->evaluated)) {
        add_marks(visit->evaluated, known->found, value->count);
        return true;
    }

    size_t steps = run->steps;
    size_t violations = pass->violations;
    plw_visit inner = {pass, target, visit->place, NULL};
    PLW_TRY(!visit->evaluated || start_marks(&inner));
    bool go_on = plw_visit_value(inner);
    add_marks(visit->evaluated, inner.evaluated, value->count);
    plw_verdict verdict = {target, value, inner.evaluated, pass->violations == violations,
                           pass->report != NULL};
    if (run->steps - steps >= STEPS_WORTH_KEEPING && !plw_memo_put(&run->memo, run->arena, verdict))
        return plw_visit_out_of_memory(visit);
    return go_on;
}

static bool visit_in_place(const plw_visit *visit) {
    const plw_schema *schema = visit->schema;
    const plw_value *value = visit->place->value;
    PLW_TRY(!schema->ref || visit_reference(visit, schema->ref));
    for (size_t i = 0; i < schema->all_of_count; i++)
        PLW_TRY(plw_visit_also(visit, schema->all_of[i]));
    PLW_TRY(!schema->any_of.count || plw_visit_choice(visit, &schema->any_of));
    PLW_TRY(!schema->one_of.count || plw_visit_choice(visit, &schema->one_of));
    if (schema->negated && plw_visit_probe(visit, schema->negated, value, NULL))
        PLW_TRY(plw_visit_check(visit, &forbidden));
    if (!schema->condition)
        return true;
    bool holds = plw_visit_probe(visit, schema->condition, value, visit->evaluated);
    return plw_visit_also(visit, holds ? schema->then : schema->otherwise);
}

/* A value that breaks several rules gets a report for each. */
static bool visit_string(const plw_visit *visit, plw_str text) {
    const plw_string_rule *all = &visit->schema->string;
    if (plw_size_settles(all, text.size) || !plw_check_string(all, text))
        return true;
    const plw_string_rule each[] = {
        {.length = all->length}, {.pattern = all->pattern}, {.format = all->format}};
    for (size_t i = 0; i < sizeof each / sizeof *each; i++)
        PLW_TRY(plw_visit_check(visit, plw_check_string(&each[i], text)));
    return true;
}

static bool visit_number(const plw_visit *visit, plw_str number) {
    if (!plw_check_number(&visit->schema->number, number))
        return true;
    plw_number_rule bounds = visit->schema->number;
    plw_number_rule step = {.multiple_of = bounds.multiple_of};
    bounds.multiple_of.size = 0;
    return plw_visit_check(visit, plw_check_number(&bounds, number)) &&
           plw_visit_check(visit, plw_check_number(&step, number));
}

static bool visit_by_kind(const plw_visit *visit) {
    const plw_value *value = visit->place->value;
    switch (value->kind) {
    case PLW_NUMBER:
        return visit_number(visit, value->text);
    case PLW_STRING:
        return visit_string(visit, value->text);
    case PLW_ARRAY:
        return plw_visit_array(visit);
    case PLW_OBJECT:
        return plw_visit_object(visit);
    default:
        return true;
    }
}

/* One that makes the schema's other keywords beside the point. */
static const plw_fault *basic_fault(const plw_schema *schema, const plw_value *value) {
    if (schema->refused_types && (schema->refused_types & plw_type_of(value)))
        return schema->refused_types == PLW_TYPE_ANY ? &nothing_allowed : &wrong_type;
    if (schema->constant && !plw_value_equal(value, schema->constant))
        return &plw_fault_const;
    return schema->allowed && !plw_is_listed(value, schema->allowed) ? &plw_fault_enum : NULL;
}

bool plw_visit_value(plw_visit visit) {
    plw_validation *run = visit.pass->run;
    const plw_value *value = visit.place->value;
    run->steps += 1 + value->count;
    if (run->nesting == PLW_MAX_NESTED_SCHEMAS)
        run->failure = &plw_fault_too_nested;
    PLW_TRY(!run->failure);
    const plw_fault *fault = basic_fault(visit.schema, value);
    if (fault)
        return plw_visit_check(&visit, fault);

    bool *outer = visit.evaluated;
    const plw_schema *rest = value->count == 0          ? NULL
                             : value->kind == PLW_ARRAY ? visit.schema->unevaluated_items
                                                        : visit.schema->unevaluated_properties;
    PLW_TRY(!rest || start_marks(&visit));
    run->nesting++;
    bool go_on = visit_by_kind(&visit) && visit_in_place(&visit) &&
                 (!rest || plw_visit_unevaluated(&visit, rest));
    run->nesting--;
    if (rest && outer)
        memset(outer, true, value->count);
    return go_on;
}

bool plw_validate_in(plw_arena *arena, const plw_schema *schema, const plw_value *value,
                     plw_report *report, void *user) {
    plw_arena before = *arena;
    plw_validation run = {.arena = arena};
    plw_pass pass = {&run, report, user, 0};
    plw_place root = {NULL, value};
    plw_visit_value((plw_visit){&pass, schema, &root, NULL});
    plw_arena_rewind(arena, &before);
    if (run.failure && report)
        report(user, &(plw_violation){.fault = run.failure,
                                      .schema = schema,
                                      .place = &root,
                                      .offset = value->offset});
    return !run.failure && pass.violations == 0;
}

bool plw_validate_part(plw_arena *arena, plw_memo *memo, const plw_schema *schema,
                       const plw_value *value) {
    plw_validation run = {.arena = arena, .memo = *memo};
    bool valid =
        plw_visit_probe(&(plw_visit){.pass = &(plw_pass){.run = &run}}, schema, value, NULL);
    /* Verdicts that were reached after a failure are not true ones. */
    *memo = run.failure ? (plw_memo){0} : run.memo;
    return valid && !run.failure;
}

bool plw_validate(const plw_schema *schema, const plw_value *value, plw_report *report,
                  void *user) {
    plw_arena heap;
    plw_arena_init(&heap);
    return plw_validate_in(&heap, schema, value, report, user);
}
