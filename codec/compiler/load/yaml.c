/* YAML as JSON values. libyaml gives the events, and scalars are typed by the core schema of
 * YAML 1.2, in which `no` and `on` are strings. */
#include "load/notation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* Aliases of aliases multiply, and whoever walks the tree pays for each copy. */
#define MOST_ALIASED_BYTES ((size_t)64 << 20)
#define BYTES_FOR_A_VALUE 16
#define DIGITS "0123456789"
#define CORE_TAG "tag:yaml.org,2002:"

typedef LIST(plw_value) value_array;

/* What a value would take if its aliases were written out. */
typedef struct measured {
    plw_value value;
    size_t weight;
    unsigned height;
} measured;

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    plw_str text;
    size_t character; /* libyaml counts these, and `offset` is the byte of this one. */
    size_t offset;
    unsigned depth_left;
    size_t aliased;
    plw_map *anchors;
    plw_error *err;
} reader;

static const char too_deep[] = "nested deeper than the limit";

static bool fail(reader *in, plw_status code, size_t offset, const char *reason) {
    *in->err = (plw_error){.code = code, .reason = reason, .offset = offset};
    return false;
}

static size_t offset_of(reader *in, yaml_mark_t mark) {
    for (; in->character > mark.index; in->character--)
        while ((in->text.data[--in->offset] & 0xC0) == 0x80)
            continue;
    for (; in->character < mark.index && in->offset < in->text.size; in->character++)
        while (++in->offset < in->text.size && (in->text.data[in->offset] & 0xC0) == 0x80)
            continue;
    return in->offset;
}

static bool advance(reader *in) {
    const yaml_parser_t *parser = &in->parser;
    yaml_event_delete(&in->event);
    if (yaml_parser_parse(&in->parser, &in->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    return fail(in, PLW_ERR_SYNTAX,
                parser->error == YAML_READER_ERROR ? parser->problem_offset
                                                   : offset_of(in, parser->problem_mark),
                format("%s%s%s", parser->problem, parser->context ? " " : "",
                       parser->context ? parser->context : ""));
}

static plw_str scalar_text(const reader *in) {
    size_t size = in->event.data.scalar.length;
    return (plw_str){memcpy(pool_alloc(size + 1), in->event.data.scalar.value, size), size};
}

/* As JSON spells it, or NULL if it is not a decimal number. */
static const char *decimal_in(const char *text) {
    const char *whole = text + (*text == '-' || *text == '+');
    int whole_size = (int)strspn(whole, DIGITS);
    const char *fraction = whole + whole_size + (whole[whole_size] == '.');
    int fraction_size = (int)strspn(fraction, DIGITS);
    const char *exponent = fraction + fraction_size;
    const char *end = exponent;
    if (*end == 'e' || *end == 'E') {
        const char *digits = end + 1 + (end[1] == '-' || end[1] == '+');
        end = strspn(digits, DIGITS) ? digits + strspn(digits, DIGITS) : end;
    }
    if (*end || whole_size + fraction_size == 0)
        return NULL;
    for (; whole_size > 1 && *whole == '0'; whole_size--)
        whole++;
    return format("%s%.*s%s%.*s%s", *text == '-' ? "-" : "", whole_size ? whole_size : 1,
                  whole_size ? whole : "0", fraction_size ? "." : "", fraction_size, fraction,
                  exponent);
}

static bool type_scalar(reader *in, plw_value *value) {
    plw_str digits = value->text;
    int base = take_prefix(&digits, "0x") ? 16 : take_prefix(&digits, "0o") ? 8 : 0;
    const char *number = decimal_in(value->text.data);
    if (base && digits.size &&
        strspn(digits.data, base == 8 ? "01234567" : DIGITS "abcdefABCDEF") == digits.size) {
        errno = 0;
        number = format("%" PRIuMAX, strtoumax(digits.data, NULL, base));
        if (errno == ERANGE)
            return fail(in, PLW_ERR_LIMIT, value->offset, "write so large a number in decimal");
    }
    if (is_among(value->text, ".inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF .nan .NaN .NAN"))
        return fail(in, PLW_ERR_SYNTAX, value->offset, "JSON has no such number");
    if (number)
        *value =
            (plw_value){.kind = PLW_NUMBER, .text = plw_str_from(number), .offset = value->offset};
    else if (value->text.size == 0 || is_among(value->text, "~ null Null NULL"))
        *value = (plw_value){.kind = PLW_NULL, .offset = value->offset};
    else if (is_among(value->text, "true True TRUE false False FALSE"))
        *value = (plw_value){.kind = PLW_BOOLEAN,
                             .boolean = (value->text.data[0] | 0x20) == 't',
                             .offset = value->offset};
    return true;
}

static bool read_value(reader *in, measured *out);

static bool read_inner(reader *in, measured *outer, plw_value *out) {
    measured inner;
    if (!read_value(in, &inner))
        return false;
    *out = inner.value;
    outer->weight += inner.weight;
    outer->height = inner.height >= outer->height ? inner.height + 1 : outer->height;
    return true;
}

static bool read_sequence(reader *in, measured *out, value_array *items) {
    while (advance(in)) {
        plw_value item;
        if (in->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_inner(in, out, &item))
            return false;
        PUSH(*items, item);
    }
    return false;
}

/* `<<` adds the members of one mapping, or of several, that are not there yet. */
static bool merge(reader *in, const plw_value *from, plw_map *names, value_array *members) {
    const plw_value *all = from->kind == PLW_ARRAY ? from->items : from;
    for (size_t i = 0; i < (from->kind == PLW_ARRAY ? from->count : 1); i++) {
        if (all[i].kind != PLW_OBJECT)
            return fail(in, PLW_ERR_SYNTAX, all[i].offset, "only mappings can be merged");
        for (size_t k = 0; k < all[i].count; k++)
            if (pool_map_add(names, all[i].items[k].name))
                PUSH(*members, all[i].items[k]);
    }
    return true;
}

/* A key is the text that is written, so the status 200 is "200". */
static bool read_mapping(reader *in, measured *out, value_array *members) {
    plw_map *names = pool_map();
    value_array merged = {0};
    for (;;) {
        if (!advance(in))
            return false;
        if (in->event.type == YAML_MAPPING_END_EVENT)
            break;
        size_t offset = offset_of(in, in->event.start_mark);
        if (in->event.type != YAML_SCALAR_EVENT)
            return fail(in, PLW_ERR_SYNTAX, offset, "JSON has only strings as keys");
        plw_str name = scalar_text(in);
        bool merges = is_word(name, "<<") && in->event.data.scalar.plain_implicit;
        plw_value value;
        if (!merges && !pool_map_add(names, name))
            return fail(in, PLW_ERR_SYNTAX, offset, "the key is repeated");
        if (!advance(in) || !read_inner(in, out, &value))
            return false;
        value.name = name;
        value.name_offset = offset;
        out->weight += name.size;
        PUSH(*(merges ? &merged : members), value);
    }
    for (size_t i = 0; i < merged.count; i++)
        if (!merge(in, &merged.items[i], names, members))
            return false;
    return true;
}

static bool read_container(reader *in, measured *out) {
    bool is_mapping = in->event.type == YAML_MAPPING_START_EVENT;
    value_array items = {0};
    if (in->depth_left == 0)
        return fail(in, PLW_ERR_LIMIT, out->value.offset, too_deep);
    in->depth_left--;
    out->height = 1;
    bool is_read = is_mapping ? read_mapping(in, out, &items) : read_sequence(in, out, &items);
    in->depth_left++;
    out->value.kind = is_mapping ? PLW_OBJECT : PLW_ARRAY;
    out->value.items = items.items;
    out->value.count = items.count;
    return is_read;
}

static bool read_alias(reader *in, measured *out) {
    size_t offset = out->value.offset;
    const measured *named =
        plw_map_get(in->anchors, plw_str_from((const char *)in->event.data.alias.anchor));
    if (!named)
        return fail(in, PLW_ERR_SYNTAX, offset, "no complete value before has this anchor");
    *out = *named;
    out->value.offset = offset;
    in->aliased += named->weight;
    if (in->aliased > MOST_ALIASED_BYTES)
        return fail(in, PLW_ERR_LIMIT, offset, "the aliases stand for more than 64 MiB");
    return named->height <= in->depth_left || fail(in, PLW_ERR_LIMIT, offset, too_deep);
}

/* The value that starts with the current event. */
static bool read_value(reader *in, measured *out) {
    const yaml_event_t *event = &in->event;
    *out = (measured){{.offset = offset_of(in, event->start_mark)}, BYTES_FOR_A_VALUE, 0};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(in, out);
    /* All three kinds of event start with these two. */
    const char *anchor = event->data.scalar.anchor ? format("%s", event->data.scalar.anchor) : NULL;
    plw_str tag = plw_str_from(event->data.scalar.tag ? (const char *)event->data.scalar.tag : "");
    if (tag.size && !is_word(tag, "!") &&
        !(take_prefix(&tag, CORE_TAG) && is_among(tag, "str int float bool null seq map")))
        return fail(in, PLW_ERR_SYNTAX, out->value.offset, "JSON has no value with this tag");
    if (event->type == YAML_SCALAR_EVENT) {
        bool is_text = tag.size ? is_among(tag, "! str") : !event->data.scalar.plain_implicit;
        out->value.kind = PLW_STRING;
        out->value.text = scalar_text(in);
        out->weight += out->value.text.size;
        if (!is_text && !type_scalar(in, &out->value))
            return false;
    } else if (!read_container(in, out)) {
        return false;
    }
    if (anchor)
        map_put(in->anchors, plw_str_from(anchor), memcpy(NEW(measured), out, sizeof *out));
    return true;
}

static bool skip_to(reader *in, unsigned events) {
    while (events-- > 0)
        if (!advance(in))
            return false;
    return true;
}

static bool read_stream(reader *in, measured *out) {
    if (!skip_to(in, 2))
        return false;
    if (in->event.type == YAML_STREAM_END_EVENT)
        return fail(in, PLW_ERR_SYNTAX, 0, "expected a value");
    return advance(in) && read_value(in, out) && skip_to(in, 2) &&
           (in->event.type == YAML_STREAM_END_EVENT ||
            fail(in, PLW_ERR_SYNTAX, offset_of(in, in->event.start_mark),
                 "a second document starts here; give each a file of its own"));
}

plw_status decode_yaml(plw_value *out, plw_str text, const plw_arena *arena, plw_error *err) {
    reader in = {.text = text, .depth_left = arena->max_depth, .anchors = pool_map(), .err = err};
    measured whole;
    if (!yaml_parser_initialize(&in.parser))
        out_of_memory();
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)text.data, text.size);
    bool is_read = text.size <= arena->max_size
                       ? read_stream(&in, &whole)
                       : fail(&in, PLW_ERR_LIMIT, 0, "longer than the limit");
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    *out = is_read ? whole.value : (plw_value){0};
    return is_read ? PLW_OK : err->code;
}
