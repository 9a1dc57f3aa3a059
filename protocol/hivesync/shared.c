#include "hivesync/shared.h"

#include "driver_v1.h"

#include <inttypes.h>
#include <string.h>

static plw_version own_version(void) {
    plw_version own = {0};
    plw_version_read(&own, PLW_STR(HIVESYNC_V1_VERSION));
    return own;
}

static plw_str spell(plw_machine *core, plw_version version) {
    return plw_core_format(core, "%" PRIu32 ".%" PRIu32, version.major, version.minor);
}

hivesync_v1_handshake plw_hivesync_handshake(plw_machine *core) {
    return (hivesync_v1_handshake){.payload.protocol_version = spell(core, own_version())};
}

plw_agreement plw_hivesync_agree(plw_machine *core, const hivesync_v1_handshake *theirs) {
    plw_version agreed;
    plw_str line;
    plw_agreement result =
        plw_version_agree(&agreed, own_version(), theirs->payload.protocol_version);
    if (result == PLW_VERSION_AGREED) {
        driver_v1_version_agreed event = {.version = spell(core, agreed)};
        plw_core_report(core, driver_v1_version_agreed_encode(&line, &event, &core->scratch, NULL),
                        &line);
    }
    return result;
}

plw_str plw_hivesync_id_of(plw_machine *core, plw_str message) {
    hivesync_v1_envelope envelope;
    plw_status status = hivesync_v1_envelope_decode(&envelope, message, &core->scratch, NULL);
    core->exhausted |= status == PLW_ERR_MEMORY;
    return status == PLW_OK && envelope.has_request_id ? envelope.request_id : (plw_str){0};
}

static size_t skip_base64url(plw_str text, size_t at) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    while (at < text.size && memchr(alphabet, text.data[at], sizeof alphabet - 1))
        at++;
    return at;
}

bool plw_hivesync_holds_jwt(plw_str text) {
    enum {
        SHORTEST_HEADER = 8,
        SHORTEST_CLAIMS = 2
    };
    for (size_t at = 0; at + SHORTEST_HEADER < text.size; at++) {
        if (memcmp(text.data + at, "eyJ", 3) != 0)
            continue;
        size_t first = skip_base64url(text, at);
        size_t second = skip_base64url(text, first + 1);
        if (first - at >= SHORTEST_HEADER && second < text.size && text.data[first] == '.' &&
            second - first > SHORTEST_CLAIMS && text.data[second] == '.')
            return true;
        at = first;
    }
    return false;
}
