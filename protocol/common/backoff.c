#include "common/backoff.h"

plw_ms plw_backoff_next(plw_backoff *backoff, const plw_machine *core) {
    unsigned char chance;
    plw_ms pause = backoff->first << backoff->attempts;
    backoff->attempts += pause < backoff->longest;
    core->config.random(&chance, sizeof chance);
    pause += pause * chance / 1024;
    return plw_core_scaled(core, pause < backoff->longest ? pause : backoff->longest);
}
