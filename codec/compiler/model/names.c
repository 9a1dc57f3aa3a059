#include "model/names.h"

#include "plugwire/internal/text.h"

/* Keywords of C and C++, lower-case macros of common headers, and our own `extra`. */
static const char reserved[] =
    "L_tmpnam P_tmpdir alignas alignof and and_eq asm assert auto bitand bitor bool break case "
    "catch char char16_t char32_t char8_t class co_await co_return co_yield compl complex concept "
    "const const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum errno explicit export extern extra false float for friend goto h_addr "
    "h_errno i386 if imaginary inline int int64_t linux long math_errhandling mutable namespace "
    "new noexcept noreturn not not_eq nullptr operator or or_eq plw_members plw_raw plw_str "
    "private protected public register reinterpret_cast requires restrict return s6_addr "
    "sa_handler sa_sigaction short si_addr si_pid si_status si_uid si_value signed size_t sizeof "
    "st_atime st_ctime st_mtime static static_assert static_cast stderr stdin stdout struct "
    "switch template this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual uint64_t union unix unsigned using virtual void volatile wchar_t while xor "
    "xor_eq";

static bool is_lower(char character) {
    return character >= 'a' && character <= 'z';
}

static bool is_upper(char character) {
    return character >= 'A' && character <= 'Z';
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

bool is_identifier(plw_str text) {
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if (!is_lower(character) && !is_upper(character) && character != '_' &&
            !(is_digit(character) && i > 0))
            return false;
    }
    return text.size > 0;
}

/* In "JSONValue2Text" words start at V and T. */
static bool starts_word(plw_str text, size_t at) {
    if (at == 0 || !is_upper(text.data[at]))
        return false;
    return !is_upper(text.data[at - 1]) || (at + 1 < text.size && is_lower(text.data[at + 1]));
}

const char *with_hash(const char *name, plw_str spelling) {
    uint64_t hash = plw_hash(spelling);
    return format("%s_%04x", name, (unsigned)((hash ^ hash >> 32) & 0xFFFF));
}

/* Letters of other scripts are spelt by number, or all names in one of them would be alike. */
static size_t add_foreign(buffer *name, plw_str text, size_t at) {
    uint32_t character;
    size_t size = plw_utf8_decode(text.data + at, text.data + text.size, &character);
    buffer_join(name, "_", format("u%04x", (unsigned)character));
    return size ? size : 1;
}

const char *snake_case(plw_str text) {
    buffer name = {0};
    bool gap = false;
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if (!is_lower(character) && !is_upper(character) && !is_digit(character)) {
            if ((unsigned char)character >= 0x80)
                i += add_foreign(&name, text, i) - 1;
            gap = true;
            continue;
        }
        if (name.size && (gap || starts_word(text, i)))
            buffer_char(&name, '_');
        buffer_char(&name, (char)(is_upper(character) ? character - 'A' + 'a' : character));
        gap = false;
    }
    return name.size ? name.data : "value";
}

const char *value_name(plw_str value) {
    char last = *(value.size ? &value.data[value.size - 1] : "");
    bool ends_in_word =
        is_lower(last) || is_upper(last) || is_digit(last) || (unsigned char)last >= 0x80;
    return ends_in_word ? snake_case(value) : with_hash(snake_case(value), value);
}

const char *upper_case(const char *name) {
    buffer upper = {0};
    for (; *name; name++)
        buffer_char(&upper, (char)(is_lower(*name) ? *name - 'a' + 'A' : *name));
    return buffer_text(&upper);
}

/* A name without a lower-case letter could be anybody's macro. */
static bool could_be_macro(plw_str name) {
    for (size_t i = 0; i < name.size; i++)
        if (is_lower(name.data[i]))
            return name.data[0] == '_' && (name.data[1] == '_' || is_upper(name.data[1]));
    return true;
}

const char *member_name(plw_str json_name) {
    if (!is_identifier(json_name) || could_be_macro(json_name)) {
        const char *tidy = snake_case(json_name);
        return with_hash(is_digit(tidy[0]) ? format("n%s", tidy) : tidy, json_name);
    }
    /* `class_` becomes `class__`, to leave room for `class`. */
    plw_str stem = json_name;
    while (stem.size && stem.data[stem.size - 1] == '_')
        stem.size--;
    const char *name = format("%.*s%s", SPAN(json_name), is_among(stem, reserved) ? "_" : "");
    /* `has_x` belongs to the optional member x, and so `the_has_x` to `has_x`. */
    while (take_prefix(&json_name, "the_"))
        continue;
    return take_prefix(&json_name, "has_") ? format("the_%s", name) : name;
}

static bool is_free(const plw_map *scope, const char *name, const char *const *suffixes) {
    for (; *suffixes; suffixes++)
        if (plw_map_get(scope, plw_str_from(format("%s%s", name, *suffixes))))
            return false;
    return true;
}

const char *claim_name(plw_map *scope, const char *wanted, plw_str spelling,
                       const char *const *suffixes) {
    const char *name = wanted;
    for (unsigned attempt = 1; !is_free(scope, name, suffixes); attempt++)
        name = attempt == 1 ? with_hash(wanted, spelling)
                            : format("%s_%u", with_hash(wanted, spelling), attempt);
    for (; *suffixes; suffixes++)
        pool_map_add(scope, plw_str_from(format("%s%s", name, *suffixes)));
    return name;
}
