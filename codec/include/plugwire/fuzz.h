/* Fuzzing your own decoder or plugin, with Plugwire's validator as the judge.
 *
 * Define the function below, and link it with the NAME_fuzzer.c of `plugwirec generate --fuzzer`,
 * compiled with -DPLW_FUZZ_TESTEE. docs/guides/fuzzing.md has the commands. */
#ifndef PLUGWIRE_FUZZ_H
#define PLUGWIRE_FUZZ_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It and its texts live until the testee returns. Later releases may add members at the end. */
typedef struct plw_fuzz_call {
    /* As for `plugwirec validate --type`, or host-message, plugin-message or envelope-error. */
    const char *type;
    const char *json; /* Any bytes. A NUL follows them. */
    size_t size;
    size_t index; /* Of the call within one input. At 0, a plugin forgets all that it knew. */

    /* Optional: what the testee encodes after decoding. It must equal `json` as a value. */
    void (*encoded)(const struct plw_fuzz_call *call, const char *json, size_t size);
    /* Optional: a message that the testee sends. It must be a valid `type`. */
    void (*sent)(const struct plw_fuzz_call *call, const char *type, const char *json, size_t size);
} plw_fuzz_call;

typedef enum plw_fuzz_verdict {
    PLW_FUZZ_NO_VERDICT = 0, /* The testee lacks this type, or does not say what it thinks. */
    PLW_FUZZ_ACCEPTED = 1,
    PLW_FUZZ_REFUSED = 2
} plw_fuzz_verdict;

plw_fuzz_verdict plw_fuzz_testee(const plw_fuzz_call *call);

#ifdef __cplusplus
}
#endif

#endif
