#include "plugwire/version.h"

#define MOST_DIGITS 9

static bool take_number(plw_str *text, uint32_t *value) {
    size_t size = 0;
    for (*value = 0; size < text->size && text->data[size] >= '0' && text->data[size] <= '9';
         size++) {
        if (size == MOST_DIGITS || (size == 1 && *value == 0))
            return false;
        *value = *value * 10 + (uint32_t)(text->data[size] - '0');
    }
    if (size)
        *text = (plw_str){text->data + size, text->size - size};
    return size > 0;
}

static bool take_part(plw_str *text, uint32_t *value) {
    if (!text->size || text->data[0] != '.')
        return false;
    *text = (plw_str){text->data + 1, text->size - 1};
    return take_number(text, value);
}

bool plw_version_read(plw_version *out, plw_str text) {
    plw_version read = {0};
    if (!take_number(&text, &read.major) || !take_part(&text, &read.minor) ||
        (text.size && !take_part(&text, &read.patch)) || text.size)
        return false;
    *out = read;
    return true;
}

plw_agreement plw_version_agree(plw_version *agreed, plw_version own, plw_str offered) {
    plw_version peer;
    if (!plw_version_read(&peer, offered))
        return PLW_VERSION_MALFORMED;
    if (peer.major != own.major)
        return peer.major < own.major ? PLW_VERSION_PEER_TOO_OLD : PLW_VERSION_PEER_TOO_NEW;
    *agreed = (plw_version){own.major, peer.minor < own.minor ? peer.minor : own.minor, 0};
    return PLW_VERSION_AGREED;
}
