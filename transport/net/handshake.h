/* The opening handshake of RFC 6455, for both sides. */
#ifndef PLUGWIRE_HANDSHAKE_H
#define PLUGWIRE_HANDSHAKE_H

#include "net/message.h"

#define PLW_HANDSHAKE_KEY_SIZE 24

/* Header lines, each ended by CRLF. */
typedef struct plw_handshake_lines {
    char text[160];
} plw_handshake_lines;

/* For a client. `key` gets the new key, and a NUL. */
plw_handshake_lines plw_handshake_offer(char key[PLW_HANDSHAKE_KEY_SIZE + 1],
                                        const plw_config *config);
/* For the head of a response with status 101. */
bool plw_handshake_is_accepted(const plw_message *response, const char *key);

/* For a server. The second refuses `request` if it returns false. */
bool plw_handshake_is_wanted(const plw_message *request);
bool plw_handshake_check(plw_message *request);
plw_handshake_lines plw_handshake_accept(const plw_message *request);

#endif
