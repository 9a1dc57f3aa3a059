/* All that a generated source file includes, and what only straight code needs. Places are as in
 * read_inline.h. */
#ifndef PLUGWIRE_INTERNAL_GENERATED_H
#define PLUGWIRE_INTERNAL_GENERATED_H

#include "plugwire/internal/read_inline.h"
#include "plugwire/internal/writer.h"

/* These run a plan to fill its C type, which is zeroed at first. The last two ignore its code. */
char *plw_decode_value(plw_reader *reader, const plw_plan *plan, char *at, char *out);
char *plw_decode_object(plw_reader *reader, const plw_plan *plan, char *at, char *out);
char *plw_decode_union(plw_reader *reader, const plw_plan *plan, char *at, char *out);

char *plw_take_int(plw_reader *reader, char *at, int64_t *out, const plw_bounds *bounds);
char *plw_take_uint(plw_reader *reader, char *at, uint64_t *out, const plw_bounds *bounds);

/* Where the tag of the value at `at` probably is, found quickly and without any check; or NULL. */
char *plw_guess_tag(plw_reader *reader, const plw_tag *tag, char *at);

/* The same with the tag's lead as a constant, and the text's end in place of NULL. */
PLW_INLINE char *plw_tag_place(plw_reader *reader, const plw_plan *plan, char *at, plw_str lead) {
    if (plw_stands_at(reader, at, lead))
        return plw_pass_space(at + lead.size);
    char *place = plw_guess_tag(reader, plan->rules->tag, at);
    return place ? place : (char *)reader->text.end;
}

typedef struct plw_object {
    const char *start;
    uint64_t seen; /* A bit for each entry. */
    size_t first_child;
} plw_object;

/* The place stays at the brace, so that it can be compared along with the first key. */
PLW_INLINE bool plw_enter_object(plw_reader *reader, plw_object *object, const char *at) {
    PLW_TRY(*at == '{' && reader->depth < reader->max_depth);
    *object = (plw_object){at, 0, reader->child_count};
    reader->depth++;
    return true;
}

/* Takes an entry's key, if it comes next as `{"name":` or `,"name":`. */
PLW_INLINE bool plw_take_key(plw_reader *reader, char **at, plw_object *object, unsigned index,
                             plw_str text) {
    uint64_t bit = UINT64_C(1) << index;
    if (!(text.data[0] == '{' ? *at == object->start : !(object->seen & bit)) ||
        !plw_stands_at(reader, *at, text))
        return false;
    *at = plw_pass_space(*at + text.size);
    object->seen |= bit;
    return true;
}

/* Where the next member's name should be; the text's end if no member follows at once. */
PLW_INLINE char *plw_next_name(const plw_reader *reader, const plw_object *object, char *at) {
    return *at == ',' || at == object->start ? plw_pass_space(at + 1) : (char *)reader->text.end;
}

/* Takes an entry's key, if it stands in that place as `"name":`. */
PLW_INLINE bool plw_take_key_at(plw_reader *reader, char **at, char *next, plw_object *object,
                                unsigned index, plw_str text) {
    uint64_t bit = UINT64_C(1) << index;
    PLW_TRY(plw_stands_at(reader, next, text) && !(object->seen & bit));
    *at = plw_pass_space(next + text.size);
    object->seen |= bit;
    return true;
}

/* Ends an object that has its `required` entries, and no other members. */
PLW_INLINE bool plw_leave_object(plw_reader *reader, const plw_object *object, const char *at,
                                 uint64_t required) {
    PLW_TRY(*at == '}' && (object->seen & required) == required &&
            reader->child_count == object->first_child);
    reader->depth--;
    return true;
}

/* Has the plan read the next member, and is then true; or has it end the object. The reader's own
 * place is behind either, or NULL after an error. */
bool plw_decode_next(plw_reader *reader, const plw_plan *plan, plw_object *object, char *at,
                     char *out, uint64_t required);

#endif
