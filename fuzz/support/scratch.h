/* Files and standard streams, for the targets whose code uses them. */
#ifndef PLUGWIRE_FUZZ_SCRATCH_H
#define PLUGWIRE_FUZZ_SCRATCH_H

#include "plugwire/base.h"

/* The real path of `name` in this process's own folder, which is removed at its exit. The result
 * is valid for the next seven calls. */
const char *scratch_path(const char *name);
void scratch_write(const char *name, plw_str content);
/* The result is for plw_fuzz_release. */
plw_str scratch_read(const char *name);

/* Between these two, standard output and standard error go to memory. The result is valid until
 * the next capture ends. Sanitizers write to the descriptor, and are still heard. */
void capture_begin(void);
plw_str capture_end(void);

#endif
