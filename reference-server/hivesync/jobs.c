#include "desktop.h"

#include <stdlib.h>

void job_reply(const job *done, const hivesync_v1_host_message *replies, size_t count) {
    plw_program *program = &done->desktop->server->program;
    plw_loop_pump(program->loop,
                  plw_hivesync_host_submit_replies(done->desktop->host, done->task, replies, count,
                                                   plw_loop_now(program->loop), NULL));
}

void job_fail(const job *done, hivesync_v1_error_payload error) {
    job_reply(done,
              &(hivesync_v1_host_message){.kind = HIVESYNC_V1_HOST_MESSAGE_ERROR,
                                          .as.error.payload = error},
              1);
}

void job_drop_request(job *answered) {
    plw_arena_free(&answered->arena);
    plw_arena_init(&answered->arena);
    answered->request = (hivesync_v1_plugin_message){0};
}

static void on_timer_closed(uv_handle_t *timer) {
    job *done = timer->data;
    plw_arena_free(&done->arena);
    free(done->archive);
    free(done->patched.firsts);
    free(done);
}

void job_free(job *done) {
    uv_close((uv_handle_t *)&done->timer, on_timer_closed);
}

static const project *project_of(const job *added) {
    const hivesync_v1_apply_refactor_payload *refactor = &added->request.as.apply_refactor.payload;
    const hivesync_v1_open_external_diff_payload *diff =
        &added->request.as.open_external_diff.payload;
    switch (added->request.kind) {
    case HIVESYNC_V1_PLUGIN_MESSAGE_APPLY_REFACTOR:
        return projects_find(added->desktop, refactor->has_project_id, refactor->project_id);
    case HIVESYNC_V1_PLUGIN_MESSAGE_OPEN_EXTERNAL_DIFF:
        return projects_find(added->desktop, diff->has_project_id, diff->project_id);
    default:
        return projects_find(added->desktop, true,
                             added->request.as.request_preview.payload.project_id);
    }
}

void job_begin(void *self, const plw_event *line) {
    plw_program *program = self;
    const plw_hivesync_host_event *event = line->typed;
    if (event->kind != PLW_HIVESYNC_HOST_REQUEST)
        return;
    job *added = calloc(1, sizeof *added);
    if (!added) {
        plw_loop_pump(program->loop, PLW_ERR_MEMORY);
        return;
    }
    added->desktop = program->state;
    added->task = event->as.request.task;
    uv_timer_init(plw_loop_uv(program->loop), &added->timer);
    added->timer.data = added->work.data = added;
    plw_arena_init(&added->arena);
    added->arena.max_depth = plw_machine_config(program->machine)->max_depth;
    if (PLW_COPY(hivesync_v1_plugin_message, &added->request, &event->as.request.message,
                 &added->arena) != PLW_OK ||
        program->stopping) {
        job_fail(added, (hivesync_v1_error_payload){
                            .code = PLW_STR("busy"),
                            .message = PLW_STR("The desktop cannot take the request now.")});
        job_free(added);
        return;
    }
    added->project = project_of(added);
    if (!added->project) {
        job_fail(added,
                 (hivesync_v1_error_payload){.code = PLW_STR("no_project"),
                                             .message = PLW_STR("There is no such project.")});
        job_free(added);
    } else if (added->request.kind == HIVESYNC_V1_PLUGIN_MESSAGE_APPLY_REFACTOR) {
        refactors_begin(added);
    } else if (added->request.kind == HIVESYNC_V1_PLUGIN_MESSAGE_OPEN_EXTERNAL_DIFF) {
        diffs_begin(added);
    } else {
        previews_begin(added);
    }
}

void desktop_go_on(desktop *self) {
    previews_go_on(self);
    refactors_go_on(self);
    if (self->server->program.stopping && !self->refactors && !self->builds && !self->viewers)
        plw_loop_stop(self->server->program.loop);
}

void desktop_crash(desktop *self) {
    plw_program *program = &self->server->program;
    plw_loop_pump(program->loop,
                  plw_hivesync_host_submit_crash(self->host, plw_loop_now(program->loop)));
    server_stop(self->server);
    self->server->failed = true;
}
