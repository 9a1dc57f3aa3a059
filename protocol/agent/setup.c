/* What holds for OpenCode in every workspace. */
#include "agent/adapter.h"

#define RELEASES "https://github.com/anomalyco/opencode/releases/download"

plw_status plw_setup_get_info(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    static const struct {
        const char *name;
        const char *archive;
        const char *program;
    } platforms[] = {[AGENT_V1_SYSTEM_PLATFORM_LINUX] = {"linux", "tar.gz", "opencode"},
                     [AGENT_V1_SYSTEM_PLATFORM_DARWIN] = {"darwin", "zip", "opencode"},
                     [AGENT_V1_SYSTEM_PLATFORM_WIN32] = {"windows", "zip", "opencode.exe"}};
    adapter *self = plw_adapter_of(peer);
    plw_raw result;
    RPC_READ(agent_v1_get_setup_info, asked);
    agent_v1_system_platform platform =
        asked.params.has_platform ? asked.params.platform : self->own_system.platform;
    agent_v1_system_arch arch = asked.params.has_arch ? asked.params.arch : self->own_system.arch;
    agent_v1_setup_info info = {
        .version = PLW_STR(PLW_AGENT_OPENCODE_VERSION),
        .binaryPath = plw_str_from(platforms[platform].program),
        .has_binaryUrl = true,
        .binaryUrl = plw_core_format(
            &self->core, RELEASES "/v" PLW_AGENT_OPENCODE_VERSION "/opencode-%s-%s.%s",
            platforms[platform].name, arch == AGENT_V1_SYSTEM_ARCH_ARM64 ? "arm64" : "x64",
            platforms[platform].archive),
        .wrapperEntryPoint = self->wrapper};
    if (agent_v1_setup_info_encode(&result, &info, &self->core.scratch, NULL) == PLW_OK)
        plw_rpc_respond(peer, message->ticket, result);
    else
        plw_adapter_fail(self, message->ticket, AGENT_V1_ERROR_CODE_CONFIG_ERROR,
                         PLW_STR("the wrapper's path is not absolute, or not UTF-8"));
    return PLW_OK;
}

plw_status plw_setup_generate_config(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_generate_config_file, asked);
    EMIT(peer->core, PLW_AGENT_ADAPTER_WRITE_CONFIG, .as.config = {message->ticket, asked.params});
    return PLW_OK;
}

plw_status plw_agent_adapter_report_written(adapter *self, uint64_t task, const char *error,
                                            plw_ms now) {
    plw_machine *machine = &self->core;
    plw_core_enter(machine, now);
    if (error)
        plw_adapter_fail(self, task, AGENT_V1_ERROR_CODE_CONFIG_ERROR,
                         plw_core_format(machine, "the file cannot be written: %s", error));
    else
        plw_rpc_respond(&self->host, task, PLW_STR("{}"));
    return plw_core_leave(machine);
}

plw_status plw_setup_get_commands(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_get_startup_commands, asked);
    plw_rpc_respond(peer, message->ticket, PLW_STR("{\"commands\":[\"opencode.openTerminal\"]}"));
    return PLW_OK;
}
