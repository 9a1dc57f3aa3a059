/* Writes lines to a descriptor from a thread of its own, so that a reader who does not read
 * cannot stall the loop. Making the descriptor non-blocking would affect all who share it. */
#ifndef PLUGWIRE_PRINTER_H
#define PLUGWIRE_PRINTER_H

#include "plugwire/base.h"

typedef struct plw_printer plw_printer;

/* NULL if it cannot be started. */
plw_printer *plw_printer_new(int descriptor, size_t most_waiting);
/* False if the line was dropped, because too much is waiting already. */
bool plw_printer_line(plw_printer *printer, plw_str line);
/* Waits for as long as the reader keeps reading. Returns 0, or the errno of a write that failed
 * although the reader had not left. */
int plw_printer_free(plw_printer *printer);

#endif
