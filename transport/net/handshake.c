#include "net/handshake.h"

#include <libwebsockets.h>

#include <stdio.h>
#include <string.h>

#define UPGRADE "Upgrade: websocket\r\nConnection: Upgrade\r\n"
#define NONCE_SIZE 16
#define DIGEST_SIZE 20
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

typedef struct proof {
    char text[32];
} proof;

static proof prove(const char *key) {
    char salted[64];
    unsigned char digest[DIGEST_SIZE];
    proof made;
    int size = snprintf(salted, sizeof salted, "%.*s258EAFA5-E914-47DA-95CA-C5AB0DC85B11",
                        PLW_HANDSHAKE_KEY_SIZE, key);
    lws_SHA1((const unsigned char *)salted, (size_t)size, digest);
    lws_b64_encode_string((const char *)digest, sizeof digest, made.text, sizeof made.text);
    return made;
}

/* Its `data` is NULL unless there is exactly one. */
static plw_str only(plw_str fields, const char *name) {
    return plw_field_count(fields, name) == 1 ? plw_field(fields, name) : (plw_str){0};
}

plw_handshake_lines plw_handshake_offer(char key[PLW_HANDSHAKE_KEY_SIZE + 1],
                                        const plw_config *config) {
    char nonce[NONCE_SIZE];
    char encoded[32];
    plw_handshake_lines lines;
    config->random(nonce, sizeof nonce);
    lws_b64_encode_string(nonce, sizeof nonce, encoded, sizeof encoded);
    memcpy(key, encoded, PLW_HANDSHAKE_KEY_SIZE + 1);
    snprintf(lines.text, sizeof lines.text,
             UPGRADE "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %.24s\r\n", key);
    return lines;
}

/* We offer no subprotocol and no extension. */
bool plw_handshake_is_accepted(const plw_message *response, const char *key) {
    plw_str fields = plw_message_fields(response);
    plw_list extensions = {.fields = fields, .name = "sec-websocket-extensions"};
    plw_list subprotocols = {.fields = fields, .name = "sec-websocket-protocol"};
    proof expected = prove(key);
    plw_str item;
    return response->minor > 0 && plw_equal_ignoring_case(only(fields, "upgrade"), "websocket") &&
           plw_list_has(fields, "connection", "upgrade") &&
           plw_str_equal(only(fields, "sec-websocket-accept"), plw_str_from(expected.text)) &&
           !plw_list_next(&extensions, &item) && !plw_list_next(&subprotocols, &item);
}

/* Any other upgrade, such as curl's h2c, is declined by answering in HTTP/1.1. */
bool plw_handshake_is_wanted(const plw_message *request) {
    return plw_list_has(plw_message_fields(request), "upgrade", "websocket");
}

static bool is_key(plw_str text) {
    return text.size == PLW_HANDSHAKE_KEY_SIZE && strspn(text.data, BASE64) == text.size - 2 &&
           memcmp(text.data + text.size - 2, "==", 2) == 0;
}

/* None is taken up, but section 4.2.1 wants a malformed offer refused. */
static bool are_offers(plw_str fields, const char *name, bool have_parameters) {
    plw_list offers = {.fields = fields, .name = name};
    size_t count = 0;
    for (plw_str each; plw_list_next(&offers, &each); count++)
        if (!plw_take_token(&each).size ||
            (have_parameters ? !plw_are_parameters(each, true) : each.size > 0))
            return false;
    return count || !plw_field(fields, name).data;
}

bool plw_handshake_check(plw_message *request) {
    plw_str fields = plw_message_fields(request);
    plw_str start = plw_bytes_str(&request->start);
    if (!plw_list_has(fields, "sec-websocket-version", "13"))
        plw_message_refuse(request, 426, "The WebSocket version must be 13.");
    else if (!plw_str_equal(plw_take_until(&start, ' '), PLW_STR("GET")) || request->minor == 0 ||
             request->place != AT_END || !plw_list_has(fields, "connection", "upgrade") ||
             !plw_str_equal(only(fields, "sec-websocket-version"), PLW_STR("13")) ||
             !is_key(only(fields, "sec-websocket-key")) ||
             !are_offers(fields, "sec-websocket-protocol", false) ||
             !are_offers(fields, "sec-websocket-extensions", true))
        plw_message_refuse(request, 400, "The WebSocket handshake is malformed.");
    return !request->fault;
}

plw_handshake_lines plw_handshake_accept(const plw_message *request) {
    plw_handshake_lines lines;
    proof made = prove(plw_field(plw_message_fields(request), "sec-websocket-key").data);
    snprintf(lines.text, sizeof lines.text, UPGRADE "Sec-WebSocket-Accept: %s\r\n", made.text);
    return lines;
}
