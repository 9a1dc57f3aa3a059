/* What a message looks like around its payload. */
#ifndef PLUGWIREC_ENVELOPE_H
#define PLUGWIREC_ENVELOPE_H

#include "load/source.h"

/* The envelopes that the binding can carry, between single spaces, with its usual one first. */
const char *carried_envelopes(plw_str binding);
/* Gives the settings that depend on the envelope their defaults, and says where a name is. */
void settle_envelope(source *input);
/* Where the message has its name, as far as it has that place. False if the name is missing. */
bool find_name(const source *input, const plw_value *message, const plw_value **found,
               plw_str *pointer);

/* The schema of a whole message that is declared with `payload`, and of the reply to one that is
 * declared with `result`. NULL after an error. */
const node *whole_message(const source *input, const plw_value *declaration);
const node *whole_reply(const source *input, const plw_value *declaration);
/* The envelope's own form of a failure, which may answer any request. NULL if it has none. */
const node *whole_failure(const source *input);

#endif
