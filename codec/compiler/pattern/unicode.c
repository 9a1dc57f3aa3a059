/* Unicode properties, from ICU: smaller libraries lack scripts' extensions and most aliases. */
#include "pattern/syntax.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/uset.h>

static bool select_value(USet *set, UProperty property, int32_t value) {
    UErrorCode status = U_ZERO_ERROR;
    if (value != UCHAR_INVALID_CODE)
        uset_applyIntPropertyValue(set, property, value, &status);
    return value != UCHAR_INVALID_CODE && U_SUCCESS(status);
}

static bool select_category(USet *set, const char *name) {
    return select_value(set, UCHAR_GENERAL_CATEGORY_MASK,
                        u_getPropertyValueEnum(UCHAR_GENERAL_CATEGORY_MASK, name));
}

static bool select_property(USet *set, plw_str property) {
    const char *text = printable(property);
    plw_str name = {text, strcspn(text, "=")};
    const char *value = text + name.size + 1;
    if (is_among(name, "General_Category gc") && text[name.size])
        return select_category(set, value);
    if (is_among(name, "Script sc Script_Extensions scx") && text[name.size])
        return select_value(set,
                            is_among(name, "Script sc") ? UCHAR_SCRIPT : UCHAR_SCRIPT_EXTENSIONS,
                            u_getPropertyValueEnum(UCHAR_SCRIPT, value));
    if (is_among(property, "Any ASCII")) {
        uset_addRange(set, 0, is_word(property, "Any") ? LAST_CODE_POINT : 0x7F);
        return true;
    }
    if (is_word(property, "Assigned"))
        return select_value(set, UCHAR_GENERAL_CATEGORY_MASK, (int32_t)~U_GC_CN_MASK);
    UProperty binary = u_getPropertyEnum(text);
    return select_category(set, text) || (binary >= UCHAR_BINARY_START &&
                                          binary < UCHAR_INT_START && select_value(set, binary, 1));
}

static USet *new_set(void) {
    USet *set = uset_openEmpty();
    if (!set)
        out_of_memory();
    return set;
}

/* Closes `from`. False if it also has strings, which come behind its ranges and have a length. */
static bool move_ranges(range_list *set, USet *from) {
    bool is_plain = true;
    for (int32_t i = 0; is_plain && i < uset_getItemCount(from); i++) {
        UChar32 first;
        UChar32 last;
        UErrorCode status = U_ZERO_ERROR;
        is_plain = uset_getItem(from, i, &first, &last, NULL, 0, &status) == 0;
        if (is_plain)
            PUSH(*set, ((range){(uint32_t)first, (uint32_t)last}));
    }
    uset_close(from);
    return is_plain;
}

/* Unicode mode has no property of strings. */
bool add_unicode_property(range_list *set, plw_str property) {
    USet *selected = new_set();
    bool known = select_property(selected, property);
    return move_ranges(set, selected) && known;
}

void add_other_cases(range_list *set) {
    USet *all = new_set();
    for (size_t i = 0; i < set->count; i++)
        uset_addRange(all, (UChar32)set->items[i].first, (UChar32)set->items[i].last);
    uset_closeOver(all, USET_CASE_INSENSITIVE);
    set->count = 0;
    move_ranges(set, all);
}
