/* Schemas that are written alike, however their references run. Knowing them makes an unchanged
 * schema compatible without any search, be it ever so intricate. */
#ifndef PLUGWIREC_DIFF_TWINS_H
#define PLUGWIREC_DIFF_TWINS_H

#include "load/graph.h"

void find_twins(const graph *a, const graph *b);
/* One schema that stands for all its twins. */
const plw_schema *first_twin(const plw_schema *schema);

#endif
