#include "hivesync/shared.h"

#include <inttypes.h>
#include <string.h>

static plw_version own_version(void) {
    plw_version own = {0};
    plw_version_read(&own, PLW_STR(HIVESYNC_V1_VERSION));
    return own;
}

hivesync_v1_handshake plw_hivesync_handshake(plw_machine *core) {
    plw_version own = own_version();
    return (hivesync_v1_handshake){.payload.protocol_version = plw_core_format(
                                       core, "%" PRIu32 ".%" PRIu32, own.major, own.minor)};
}

plw_agreement plw_hivesync_agree(plw_version *agreed, const hivesync_v1_handshake *theirs) {
    return plw_version_agree(agreed, own_version(), theirs->payload.protocol_version);
}

plw_str plw_hivesync_id_of(plw_machine *core, plw_str message) {
    hivesync_v1_envelope envelope;
    plw_status status = hivesync_v1_envelope_decode(&envelope, message, &core->scratch, NULL);
    return plw_core_succeeds(core, status) && envelope.has_request_id ? envelope.request_id
                                                                      : (plw_str){0};
}

static size_t skip_base64url(plw_str text, size_t at) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    while (at < text.size && memchr(alphabet, text.data[at], sizeof alphabet - 1))
        at++;
    return at;
}

plw_status plw_hivesync_refuse_jwt(plw_str text, plw_error *err) {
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
            return plw_error_set(err, PLW_ERR_VALUE,
                                 "the message holds a JWT, which may not go on the wire");
        at = first;
    }
    return PLW_OK;
}
