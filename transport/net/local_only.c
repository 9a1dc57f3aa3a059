#include "net/local_only.h"

#include <string.h>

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
    bool has_port =
        colon > 0 &&
        (colon == host.size || is_number((plw_str){host.data + colon, host.size - colon}, 65535));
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

static plw_str port_of(plw_str host) {
    size_t name = without_port(host).size;
    return (plw_str){host.data + name, host.size - name};
}

bool plw_is_own_origin(plw_str origin, plw_str host) {
    plw_str scheme = plw_take_until(&origin, ':');
    if (!(plw_equal_ignoring_case(scheme, "http") || plw_equal_ignoring_case(scheme, "ws")) ||
        origin.size < 2 || memcmp(origin.data, "//", 2) != 0)
        return false;
    plw_str authority = {origin.data + 2, origin.size - 2};
    plw_str name = without_port(authority);
    /* Somebody else may have the same port of 127.0.0.2. */
    return (plw_equal_ignoring_case(name, "localhost") || plw_equal_ignoring_case(name, "[::1]") ||
            plw_equal_ignoring_case(name, "127.0.0.1")) &&
           host.size && plw_str_equal(port_of(authority), port_of(host));
}

bool plw_is_listed_origin(plw_str origin, const char *const *listed) {
    for (; listed && *listed; listed++)
        if (plw_equal_ignoring_case(origin, *listed))
            return true;
    return false;
}
