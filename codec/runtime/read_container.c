/* Containers for readers without a plan, and the memory of decoded ones. */
#include "names.h"

#include "plugwire/internal/memory.h"

void *plw_read_box(plw_reader *reader, size_t size) {
    void *box = plw_arena_alloc(reader->arena, size);
    if (!box) {
        plw_scan_out_of_memory(reader);
        return NULL;
    }
    return memset(box, 0, size);
}

void *plw_read_grow(plw_reader *reader, void *items, size_t count, size_t item_size) {
    items = plw_arena_append(reader->arena, items, count, item_size);
    if (!items)
        plw_scan_out_of_memory(reader);
    return items;
}

static bool enter(plw_reader *reader, plw_container *container, char opening,
                  const char *expected) {
    container->count = 0;
    container->first_child = reader->child_count;
    if (plw_scan_space(reader) != opening)
        return plw_read_refuse(reader, PLW_ERR_TYPE, expected);
    if (reader->depth >= reader->max_depth)
        return plw_read_fail(reader, reader->at, PLW_ERR_LIMIT, plw_reason_too_deep);
    reader->depth++;
    reader->at++;
    return true;
}

/* Moves to the next element, or past the closing bracket. */
PLW_INLINE bool next_element(plw_reader *reader, bool is_first, char closing,
                             const char *expected) {
    char found = plw_scan_space(reader);
    if (found == closing) {
        reader->at++;
        reader->depth--;
        return false;
    }
    if (!is_first) {
        if (found != ',')
            return plw_scan_unexpected(reader, expected);
        reader->at++;
        if (plw_scan_space(reader) == closing)
            return plw_scan_trailing_comma(reader);
    }
    return true;
}

bool plw_read_array(plw_reader *reader, plw_container *array) {
    return enter(reader, array, '[', "expected an array");
}

bool plw_read_item(plw_reader *reader, plw_container *array) {
    PLW_TRY(next_element(reader, array->count == 0, ']', "expected ',' or ']'"));
    array->count++;
    return true;
}

bool plw_read_object(plw_reader *reader, plw_container *object) {
    return enter(reader, object, '{', "expected an object");
}

bool plw_read_member(plw_reader *reader, plw_container *object) {
    PLW_TRY(next_element(reader, object->count == 0, '}', "expected ',' or '}'"));
    char *quote = reader->at;
    PLW_TRY(plw_scan_name(reader, &object->name, &object->spelling));
    object->count++;
    plw_seen unused;
    plw_start_seeing(reader, &unused);
    return plw_see_other(reader, &unused, object->name, plw_hash_of(object->name), quote);
}

bool plw_read_container_end(plw_reader *reader, const plw_container *container) {
    PLW_TRY(reader->code == PLW_OK);
    PLW_TRY(reader->child_count - container->first_child < 2 ||
            plw_names_differ(reader, container->first_child));
    reader->child_count = container->first_child;
    return true;
}
