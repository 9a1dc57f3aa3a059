/* Lists a container's children, and tells whether an array's are all different. */
#include "checking.h"

#include "allocate.h"
#include "validation.h"

#include "plugwire/internal/number.h"

/* Counting brackets is quick, but each level does it again. So it ends with the reader's credit,
 * and then the kept verdicts tell where a container ends. */
static char *pass_container(plw_reader *reader, plw_child *child) {
    if (PLW_RARELY(reader->credit < 0 || !reader->kernels->pass_container))
        return plw_check_container(reader, &plw_plan_any, child->at);
    char *end = (char *)reader->kernels->pass_container(child->at, reader->text.end);
    child->is_checked = false;
    reader->credit -= end ? end - child->at : 0;
    return end;
}

PLW_INLINE char *list_child(plw_reader *reader, size_t index, char *at) {
    plw_child *child = &reader->children[index];
    unsigned types = *at == '"' ? PLW_TYPE_STRING : plw_types_at(at);
    child->at = at;
    child->is_checked = true;
    plw_token token = types & PLW_TYPE_CONTAINER ? (plw_token){pass_container(reader, child), types}
                                                 : plw_pass_scalar(reader, at, types);
    /* The children may have moved. */
    reader->children[index].end = token.end;
    reader->children[index].type = (uint8_t)token.type;
    return token.end;
}

char *plw_list_child(plw_reader *reader, size_t index, char *at) {
    return list_child(reader, index, at);
}

static char *list_members(plw_reader *reader, plw_subject *subject, char *at) {
    plw_seen seen;
    plw_start_seeing(reader, &seen);
    for (bool more = *at != '}'; more; more = plw_pass_comma(&at)) {
        char *quote = at;
        plw_str name;
        if (!(at = plw_pass_key(reader, at, &name)) ||
            !plw_see_other(reader, &seen, name, plw_hash_of(name), quote) ||
            !(at = list_child(reader, reader->child_count - 1, plw_pass_space(at))))
            return NULL;
    }
    subject->name_bits = seen.bits;
    return *at == '}' && plw_seen_names_differ(reader, &seen) ? at + 1 : NULL;
}

static char *list_items(plw_reader *reader, char *at) {
    for (bool more = *at != ']'; more; more = plw_pass_comma(&at))
        if (!plw_keep_child(reader) || !(at = list_child(reader, reader->child_count - 1, at)))
            return NULL;
    return *at == ']' ? at + 1 : NULL;
}

bool plw_survey(plw_reader *reader, plw_subject *subject, char *at) {
    unsigned types = plw_types_at(at);
    subject->at = at;
    subject->name_bits = 0;
    subject->first_child = reader->child_count;
    subject->is_glance = false;
    if (!(types & PLW_TYPE_CONTAINER)) {
        subject->token = plw_pass_scalar(reader, at, types);
        reader->depth++;
    } else {
        PLW_TRY(reader->depth++ < reader->max_depth);
        at = plw_pass_space(at + 1);
        subject->token.type = types;
        subject->token.end =
            types == PLW_TYPE_OBJECT ? list_members(reader, subject, at) : list_items(reader, at);
    }
    subject->children = reader->children + subject->first_child;
    subject->count = reader->child_count - subject->first_child;
    return subject->token.end != NULL;
}

void plw_survey_end(plw_reader *reader, const plw_subject *subject) {
    reader->depth--;
    reader->child_count = subject->first_child;
}

const plw_child *plw_surveyed_tag(const plw_subject *subject, const plw_tag *tag) {
    for (size_t i = 0; subject->token.type == PLW_TYPE_OBJECT && i < subject->count; i++)
        if (plw_same_name(subject->children[i].name, tag->path[0]))
            return &subject->children[i];
    return NULL;
}

uint32_t plw_branches_left(plw_reader *reader, const plw_plan *plan, const plw_subject *subject) {
    const plw_tag *tag = plan->rules ? plan->rules->tag : NULL;
    const plw_child *child = tag ? plw_surveyed_tag(subject, tag) : NULL;
    if (!child)
        return UINT32_MAX;
    const plw_entry *value =
        plw_find_value(reader, tag->values, child->at, (plw_token){child->end, child->type});
    return value ? value->offset : tag->unlisted;
}

static bool hash_rare_value(plw_reader *reader, const plw_child *child, uint64_t *hash);

/* Equal values have equal hashes, however they are spelt. */
PLW_INLINE bool hash_value(plw_reader *reader, const plw_child *child, uint64_t *hash) {
    if (child->type != PLW_TYPE_STRING)
        return hash_rare_value(reader, child, hash);
    *hash = plw_hash_of((plw_str){child->at + 1, (size_t)(child->end - child->at) - 2});
    return true;
}

static bool hash_container(plw_reader *reader, const plw_child *container, uint64_t *hash) {
    plw_subject inner;
    PLW_TRY(plw_survey(reader, &inner, container->at));
    *hash = container->type;
    for (size_t i = 0; i < inner.count; i++) {
        uint64_t own;
        PLW_TRY(hash_value(reader, &inner.children[i], &own));
        *hash += plw_mix(own, container->type == PLW_TYPE_OBJECT ? inner.children[i].hash : i);
    }
    plw_survey_end(reader, &inner);
    return true;
}

static bool hash_rare_value(plw_reader *reader, const plw_child *child, uint64_t *hash) {
    plw_str text = {child->at, (size_t)(child->end - child->at)};
    if (child->type & PLW_TYPE_CONTAINER)
        return hash_container(reader, child, hash);
    if (child->type & PLW_ESCAPED) {
        char *memory = plw_read_box(reader, text.size + 8);
        PLW_TRY(memory);
        *hash = plw_hash_name(plw_unescape(memory, (plw_str){text.data + 1, text.size - 2}));
        plw_arena_shorten(reader->arena, memory + text.size + 8, memory);
        return true;
    }
    double number = 0;
    uint64_t bits = 0;
    if ((child->type & PLW_TYPE_NUMBER) && plw_number_to_double(text, &number) && number != 0)
        memcpy(&bits, &number, sizeof bits);
    *hash = plw_mix(bits, child->type & PLW_TYPE_NUMBER ? 0 : (uint64_t)text.data[0]);
    return true;
}

/* Equal hashes nearly always mean equal items, so the exact comparison may be slow. */
static bool differ_exactly(plw_reader *reader, const plw_subject *subject) {
    plw_arena before = *reader->arena;
    plw_value array;
    const plw_value *repeated = NULL;
    plw_str text = {subject->at, (size_t)(subject->token.end - subject->at)};
    bool differ = plw_scan_tree(reader, text, &array) &&
                  (plw_find_repeated_item(reader->arena, &array, &repeated) ||
                   plw_scan_out_of_memory(reader)) &&
                  !repeated;
    plw_arena_rewind(reader->arena, &before);
    return differ;
}

/* Objects that all start with one name, and have different scalars there, are different. */
static bool hash_first_member(plw_reader *reader, plw_child *item, plw_str *common) {
    plw_str name;
    plw_child first;
    PLW_TRY(item->type == PLW_TYPE_OBJECT && *(first.at = plw_pass_space(item->at + 1)) == '"');
    PLW_TRY(first.at = plw_pass_key(reader, first.at, &name));
    first.at = plw_pass_space(first.at);
    PLW_TRY(!common->data || plw_same_name(name, *common));
    *common = name;
    unsigned types = plw_types_at(first.at);
    PLW_TRY(!(types & PLW_TYPE_CONTAINER));
    plw_token token = plw_pass_scalar(reader, first.at, types);
    first.end = token.end;
    first.type = (uint8_t)token.type;
    return token.end && hash_value(reader, &first, &item->hash);
}

PLW_INLINE bool hashes_differ(plw_reader *reader, plw_subject *subject, bool by_first_member) {
    uint64_t bits = 0;
    uint64_t shared = 0;
    plw_str common = {0};
    for (plw_child *item = subject->children; item < subject->children + subject->count; item++) {
        PLW_TRY(by_first_member ? hash_first_member(reader, item, &common)
                                : hash_value(reader, item, &item->hash));
        item->name.size = 0;
        item->quote = item->at;
        shared |= bits & plw_name_bit(item->hash);
        bits |= plw_name_bit(item->hash);
    }
    return !shared || plw_hashes_differ(subject->children, subject->count, shared) ||
           !plw_repeated_name(reader->arena, subject->children, subject->count);
}

bool plw_items_differ(plw_reader *reader, plw_subject *subject) {
    unsigned depth = reader->depth;
    size_t child_count = reader->child_count;
    if (subject->count < 2 ||
        (subject->children->type == PLW_TYPE_OBJECT && hashes_differ(reader, subject, true)) ||
        hashes_differ(reader, subject, false))
        return true;
    reader->depth = depth;
    reader->child_count = child_count;
    return differ_exactly(reader, subject);
}
