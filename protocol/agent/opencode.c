#include "agent/opencode.h"

#include "agent/activity.h"

#include <ctype.h>
#include <string.h>

/* Early releases of version 1 do not state their version. */
static const opencode_api early_1 = {
    1, "/event", "/path", "/session", "roots=true", "/session/status", {"/permission"}};
static const opencode_api version_1 = {
    1,
    "/event",
    "/path",
    "/session",
    "roots=true",
    "/session/status",
    {"/permission", "/question", "/api/permission/request", "/api/question/request"}};
static const opencode_api version_2 = {2,
                                       "/api/event",
                                       "/api/location",
                                       "/api/session",
                                       "parentID=null&archived=false",
                                       "/api/session/active",
                                       {"/api/permission/request", "/api/form"}};

/* Each version answers the other's request with its web page and the status 200. */
static const struct {
    const char *target;
    const opencode_api *api;
} questions[] = {{"/global/health", &version_1}, {"/api/info", &version_2}, {"/path", &early_1}};

const char *plw_greeting_target(const greeting *self, unsigned *major) {
    *major = questions[self->answers].api->major;
    return questions[self->answers].target;
}

static bool starts_with(plw_str text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static greeting_result take_version(greeting *self, plw_machine *core, plw_str version,
                                    plw_str *why) {
    size_t size = 0;
    if (starts_with(version, "1."))
        self->api = &version_1;
    else if (starts_with(version, "2."))
        self->api = &version_2;
    /* A development build is "local" or "0.0.0-...", and goes by the request that it has. */
    else if (starts_with(version, "0.") || !isdigit((unsigned char)version.data[0]))
        self->api = questions[self->answers].api;
    else
        while (size < version.size && size < 40 && version.data[size] > ' ' &&
               version.data[size] <= '~')
            size++;
    if (self->api)
        return GREETING_KNOWN;
    *why = plw_core_format(core, "is OpenCode %.*s, and this adapter knows only versions 1 and 2",
                           (int)size, version.data);
    return GREETING_REFUSED;
}

greeting_result plw_greeting_take(greeting *self, plw_machine *core, const plw_input *response,
                                  plw_str *why) {
    bool succeeded = response->code / 100 == 2;
    plw_value body;
    if (response->code == 401) {
        *why = PLW_STR("wants a password that this adapter does not have");
        return GREETING_REFUSED;
    }
    /* Version 2 says this while it opens its database. */
    if (response->code == 503)
        return GREETING_NOT_READY;
    self->has_met_fault |= response->code >= 500;
    if (self->answers + 1 < PLW_COUNT_OF(questions)) {
        if (succeeded && plw_value_decode(&body, response->data, &core->scratch, NULL) == PLW_OK &&
            plw_agent_text_of(&body, "version").size)
            return take_version(self, core, plw_agent_text_of(&body, "version"), why);
        self->answers++;
        return GREETING_GOES_ON;
    }
    if (succeeded && !starts_with(response->data, "<")) {
        self->api = &early_1;
        return GREETING_KNOWN;
    }
    *why = PLW_STR("has the API of neither OpenCode 1 nor OpenCode 2");
    return succeeded && !self->has_met_fault ? GREETING_REFUSED : GREETING_NOT_READY;
}
