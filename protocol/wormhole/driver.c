/* The driver's lines. */
#include "common/driver.h"

#include "wormhole_driver.h"

#include "plugwire/wormhole.h"

static plw_status publish(plw_order *order) {
    PLW_READ(order, wormhole_driver_publish, asked, order->line);
    /* The line is a `publish` with more members. */
    PLW_READ(order, wormhole_v1_publish, body, order->line);
    size_t reached;
    if (plw_wormhole_host_submit_notification(order->owner, asked.project, body.target,
                                              &body.message, order->now, &reached,
                                              order->err) != PLW_OK)
        return order->err->code;
    return PLW_DETAILS(order, wormhole_driver_receipt, .consumers = reached);
}

static plw_status has_consumer(plw_order *order) {
    PLW_READ(order, wormhole_driver_has_consumer, asked, order->line);
    return PLW_DETAILS(order, wormhole_driver_consumer_state,
                       .the_has_consumer = plw_wormhole_host_has_consumer(
                           order->owner, asked.project, asked.role, order->now));
}

static void tell_host(plw_telling *out, const void *event) {
    const plw_wormhole_host_event *told = event;
    const plw_wormhole_consumer *who = &told->as.consumer;
    PLW_REPORT(out, wormhole_driver_presence,
               .event = told->kind == PLW_WORMHOLE_HOST_CONNECTED
                            ? WORMHOLE_DRIVER_PRESENCE_EVENT_CONNECTED
                            : WORMHOLE_DRIVER_PRESENCE_EVENT_DISCONNECTED,
               .project = who->project, .role = who->role, .has_consumer = who->id.size > 0,
               .consumer = who->id, .has_undelivered = who->undelivered > 0,
               .undelivered = who->undelivered);
}

plw_machine *plw_wormhole_host_new(const plw_config *config) {
    static const plw_action actions[] = {{"publish", publish}, {"has_consumer", has_consumer}, {0}};
    static const char *const events[] = {"connected", "disconnected", NULL};
    static const plw_dialect dialect = {actions, events, tell_host, NULL};
    return plw_driver_attach(plw_wormhole_host_create(config, NULL), &dialect);
}

static void tell_plugin(plw_telling *out, const void *event) {
    const plw_wormhole_plugin_event *told = event;
    plw_tell_task(out, told->as.intent.task, told->as.intent.text);
}

plw_machine *plw_wormhole_plugin_new(const plw_config *config, unsigned port, plw_str project,
                                     plw_str role) {
    static const plw_dialect dialect = {.tell = tell_plugin};
    return plw_driver_attach(plw_wormhole_plugin_create(config, port, project, role, NULL),
                             &dialect);
}

plw_status plw_wormhole_plugin_finish(plw_machine *machine, uint64_t task, plw_ms now) {
    return plw_wormhole_plugin_end_intent(plw_wormhole_plugin_of(machine), task, now, NULL);
}
