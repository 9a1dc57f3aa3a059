/* Faults that the linker's --wrap plants under a target, to show that its invariants can break.
 * FAULTS_OF_TARGET chooses a target's, and the variable FAULT one of several. */
#include "diff/rules/findings.h"
#include "plugwire/internal/kernels.h"
#include "plugwire/machine.h"

#include <stdlib.h>
#include <string.h>

#define IS_PLANTED(fault) (strcmp(getenv("FAULT"), fault) == 0)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

#if defined(FAULTS_OF_hivesync)
WRAP(bool, plw_machine_next_output, plw_machine *self, plw_output *output) {
    static bool repeats;
    bool found = repeats || __real_plw_machine_next_output(self, output);
    repeats =
        found && !repeats && IS_PLANTED("responds-twice") && output->kind == PLW_OUTPUT_ACCEPT;
    if (found && IS_PLANTED("sends-nonsense") && output->kind == PLW_OUTPUT_TEXT)
        output->data = PLW_STR("{\"type\":\"handshake\"}");
    return found;
}

WRAP(bool, plw_machine_next_event, plw_machine *self, plw_event *event) {
    bool found = __real_plw_machine_next_event(self, event);
    if (found && IS_PLANTED("loses-answers") && event->kind == PLW_EVENT_ANSWER)
        event->kind = PLW_EVENT_LOG;
    return found;
}

WRAP(plw_ms, plw_machine_deadline, const plw_machine *self) {
    return IS_PLANTED("spins") ? 0 : __real_plw_machine_deadline(self);
}

#elif defined(FAULTS_OF_codec)
WRAP(bool, plw_read_double, void *reader, double *out, const plw_number_rule *rule) {
    (void)rule;
    return __real_plw_read_double(reader, out, NULL);
}

#elif defined(FAULTS_OF_patch)
WRAP(const char *, splice_text, void *out, plw_str text, void *changes, size_t count) {
    return __real_splice_text(out, text, changes, count > 1 ? count - 1 : count);
}

#elif defined(FAULTS_OF_pattern)
WRAP(const plw_pattern *, minimise, const plw_pattern *whole) {
    const plw_pattern *least = __real_minimise(whole);
    if (least->state_count > 4)
        memset((void *)(least->accepting + PLW_PATTERN_START), 0, least->state_count - 2);
    return least;
}

#elif defined(FAULTS_OF_gate)
WRAP(void, compare_sources, comparison *both) {
    __real_compare_sources(both);
    both->findings.count = 0;
}

#elif defined(FAULTS_OF_json)
static char *escape_nothing(char *out, plw_str text) {
    return (char *)memcpy(out, text.data, text.size) + text.size;
}

WRAP(const plw_kernels *, plw_kernels_available, size_t index) {
    static plw_kernels faulty;
    if (index > 0 || !IS_PLANTED("paths-differ"))
        return __real_plw_kernels_available(index);
    faulty = *__real_plw_kernels_available(0);
    faulty.escape = escape_nothing;
    return &faulty;
}

WRAP(plw_status, plw_value_encode, plw_str *json, const plw_value *in, void *arena,
     plw_error *err) {
    plw_value shorter = *in;
    shorter.count -= IS_PLANTED("writes-wrongly") && in->count > 1;
    return __real_plw_value_encode(json, &shorter, arena, err);
}
#endif
