/* The generated codec of every folder in schemas/, and of keywords.json. A line goes to each codec
 * that has a type of its name. */
#include "plugwire/internal/fuzzing.h"

/* The build writes this, with their declarations and the list CODECS. */
#include "codecs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const plw_fuzz_codec *const codecs[] = {CODECS};
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++)
        plw_fuzz_check_codec(codecs[i], PLW_FUZZ_INPUT(data, size));
    return 0;
}

PLW_FUZZ_MUTATOR(2, CODECS)
