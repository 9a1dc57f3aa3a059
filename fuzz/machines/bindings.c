/* Finds the messages in a machine's outputs, without the bindings' own readers. */
#include "machines/owner.h"

#include <stdio.h>

extern const plw_fuzz_codec plw_fuzz_codec_of_stdio_v1;

void require_valid(owner *self, const plw_fuzz_codec *codec, const char *type, plw_str json) {
    const plw_fuzz_type *named = plw_fuzz_type_named(codec, plw_str_from(type));
    PLW_REQUIRE(named && !plw_fuzz_judge(codec, named, json, &self->scratch).fault,
                "a machine sends only valid messages", json);
}

static void require_message(owner *self, plw_str json) {
    require_valid(self, fuzzed_profile.codec,
                  self->plays == &fuzzed_profile.host ? "host-message" : "plugin-message", json);
}

void check_json_output(owner *self, const plw_output *output) {
    bool is_json = output->content_type && mentions(plw_str_from(output->content_type), "json");
    if (output->kind == PLW_OUTPUT_TEXT || (is_json && output->data.size))
        require_message(self, output->data);
}

/* Events and acks, with attachments or without. */
static void check_packet(owner *self, plw_str packet) {
    if (packet.size < 2 || packet.data[0] != '4' ||
        !mentions(PLW_STR("2356"), (char[]){packet.data[1], '\0'}))
        return;
    while (packet.size && packet.data[0] != '[')
        packet = (plw_str){packet.data + 1, packet.size - 1};
    require_message(self, packet);
}

void check_socketio_output(owner *self, const plw_output *output) {
    if (output->kind == PLW_OUTPUT_TEXT)
        check_packet(self, output->data);
    for (plw_str rest = output->data; output->kind == PLW_OUTPUT_RESPOND && rest.size;)
        check_packet(self, plw_take_until(&rest, '\x1e'));
}

void check_stdio_output(owner *self, const plw_output *output) {
    char head[64];
    plw_value message;
    plw_str body = output->data;
    if (output->kind != PLW_OUTPUT_BYTES)
        return;
    plw_take_until(&body, '\n');
    plw_take_until(&body, '\n');
    snprintf(head, sizeof head, "Content-Length: %zu\r\n\r\n", body.size);
    PLW_REQUIRE(plw_str_equal(plw_str_from(head),
                              (plw_str){output->data.data, output->data.size - body.size}),
                "a frame states its length", output->data);
    /* An error may lack an id, which no profile's reply does. */
    if (plw_value_decode(&message, body, &self->scratch, NULL) == PLW_OK &&
        plw_value_member(&message, PLW_STR("error")))
        require_valid(self, &plw_fuzz_codec_of_stdio_v1, "failure", body);
    else
        require_message(self, body);
}
