/* Refactorings run on another thread, one at a time and in the order that they came. */
#include "desktop.h"

#include <inttypes.h>
#include <utlist.h>

static void patch(uv_work_t *work) {
    job *running = work->data;
    const hivesync_v1_apply_refactor_payload *asked = &running->request.as.apply_refactor.payload;
    running->patched =
        patch_apply(running->project->root, asked->changes.items, asked->changes.count);
}

static void reply_applied(job *done, const hivesync_v1_change *changes) {
    size_t count = done->patched.file_count;
    hivesync_v1_host_message *replies = plw_arena_alloc(&done->arena, count * sizeof *replies);
    if (!replies) {
        desktop_crash(done->desktop);
        return;
    }
    for (size_t i = 0; i < count; i++)
        replies[i] = (hivesync_v1_host_message){
            .kind = HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED,
            .as.refactor_applied.payload = {.success = true,
                                            .file_path = changes[done->patched.firsts[i]].file}};
    job_reply(done, replies, count);
}

static void on_patched(uv_work_t *work, int status) {
    job *done = work->data;
    desktop *self = done->desktop;
    const hivesync_v1_change *changes = done->request.as.apply_refactor.payload.changes.items;
    plw_str reason = plw_str_from(done->patched.reason);
    plw_str culprit = changes[done->patched.culprit].file;
    (void)status;
    plw_program_log_capped(&self->server->program, "request %" PRIu64 " changed %zu files. %s",
                           done->task, done->patched.file_count, reason.data);
    if (done->patched.outcome == PATCH_APPLIED)
        reply_applied(done, changes);
    else if (done->patched.outcome == PATCH_REFUSED)
        job_reply(done,
                  &(hivesync_v1_host_message){
                      .kind = HIVESYNC_V1_HOST_MESSAGE_REFACTOR_FAILED,
                      .as.refactor_failed.payload = {.reason = reason, .file_path = culprit}},
                  1);
    else if (done->patched.outcome == PATCH_CONFLICT)
        job_fail(done, (hivesync_v1_error_payload){.code = PLW_STR("patch_conflict"),
                                                   .message = reason,
                                                   .has_details = true,
                                                   .details = culprit});
    else
        desktop_crash(self);
    DL_DELETE(self->refactors, done);
    job_free(done);
    self->patching = false;
    desktop_go_on(self);
}

void refactors_go_on(desktop *self) {
    job *first = self->refactors;
    if (!first || self->patching || (self->packs && self->builds))
        return;
    self->patching = true;
    uv_queue_work(first->timer.loop, &first->work, patch, on_patched);
}

void refactors_begin(job *added) {
    DL_APPEND(added->desktop->refactors, added);
    desktop_go_on(added->desktop);
}

/* The one that runs is let finish, and is answered. */
void refactors_stop(desktop *self) {
    for (job *each = self->patching ? self->refactors->next : self->refactors, *next; each;
         each = next) {
        next = each->next;
        DL_DELETE(self->refactors, each);
        job_free(each);
    }
}
