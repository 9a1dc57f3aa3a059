/* The driver's actions and their answers. */
#include "common/core.h"

#include "driver_v1.h"

const char *plw_machine_action_name(const plw_machine *machine, size_t index) {
    const plw_action *action = machine->behaviour->actions;
    for (; action->name && index > 0; index--)
        action++;
    return action->name;
}

const char *plw_machine_event_name(const plw_machine *machine, size_t index) {
    const char *const *name = machine->behaviour->events;
    for (; *name && index > 0; index--)
        name++;
    return *name;
}

static void send_answer(plw_machine *core, const driver_v1_answer *answer) {
    plw_str line;
    plw_core_use_driver_limits(core);
    if (driver_v1_answer_encode(&line, answer, &core->scratch, NULL) == PLW_OK)
        plw_core_event(core, PLW_EVENT_ANSWER, line);
    else
        core->exhausted = true;
}

void plw_core_answer(plw_machine *core, plw_raw id, plw_str details) {
    driver_v1_details added = {0};
    plw_core_use_driver_limits(core);
    if (details.size && driver_v1_details_decode(&added, details, &core->scratch, NULL) != PLW_OK)
        core->exhausted = true;
    send_answer(core, &(driver_v1_answer){.id = id, .ok = true, .extra = added.extra});
}

void plw_core_refuse(plw_machine *core, plw_raw id, plw_str reason) {
    send_answer(core, &(driver_v1_answer){.id = id, .has_error = true, .error = reason});
}

bool plw_core_dispatch(plw_machine *core, const plw_action *actions, void *owner, plw_str line) {
    driver_v1_action wanted;
    plw_error err;
    plw_core_use_driver_limits(core);
    if (driver_v1_action_decode(&wanted, line, &core->scratch, NULL) != PLW_OK)
        return false;
    while (actions->name && !plw_str_equal(wanted.action, plw_str_from(actions->name)))
        actions++;
    if (actions->name && actions->run(owner, wanted.id, line, &err) != PLW_OK)
        plw_core_refuse(core, wanted.id, plw_core_describe(core, actions->name, &err));
    return actions->name;
}

static void refuse_line(plw_machine *core, plw_str line) {
    driver_v1_action wanted;
    plw_error err;
    if (driver_v1_action_decode(&wanted, line, &core->scratch, &err) == PLW_OK)
        plw_core_refuse(core, wanted.id,
                        plw_core_join(core, PLW_STR("there is no such action: "), wanted.action));
    else
        plw_core_refuse(core, PLW_STR("null"), plw_core_describe(core, "not an action", &err));
}

plw_status plw_machine_act(plw_machine *machine, plw_str line, plw_ms now) {
    plw_core_enter(machine, now);
    if (!plw_core_dispatch(machine, machine->behaviour->actions, machine, line))
        refuse_line(machine, line);
    return plw_core_leave(machine);
}
