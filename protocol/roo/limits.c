/* How much an extension may send and use. */
#include "roo/host.h"

#include <inttypes.h>

#define MIB ((double)(1 << 20))
#define BURST_BYTES (64 * MIB)
#define BYTES_PER_SECOND (8 * MIB)
/* So that a quiet extension can run for ever. */
#define FREE_CPU_MS_PER_SECOND 100
#define MOST_PROCESSES 64

/* Returns all that is spent, with `amount`. */
static double spend(allowance *from, double amount, double per_second, plw_ms now) {
    double regained = per_second * (double)(now - from->time) / 1000;
    *from = (allowance){(from->spent > regained ? from->spent - regained : 0) + amount, now};
    return from->spent;
}

bool plw_roo_admit(roo_extension *extension, rpc_ticket ticket) {
    plw_ms now = extension->host->core.now;
    if (spend(&extension->calls, 0, ROO_V1_CALLS_PER_SECOND, now) + 1 <= ROO_V1_BURST_CALLS) {
        extension->calls.spent++;
        return true;
    }
    plw_rpc_fail(&extension->peer, ticket, ROO_V1_RATE_LIMITED,
                 PLW_STR("too many calls; try again later"), ROO_NO_DATA);
    if (spend(&extension->refusals, 1, ROO_V1_CALLS_PER_SECOND, now) > ROO_V1_FLOOD_CALLS)
        plw_roo_halt(extension, PLW_ROO_STOP_FLOOD,
                     PLW_STR("it keeps sending more messages than the rate limit allows"));
    return false;
}

/* Standard error has an allowance of its own, so that debugging prints cost nothing else. */
bool plw_roo_admit_line(roo_extension *extension) {
    plw_machine *core = &extension->host->core;
    if (spend(&extension->lines, 0, ROO_V1_CALLS_PER_SECOND, core->now) + 1 <= ROO_V1_BURST_CALLS) {
        extension->lines.spent++;
        return true;
    }
    if (!extension->has_lost_lines)
        plw_core_log(core, "%s: lines of standard error beyond the rate limit are dropped",
                     extension->name.data);
    extension->has_lost_lines = true;
    return false;
}

bool plw_roo_admit_bytes(roo_extension *extension, size_t size) {
    if (spend(&extension->bytes, (double)size, BYTES_PER_SECOND, extension->host->core.now) <=
        BURST_BYTES)
        return true;
    plw_roo_halt(extension, PLW_ROO_STOP_FLOOD, PLW_STR("it sends too many bytes"));
    return false;
}

void plw_roo_check_usage(roo_extension *extension, plw_roo_usage usage) {
    plw_machine *core = &extension->host->core;
    const plw_roo_host_options *options = &extension->host->options;
    plw_ms added = usage.cpu > extension->cpu_seen ? usage.cpu - extension->cpu_seen : 0;
    extension->cpu_seen += added;
    double cpu = spend(&extension->cpu, (double)added, FREE_CPU_MS_PER_SECOND, core->now);
    if (options->most_memory && usage.memory > options->most_memory)
        plw_roo_halt(extension, PLW_ROO_STOP_MEMORY,
                     plw_core_format(core, "it uses more than %" PRIu64 " MiB of memory",
                                     options->most_memory >> 20));
    else if (usage.processes > MOST_PROCESSES)
        plw_roo_halt(extension, PLW_ROO_STOP_FLOOD,
                     plw_core_format(core, "it has more than %d processes", MOST_PROCESSES));
    else if (options->most_cpu && cpu > (double)options->most_cpu)
        plw_roo_halt(extension, PLW_ROO_STOP_CPU,
                     plw_core_format(core, "it has used %" PRIu64 " ms of CPU without an answer",
                                     options->most_cpu));
}
