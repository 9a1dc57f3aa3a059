#include "common/target.h"

#include <string.h>

plw_str plw_take_until(plw_str *text, char separator) {
    const char *found = text->size ? memchr(text->data, separator, text->size) : NULL;
    plw_str taken = {text->data, found ? (size_t)(found - text->data) : text->size};
    size_t skipped = taken.size + (found != NULL);
    if (skipped)
        *text = (plw_str){text->data + skipped, text->size - skipped};
    return taken;
}

plw_str plw_target_path(plw_str target) {
    return plw_take_until(&target, '?');
}

plw_str plw_target_parameter(plw_str target, const char *name) {
    plw_take_until(&target, '?');
    while (target.size) {
        plw_str pair = plw_take_until(&target, '&');
        if (plw_str_equal(plw_take_until(&pair, '='), plw_str_from(name)))
            return pair;
    }
    return (plw_str){0};
}
