/* All that a generated source file includes. */
#ifndef PLUGWIRE_INTERNAL_GENERATED_H
#define PLUGWIRE_INTERNAL_GENERATED_H

#include "plugwire/internal/read_inline.h"
#include "plugwire/internal/writer.h"

#endif
