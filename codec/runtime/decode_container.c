#include "decode_container.h"

char *plw_decode_boxed(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    reader->at = at;
    char *box = plw_read_box(reader, plan->size);
    memcpy(out, &box, sizeof box);
    return box ? plw_decode_value(reader, plan, at, box) : NULL;
}

char *plw_refuse_opening(plw_reader *reader, char *at, char opening) {
    if (*at != opening)
        return plw_decode_refuse(reader, at, PLW_ERR_TYPE,
                                 opening == '{' ? "expected an object" : "expected an array");
    plw_read_fail(reader, at, PLW_ERR_LIMIT, plw_reason_too_deep);
    return NULL;
}

char *plw_refuse_closing(plw_reader *reader, char *at, const char *expected) {
    reader->at = at;
    plw_scan_unexpected(reader, expected);
    return NULL;
}

static bool make_spare(plw_reader *reader) {
    size_t size = (size_t)(reader->text.end - reader->text.start);
    if (!(reader->spare = plw_arena_alloc(reader->arena, size + 1 + PLW_PADDING)))
        return plw_scan_out_of_memory(reader);
    memcpy(reader->spare, reader->text.original, size);
    memset(reader->spare + size, 0, 1 + PLW_PADDING);
    return true;
}

bool plw_take_decoded_steps(plw_reader *reader, const plw_plan *plan, const char *start,
                            const char *end, size_t first_child, uint64_t name_bits) {
    plw_copy text = reader->text;
    const char *guessed = reader->guessed;
    if (reader->guards > 0)
        return true;
    PLW_TRY(reader->spare || make_spare(reader));
    char *spare = reader->spare;
    plw_subject subject = plw_listed_subject(reader, spare + (start - text.start),
                                             spare + (end - text.start), first_child, name_bits);
    reader->text = (plw_copy){spare, spare + (text.end - text.start), text.original};
    reader->at = subject.at; /* An error's offset is counted from the start of the same copy. */
    reader->guessed = NULL;
    plw_aim_map(reader);
    for (plw_child *child = subject.children; child < subject.children + subject.count; child++) {
        child->at = spare + (child->at - text.start);
        child->end = spare + (child->end - text.start);
        child->quote = *start == '{' ? spare + (child->quote - text.start) : NULL;
        child->is_checked = true;
        unsigned types = plw_types_at(child->at);
        child->type = (uint8_t)(types & (PLW_TYPE_STRING | PLW_TYPE_NUMBER)
                                    ? plw_pass_scalar(reader, child->at, types).type
                                    : types);
    }
    bool holds = plw_steps_hold(reader, plan, &subject);
    reader->text = text;
    reader->at = (char *)end;
    reader->guessed = guessed;
    plw_aim_map(reader);
    return holds;
}
