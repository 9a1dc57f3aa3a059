#include "plugwire/types.h"

#include "names.h"
#include "storing.h"
#include "validation.h"

#include "plugwire/internal/memory.h"

#define SCALAR(type, ...) (&(const plw_plan){.size = sizeof(type), __VA_ARGS__})

static const plw_bounds natural = {.rule.minimum = PLW_STR_INIT("0"), .most = INT64_MAX};
static const plw_rules never_negative = {.bounds = &natural};

const plw_plan *const plw_plan_of_bool = SCALAR(bool, .form = PLW_FORM_BOOL);
const plw_plan *const plw_plan_of_int64_t = SCALAR(int64_t, .form = PLW_FORM_INT);
const plw_plan *const plw_plan_of_uint64_t =
    SCALAR(uint64_t, .form = PLW_FORM_UINT, .rules = &never_negative);
const plw_plan *const plw_plan_of_double = SCALAR(double, .form = PLW_FORM_DOUBLE);
const plw_plan *const plw_plan_of_plw_str = SCALAR(plw_str, .form = PLW_FORM_STRING);
const plw_plan *const plw_plan_of_plw_raw = &plw_plan_any;

/* A copy starts shallow. Each function here replaces what one value in it points to. */
typedef struct copying {
    plw_arena *arena;
    unsigned depth;
    plw_status status;
} copying;

static bool own_value(copying *copy, const plw_plan *plan, char *value);

static bool fail(copying *copy, plw_status status) {
    copy->status = status;
    return false;
}

static bool own_text(copying *copy, plw_str *text) {
    if (!text->data)
        return text->size == 0 || fail(copy, PLW_ERR_MISSING);
    text->data = plw_arena_copy(copy->arena, *text);
    return text->data || fail(copy, PLW_ERR_MEMORY);
}

static bool own_items(copying *copy, plw_list *list, size_t item_size) {
    if (!list->items)
        return fail(copy, PLW_ERR_MISSING);
    char *items = list->count <= SIZE_MAX / item_size
                      ? plw_arena_alloc(copy->arena, list->count * item_size)
                      : NULL;
    if (!items)
        return fail(copy, PLW_ERR_MEMORY);
    list->items = memcpy(items, list->items, list->count * item_size);
    return true;
}

static bool own_entry(copying *copy, const plw_entry *entry, char *owner) {
    char *place = owner + entry->offset;
    bool is_boxed = entry->flags & PLW_ENTRY_BOXED;
    if (entry->plan->form == PLW_FORM_CONST)
        return true;
    if (!plw_is_present(entry, owner)) {
        memset(place, 0, is_boxed ? sizeof place : entry->plan->size);
        return true;
    }
    if (!is_boxed)
        return own_value(copy, entry->plan, place);
    plw_list box = {(char *)plw_place_of(entry, owner), 1};
    PLW_TRY(own_items(copy, &box, entry->plan->size));
    memcpy(place, &box.items, sizeof box.items);
    return own_value(copy, entry->plan, box.items);
}

static bool own_member(copying *copy, const plw_plan *object, char *member) {
    PLW_TRY(own_text(copy, (plw_str *)member) &&
            own_value(copy, object->element, member + sizeof(plw_str)));
    if (object->flags & PLW_PLAN_TYPED_OTHERS)
        return true;
    plw_raw *spelling = &((plw_member *)member)->spelling;
    return !spelling->data || own_text(copy, spelling);
}

static bool own_container(copying *copy, const plw_plan *plan, char *value) {
    bool is_object = plan->form == PLW_FORM_OBJECT;
    if (copy->depth++ >= copy->arena->max_depth)
        return fail(copy, PLW_ERR_LIMIT);
    for (size_t i = 0; i < plan->count; i++)
        PLW_TRY(own_entry(copy, &plan->entries[i], value));
    if (plan->element) {
        plw_list list = plw_list_of(plan, value);
        size_t size = is_object ? plw_other_size(plan) : plan->element->size;
        PLW_TRY(list.count == 0 || own_items(copy, &list, size));
        plw_set_list(plan, value, list.count ? list : (plw_list){0});
        for (size_t i = 0; i < list.count; i++)
            PLW_TRY(is_object ? own_member(copy, plan, list.items + i * size)
                              : own_value(copy, plan->element, list.items + i * size));
    }
    copy->depth--;
    return true;
}

/* NULL if the union's `kind` is none. */
static const plw_entry *branch_of(const plw_plan *plan, const void *value) {
    size_t index = plw_index_of(plan, value);
    return index < plan->count ? &plan->entries[index] : NULL;
}

static bool own_value(copying *copy, const plw_plan *plan, char *value) {
    if (plan->form == PLW_FORM_RAW || plan->form == PLW_FORM_STRING)
        return own_text(copy, (plw_str *)value);
    if (plan->form == PLW_FORM_ARRAY || plan->form == PLW_FORM_OBJECT)
        return own_container(copy, plan, value);
    if (plan->form < PLW_FORM_BY_TYPE)
        return true;
    const plw_entry *branch = branch_of(plan, value);
    return branch ? own_value(copy, branch->plan, value + branch->offset)
                  : fail(copy, PLW_ERR_VALUE);
}

plw_status plw_plan_copy(void *out, const void *in, plw_arena *arena, const plw_plan *plan) {
    copying copy = {arena, 0, in ? PLW_OK : PLW_ERR_MISSING};
    if (!in || !own_value(&copy, plan, memmove(out, in, plan->size)))
        memset(out, 0, plan->size);
    return copy.status;
}

/* As the two items of an array, since that comparison takes shuffled members in its stride. */
static plw_status compare_texts(bool *equal, const plw_str texts[2], plw_arena *arena) {
    plw_value trees[2];
    const plw_value *repeated;
    for (size_t i = 0; i < 2; i++) {
        plw_status status = plw_value_decode(&trees[i], texts[i], arena, NULL);
        if (status != PLW_OK)
            return status;
    }
    if (!plw_find_repeated_item(arena, &(plw_value){.kind = PLW_ARRAY, .items = trees, .count = 2},
                                &repeated))
        return PLW_ERR_MEMORY;
    *equal = repeated != NULL;
    return PLW_OK;
}

plw_status plw_plan_equal(bool *equal, const void *a, const void *b, plw_arena *arena,
                          const plw_plan *plan) {
    plw_arena before = *arena;
    plw_str texts[2];
    plw_status status = plw_plan_encode(&texts[0], a, arena, NULL, plan);
    if (status == PLW_OK)
        status = plw_plan_encode(&texts[1], b, arena, NULL, plan);
    *equal = status == PLW_OK && plw_str_equal(texts[0], texts[1]);
    if (status == PLW_OK && !*equal)
        status = compare_texts(equal, texts, arena);
    plw_arena_rewind(arena, &before);
    return status;
}

plw_str plw_plan_name(size_t index, const plw_plan *plan) {
    bool has_names = plan->form == PLW_FORM_ENUM || plan->form >= PLW_FORM_BY_TYPE;
    return has_names && index < plan->count ? plw_name_of(&plan->entries[index]) : (plw_str){0};
}

static plw_status take_member(void *out, const plw_plan *wanted, const plw_plan *plan,
                              const char *place) {
    if (plan == wanted || (plan->form == wanted->form && plan->form < PLW_FORM_CONST)) {
        memcpy(out, place, plan->form == PLW_FORM_CONST ? 0 : wanted->size);
        return PLW_OK;
    }
    bool is_listed = plan->form == PLW_FORM_CONST || plan->form == PLW_FORM_ENUM;
    size_t index = plan->form == PLW_FORM_ENUM ? plw_index_of(plan, place) : 0;
    if (wanted->form != PLW_FORM_STRING || !is_listed || index >= plan->named)
        return PLW_ERR_TYPE;
    *(plw_str *)out = plw_name_of(&plan->entries[index]);
    return PLW_OK;
}

plw_status plw_plan_get(void *out, const plw_plan *wanted, const void *in, plw_str name,
                        const plw_plan *plan) {
    memset(out, 0, wanted->size);
    while (in && plan->form >= PLW_FORM_BY_TYPE) {
        const plw_entry *branch = branch_of(plan, in);
        in = branch ? plw_place_of(branch, in) : NULL;
        plan = branch ? branch->plan : plan;
    }
    const plw_entry *entry =
        in && plan->form == PLW_FORM_OBJECT ? plw_find_entry(plan, name) : NULL;
    const char *place = entry && plw_is_present(entry, in) ? plw_place_of(entry, in) : NULL;
    return place ? take_member(out, wanted, entry->plan, place) : PLW_ERR_MISSING;
}

size_t plw_index_of_name(const void *items, size_t count, size_t item_size, plw_str name) {
    size_t index = 0;
    while (index < count &&
           !plw_str_equal(*(const plw_str *)((const char *)items + index * item_size), name))
        index++;
    return index;
}
