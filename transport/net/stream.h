/* A link made of two descriptors: our standard streams, or the pipes of a child. */
#ifndef PLUGWIRE_STREAM_H
#define PLUGWIRE_STREAM_H

#include "net/loop.h"

/* The machine gets PLW_INPUT_OPENED, then bytes, then PLW_INPUT_CLOSED; just the last if it fails.
 * `link` is a number that the machine has named, or 0 for a new one. The loop owns both
 * descriptors, but leaves a standard stream open. PLW_OUTPUT_CLOSE closes `output` once all is
 * written, and what still comes in is dropped.
 *
 * Both functions call the machine, so they may be used for a task but not inside an action. */
void plw_stream_attach(plw_loop *loop, plw_link link, int input, int output);
/* Passes on what has arrived, and ends the link. For a peer that has died, since another process
 * may keep its pipe open. Does nothing if the link is gone. */
void plw_stream_cut(plw_loop *loop, plw_link link);

#endif
