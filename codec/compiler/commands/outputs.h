/* Writes what `generate` has made, and replaces only what it made earlier of the same source. */
#ifndef PLUGWIREC_OUTPUTS_H
#define PLUGWIREC_OUTPUTS_H

#include "commands/commands.h"
#include "emit/emit.h"

exit_code write_outputs(const source *input, output_list files);

#endif
