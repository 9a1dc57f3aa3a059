#include "script.h"
CU_TestInfo tests[] = {CU_TEST_INFO_NULL};
