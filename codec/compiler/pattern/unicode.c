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

bool add_unicode_property(range_list *set, plw_str property) {
    USet *selected = uset_openEmpty();
    if (!selected)
        out_of_memory();
    bool known = select_property(selected, property);
    for (int32_t i = 0; known && i < uset_getItemCount(selected); i++) {
        UChar32 first;
        UChar32 last;
        UErrorCode status = U_ZERO_ERROR;
        /* An item that has a length is a string, which Unicode mode has no property of. */
        known = uset_getItem(selected, i, &first, &last, NULL, 0, &status) == 0;
        if (known)
            PUSH(*set, ((range){(uint32_t)first, (uint32_t)last}));
    }
    uset_close(selected);
    return known;
}
