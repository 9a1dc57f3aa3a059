/* Drives a machine with no socket and no sleep, and compares what it says with a line of text. */
#ifndef PLUGWIRE_SCRIPT_H
#define PLUGWIRE_SCRIPT_H

#include "check.h"

#include "plugwire/machine.h"

/* To keep the tests readable, every text here has ' in place of ". */
extern plw_machine *machine;
extern plw_machine *partner; /* Of pair.h. It is freed with `machine`. */
extern plw_ms now;

/* Its "random" bytes count up, so the first id is all 1s, the second all 2s, and so on. */
plw_config script_config(void);
/* Frees the last machine, and starts the clock. NULL only frees. */
void script_begin(plw_machine *next);
void script_begin_with(plw_machine *next, plw_machine *next_partner);

void receive(plw_input_kind kind, plw_link link, const char *data);
/* "GET /path", "POST /path BODY", or "UPGRADE /path". */
void request(plw_link link, const char *line);
void response(plw_link link, unsigned status, const char *body);
void act(const char *line);
/* Stops at every deadline on the way. */
void pass(plw_ms duration);

/* The outputs, such as "1:text 2 | 1:close 1000", and the answers and reports, since the last call.
 */
plw_str outputs(void);
plw_str events(void);
#define CHECK_OUTPUTS(expected) CHECK_TEXT(outputs(), expected)
#define CHECK_EVENTS(expected) CHECK_TEXT(events(), expected)

#endif
