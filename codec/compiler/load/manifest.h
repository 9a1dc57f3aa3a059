/* Says where a protocol.json is wrong. */
#ifndef PLUGWIREC_MANIFEST_H
#define PLUGWIREC_MANIFEST_H

#include "load/source.h"

/* Holds the file to the schema of its format. It gives the file's members without those that mean
 * nothing, or NULL after an error. */
const plw_value *checked_manifest(const document *file, unsigned *format_number);
/* Reports names that lead nowhere, and members that contradict each other. */
void check_coherence(const source *input);

#endif
