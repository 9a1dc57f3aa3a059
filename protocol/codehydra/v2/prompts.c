/* The `ui:` requests, from their event to their ack. */
#include "codehydra/v2/plugin.h"

/* The member of an ack's `data` that has the answer. It is the `about` of each prompt. */
static const char notification[] = "action";
static const char quick_pick[] = "selected";
static const char input_box[] = "value";

static void end_prompt(plugin_v2 *self, plw_call *open, const plw_str *answer) {
    plw_str member = plw_str_from(open->about);
    plw_arena *scratch = &self->base.core.scratch;
    plw_raw value = PLW_STR("null");
    codehydra_v1_result result = {.kind = CODEHYDRA_V1_RESULT_SUCCESS, .as.success.has_data = true};
    uint64_t id = plw_call_end(open);
    if ((answer && PLW_ENCODE(plw_str, &value, answer, scratch, NULL) != PLW_OK) ||
        plw_raw_set_member(&result.as.success.data, member, value, scratch) != PLW_OK)
        result = plw_codehydra_failure(PLW_STR("The answer cannot be sent"));
    plw_codehydra_ack(&self->base, id, result);
}

static void open_prompt(plugin_v2 *self, const codehydra_v2_host_message *message,
                        const sio_packet *event, const char *kind) {
    plw_call *open = plw_call_begin_tagged(&self->prompts, event->id, PLW_NEVER);
    if (!open) {
        plw_codehydra_ack_event(self, event,
                                plw_codehydra_failure(PLW_STR("Too many prompts are open")));
        return;
    }
    open->about = kind;
    EMIT(&self->base.core, PLW_CODEHYDRA_PLUGIN_UI, .as.ui = {*message, open->number});
    if (!event->has_id)
        plw_call_end(open);
    else if (kind == notification && !message->as.ui_show_notification.request.actions.count)
        end_prompt(self, open, NULL);
}

void plw_codehydra_show(plugin_v2 *self, const codehydra_v2_host_message *message,
                        const sio_packet *event) {
    if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_NOTIFICATION) {
        open_prompt(self, message, event, notification);
    } else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_QUICK_PICK) {
        open_prompt(self, message, event, quick_pick);
    } else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_INPUT_BOX) {
        open_prompt(self, message, event, input_box);
    } else if (plw_codehydra_request_of(message->kind)) {
        EMIT(&self->base.core, PLW_CODEHYDRA_PLUGIN_UI, .as.ui.message = *message);
        plw_codehydra_ack_event(self, event,
                                (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
    }
}

static plw_status answer_prompt(plugin_v2 *self, uint64_t prompt, const plw_str *answer,
                                plw_error *err) {
    plw_call *open = self->base.is_v2 ? plw_call_find(&self->prompts, prompt) : NULL;
    if (!open)
        return plw_error_set(err, PLW_ERR_STATE, "no such prompt waits for an answer");
    end_prompt(self, open, answer);
    return PLW_OK;
}

plw_status plw_codehydra_v2_plugin_submit_answer(plugin *self, uint64_t prompt,
                                                 const plw_str *answer, plw_ms now,
                                                 plw_error *err) {
    return PLW_CALL(&self->core, answer_prompt((plugin_v2 *)self, prompt, answer, err));
}
