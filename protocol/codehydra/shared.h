/* What the two roles have in common. */
#ifndef PLUGWIRE_CODEHYDRA_SHARED_H
#define PLUGWIRE_CODEHYDRA_SHARED_H

#include "codehydra_v1.h"
#include "common/core.h"

codehydra_v1_result plw_codehydra_failure(plw_str error);
void plw_codehydra_report_presence(plw_machine *core, bool connected, plw_str workspace);

#endif
