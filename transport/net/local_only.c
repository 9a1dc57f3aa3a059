#include "net/local_only.h"

#include "common/target.h"

#include <string.h>
#include <strings.h>

bool plw_equal_ignoring_case(plw_str text, const char *word) {
    return text.size == strlen(word) &&
           (text.size == 0 || !strncasecmp(text.data, word, text.size));
}

static bool is_number(plw_str text, unsigned long most) {
    unsigned long value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || i >= 5)
            return false;
        value = value * 10 + (unsigned long)(text.data[i] - '0');
    }
    return text.size > 0 && value <= most;
}

static plw_str without_port(plw_str host) {
    size_t colon = host.size;
    while (colon > 0 && host.data[colon - 1] != ':')
        colon--;
    bool has_port = colon > 0 && is_number((plw_str){host.data + colon, host.size - colon}, 65535);
    return has_port ? (plw_str){host.data, colon - 1} : host;
}

bool plw_is_loopback_host(plw_str host) {
    host = without_port(host);
    if (plw_equal_ignoring_case(host, "localhost") || plw_equal_ignoring_case(host, "[::1]"))
        return true;
    return plw_str_equal(plw_take_until(&host, '.'), PLW_STR("127")) &&
           is_number(plw_take_until(&host, '.'), 255) &&
           is_number(plw_take_until(&host, '.'), 255) && is_number(host, 255);
}

bool plw_is_allowed_origin(plw_str origin, const char *const *allowed) {
    for (; allowed && *allowed; allowed++)
        if (plw_equal_ignoring_case(origin, *allowed))
            return true;
    plw_str scheme = plw_take_until(&origin, ':');
    bool on_the_web =
        plw_equal_ignoring_case(scheme, "http") || plw_equal_ignoring_case(scheme, "https") ||
        plw_equal_ignoring_case(scheme, "ws") || plw_equal_ignoring_case(scheme, "wss");
    return on_the_web && origin.size > 2 && memcmp(origin.data, "//", 2) == 0 &&
           plw_is_loopback_host((plw_str){origin.data + 2, origin.size - 2});
}
