/* The `ui:` requests, as the lines of an editor's window. */
#include "codehydra/driver.h"

#include "window_driver.h"

typedef window_driver_prompt_choices_item choice;

/* NULL if there are none, or memory runs out. */
static choice *add_choices(plw_telling *out, window_driver_prompt *prompt, size_t count) {
    choice *choices = count ? plw_arena_alloc(out->arena, count * sizeof *choices) : NULL;
    out->has_failed |= count && !choices;
    prompt->has_choices = true;
    prompt->choices = (window_driver_prompt_choices){choices, choices ? count : 0};
    return choices;
}

static window_driver_prompt notification(plw_telling *out,
                                         const codehydra_v2_ui_show_notification_request *request) {
    static const window_driver_prompt_kind kinds[] = {
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_INFO] = WINDOW_DRIVER_PROMPT_KIND_INFO,
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_WARNING] =
            WINDOW_DRIVER_PROMPT_KIND_WARNING,
        [CODEHYDRA_V2_UI_SHOW_NOTIFICATION_REQUEST_SEVERITY_ERROR] =
            WINDOW_DRIVER_PROMPT_KIND_ERROR};
    window_driver_prompt prompt = {
        .kind = kinds[request->severity], .has_text = true, .text = request->message};
    choice *choices = add_choices(out, &prompt, request->actions.count);
    for (size_t i = 0; choices && i < prompt.choices.count; i++)
        choices[i] = (choice){.label = request->actions.items[i]};
    return prompt;
}

static window_driver_prompt quick_pick(plw_telling *out,
                                       const codehydra_v2_ui_show_quick_pick_request *request) {
    window_driver_prompt prompt = {.kind = WINDOW_DRIVER_PROMPT_KIND_PICK,
                                   .has_title = request->has_title,
                                   .title = request->title,
                                   .has_placeholder = request->has_placeholder,
                                   .placeholder = request->placeholder};
    choice *choices = add_choices(out, &prompt, request->items.count);
    for (size_t i = 0; choices && i < prompt.choices.count; i++) {
        const codehydra_v2_ui_show_quick_pick_request_items_item *item = &request->items.items[i];
        choices[i] = (choice){.label = item->label,
                              .has_description = item->has_description,
                              .description = item->description,
                              .has_detail = item->has_detail,
                              .detail = item->detail};
    }
    return prompt;
}

static window_driver_prompt input_box(const codehydra_v2_ui_show_input_box_request *request) {
    return (window_driver_prompt){.kind = WINDOW_DRIVER_PROMPT_KIND_INPUT,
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
}

static void tell_prompt(plw_telling *out, uint64_t number, window_driver_prompt prompt) {
    prompt.prompt = number;
    plw_tell(out, PLW_EVENT_REPORT, 0,
             window_driver_prompt_encode(&out->text, &prompt, out->arena, NULL));
}

void plw_codehydra_tell_ui(plw_telling *out, const plw_codehydra_ui *shown) {
    const codehydra_v2_host_message *message = &shown->message;
    const codehydra_v2_ui_status_bar_update_request *item =
        &message->as.ui_status_bar_update.request;
    if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_NOTIFICATION)
        tell_prompt(out, shown->prompt,
                    notification(out, &message->as.ui_show_notification.request));
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_QUICK_PICK)
        tell_prompt(out, shown->prompt, quick_pick(out, &message->as.ui_show_quick_pick.request));
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_SHOW_INPUT_BOX)
        tell_prompt(out, shown->prompt, input_box(&message->as.ui_show_input_box.request));
    else if (message->kind == CODEHYDRA_V2_HOST_MESSAGE_UI_STATUS_BAR_DISPOSE)
        PLW_REPORT(out, window_driver_status_bar,
                   .item = message->as.ui_status_bar_dispose.request.id);
    else
        PLW_REPORT(out, window_driver_status_bar, .item = item->id, .shown = true, .has_text = true,
                   .text = item->text, .has_tooltip = item->has_tooltip, .tooltip = item->tooltip,
                   .has_command = item->has_command, .command = item->command,
                   .has_color = item->has_color, .color = item->color);
}
