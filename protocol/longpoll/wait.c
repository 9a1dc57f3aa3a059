#include "longpoll/wait.h"

#include "common/target.h"
#include "longpoll_v1.h"

static bool read_seconds(plw_str text, unsigned *seconds) {
    unsigned value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        value = value * 10 + (unsigned)(text.data[i] - '0');
        value = value > LP_LONGEST_WAIT_SECONDS ? LP_LONGEST_WAIT_SECONDS : value;
    }
    *seconds = value;
    return text.size > 0;
}

static plw_str trimmed(plw_str text) {
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = (plw_str){text.data + 1, text.size - 1};
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

static plw_str unquoted(plw_str text) {
    bool quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    return quoted ? (plw_str){text.data + 1, text.size - 2} : text;
}

static bool names_wait(plw_str name) {
    size_t same = 0;
    while (name.size == 4 && same < 4 && (name.data[same] | ' ') == "wait"[same])
        same++;
    return same == 4;
}

/* A comma inside quotes ends nothing. */
static plw_str take_preference(plw_str *list) {
    size_t size = 0;
    for (bool quoted = false; size < list->size && (quoted || list->data[size] != ','); size++) {
        if (list->data[size] == '"')
            quoted = !quoted;
        else if (quoted && list->data[size] == '\\' && size + 1 < list->size)
            size++;
    }
    plw_str taken = {list->data, size};
    size += size < list->size;
    *list = (plw_str){list->data + size, list->size - size};
    return plw_take_until(&taken, ';');
}

/* By RFC 7240, only the first of a name counts. */
static plw_str preferred_wait(const plw_input *request) {
    for (size_t i = 0; i < request->header_count; i++) {
        if (!plw_str_equal(request->headers[i].name, PLW_STR("prefer")))
            continue;
        for (plw_str list = request->headers[i].value; list.size;) {
            plw_str preference = take_preference(&list);
            if (names_wait(trimmed(plw_take_until(&preference, '='))))
                return unquoted(trimmed(preference));
        }
    }
    return (plw_str){0};
}

lp_wait plw_lp_wait(const plw_input *request) {
    unsigned seconds;
    if (read_seconds(plw_target_parameter(request->target, "wait"), &seconds))
        return (lp_wait){seconds, false};
    if (read_seconds(preferred_wait(request), &seconds))
        return (lp_wait){seconds, true};
    return (lp_wait){LONGPOLL_V1_DEFAULT_WAIT_MS / 1000, false};
}
