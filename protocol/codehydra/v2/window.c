/* The `ui:` requests, as events for the owner's window. */
#include "codehydra/v2/plugin.h"

#include "plugwire/internal/text.h"

#include <string.h>

/* Each makes the `data` of a prompt's ack. `answer` is NULL if the prompt was dismissed. */
typedef struct prompt_kind {
    plw_status (*encode)(plw_raw *data, const plw_str *answer, plw_arena *arena);
} prompt_kind;

static plw_status encode_pressed(plw_raw *data, const plw_str *answer, plw_arena *arena) {
    codehydra_v2_pressed pressed = {.action.kind = CODEHYDRA_V2_PRESSED_ACTION_NULL};
    if (answer)
        pressed.action =
            (codehydra_v2_pressed_action){CODEHYDRA_V2_PRESSED_ACTION_STRING, {*answer}};
    return codehydra_v2_pressed_encode(data, &pressed, arena, NULL);
}

static plw_status encode_picked(plw_raw *data, const plw_str *answer, plw_arena *arena) {
    codehydra_v2_picked picked = {.selected.kind = CODEHYDRA_V2_PICKED_SELECTED_NULL};
    if (answer)
        picked.selected =
            (codehydra_v2_picked_selected){CODEHYDRA_V2_PICKED_SELECTED_STRING, {*answer}};
    return codehydra_v2_picked_encode(data, &picked, arena, NULL);
}

static plw_status encode_typed(plw_raw *data, const plw_str *answer, plw_arena *arena) {
    codehydra_v2_typed typed = {.value.kind = CODEHYDRA_V2_TYPED_VALUE_NULL};
    if (answer)
        typed.value = (codehydra_v2_typed_value){CODEHYDRA_V2_TYPED_VALUE_STRING, {*answer}};
    return codehydra_v2_typed_encode(data, &typed, arena, NULL);
}

static const prompt_kind notification = {encode_pressed};
static const prompt_kind quick_pick = {encode_picked};
static const prompt_kind input_box = {encode_typed};

static void end_prompt(plugin_v2 *self, plw_call *open, const plw_str *answer) {
    const prompt_kind *kind = open->about;
    codehydra_v1_result result = {.kind = CODEHYDRA_V1_RESULT_SUCCESS, .as.success.has_data = true};
    uint64_t id;
    memcpy(&id, open->caller.data, sizeof id);
    plw_call_end(open);
    if (kind->encode(&result.as.success.data, answer, &self->base.core.scratch) != PLW_OK)
        result = plw_codehydra_failure(PLW_STR("The answer cannot be sent"));
    plw_codehydra_ack(&self->base, id, result);
}

static void open_prompt(plugin_v2 *self, const sio_packet *event, const prompt_kind *kind,
                        window_driver_prompt *prompt) {
    plw_machine *core = &self->base.core;
    plw_call *open = plw_call_begin(&self->prompts, PLW_KEY_OF(event->id), PLW_NEVER);
    plw_str line;
    if (!open) {
        plw_codehydra_ack_event(self, event,
                                plw_codehydra_failure(PLW_STR("Too many prompts are open")));
        return;
    }
    open->about = kind;
    prompt->prompt = open->number;
    plw_core_use_driver_limits(core);
    plw_core_report(core, window_driver_prompt_encode(&line, prompt, &core->scratch, NULL), &line);
    if (!event->has_id)
        plw_call_end(open);
    else if (kind == &notification && !prompt->choices.count)
        end_prompt(self, open, NULL);
}

/* NULL if there are none, or memory runs out. */
static window_driver_prompt_choices_item *add_choices(plugin_v2 *self, window_driver_prompt *prompt,
                                                      size_t count) {
    plw_machine *core = &self->base.core;
    window_driver_prompt_choices_item *choices =
        count ? plw_core_check(core, plw_arena_alloc(&core->scratch, count * sizeof *choices))
              : NULL;
    prompt->has_choices = true;
    prompt->choices = (window_driver_prompt_choices){choices, choices ? count : 0};
    return choices;
}

static void show_notification(plugin_v2 *self,
                              const codehydra_v2_ui_show_notification_request *request,
                              const sio_packet *event) {
    static const window_driver_prompt_kind kinds[] = {
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_INFO] = WINDOW_DRIVER_PROMPT_KIND_INFO,
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_WARNING] =
            WINDOW_DRIVER_PROMPT_KIND_WARNING,
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_ERROR] =
            WINDOW_DRIVER_PROMPT_KIND_ERROR};
    window_driver_prompt prompt = {
        .kind = kinds[request->severity], .has_text = true, .text = request->message};
    window_driver_prompt_choices_item *choices = add_choices(self, &prompt, request->actions.count);
    for (size_t i = 0; choices && i < prompt.choices.count; i++)
        choices[i] = (window_driver_prompt_choices_item){.label = request->actions.items[i]};
    open_prompt(self, event, &notification, &prompt);
}

static void show_quick_pick(plugin_v2 *self, const codehydra_v2_ui_show_quick_pick_request *request,
                            const sio_packet *event) {
    window_driver_prompt prompt = {.kind = WINDOW_DRIVER_PROMPT_KIND_PICK,
                                   .has_title = request->has_title,
                                   .title = request->title,
                                   .has_placeholder = request->has_placeholder,
                                   .placeholder = request->placeholder};
    window_driver_prompt_choices_item *choices = add_choices(self, &prompt, request->items.count);
    for (size_t i = 0; choices && i < prompt.choices.count; i++) {
        const codehydra_v2_ui_show_quick_pick_request_items_item *item = &request->items.items[i];
        choices[i] = (window_driver_prompt_choices_item){.label = item->label,
                                                         .has_description = item->has_description,
                                                         .description = item->description,
                                                         .has_detail = item->has_detail,
                                                         .detail = item->detail};
    }
    open_prompt(self, event, &quick_pick, &prompt);
}

static void show_input_box(plugin_v2 *self, const codehydra_v2_ui_show_input_box_request *request,
                           const sio_packet *event) {
    window_driver_prompt prompt = {.kind = WINDOW_DRIVER_PROMPT_KIND_INPUT,
                                   .has_text = request->has_prompt,
                                   .text = request->prompt,
                                   .has_title = request->has_title,
                                   .title = request->title,
                                   .has_placeholder = request->has_placeholder,
                                   .placeholder = request->placeholder,
                                   .has_value = request->has_value,
                                   .value = request->value,
                                   .has_password = request->has_password,
                                   .password = request->password};
    open_prompt(self, event, &input_box, &prompt);
}

static void change_status_bar(plugin_v2 *self, const window_driver_status_bar *item,
                              const sio_packet *event) {
    plw_machine *core = &self->base.core;
    plw_str line;
    plw_core_report(core, window_driver_status_bar_encode(&line, item, &core->scratch, NULL),
                    &line);
    plw_codehydra_ack_event(self, event,
                            (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
}

static void update_status_bar(plugin_v2 *self,
                              const codehydra_v2_ui_status_bar_update_request *request,
                              const sio_packet *event) {
    window_driver_status_bar item = {.item = request->id,
                                     .shown = true,
                                     .has_text = true,
                                     .text = request->text,
                                     .has_tooltip = request->has_tooltip,
                                     .tooltip = request->tooltip,
                                     .has_command = request->has_command,
                                     .command = request->command,
                                     .has_color = request->has_color,
                                     .color = request->color};
    change_status_bar(self, &item, event);
}

void plw_codehydra_show(plugin_v2 *self, const codehydra_v2_host_message *message,
                        const sio_packet *event) {
    if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_NOTIFICATION)
        show_notification(self, &message->as.ui_show_notification.request, event);
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_QUICK_PICK)
        show_quick_pick(self, &message->as.ui_show_quick_pick.request, event);
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_INPUT_BOX)
        show_input_box(self, &message->as.ui_show_input_box.request, event);
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_STATUS_BAR_UPDATE)
        update_status_bar(self, &message->as.ui_status_bar_update.request, event);
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_STATUS_BAR_DISPOSE)
        change_status_bar(
            self, &(window_driver_status_bar){.item = message->as.ui_status_bar_dispose.request.id},
            event);
}

plw_status plw_codehydra_answer_prompt(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plugin_v2 *self = owner;
    window_driver_answer_prompt asked;
    if (window_driver_answer_prompt_decode(&asked, line, &self->base.core.scratch, err) != PLW_OK)
        return err->code;
    plw_call *open = plw_call_find(&self->prompts, asked.prompt);
    if (!open)
        return plw_error_set(err, PLW_ERR_STATE, "no such prompt waits for an answer");
    end_prompt(self, open, asked.has_answer ? &asked.answer : NULL);
    plw_core_answer(&self->base.core, id, PLW_STR(""));
    return PLW_OK;
}
