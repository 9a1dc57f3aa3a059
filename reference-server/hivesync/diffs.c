/* The external diff viewer. */
#include "desktop.h"

#include "hivesync_driver.h"

#include <string.h>
#include <utlist.h>

#define MOST_VIEWERS 32

static void on_viewer_end(void *owner, int status, int signal_number) {
    job *done = owner;
    desktop *self = done->desktop;
    /* diff itself exits with 1 for files that differ, so the code tells nothing. */
    (void)status;
    (void)signal_number;
    DL_DELETE(self->viewers, done);
    job_free(done);
    desktop_go_on(self);
}

static void report(job *opened, const hivesync_v1_open_external_diff_payload *asked) {
    hivesync_driver_open_diff event = {.project_id = opened->project->id,
                                       .file_path = asked->file_path,
                                       .diff_id = asked->diff_id};
    plw_str line;
    opened->arena.max_size = SIZE_MAX / 4;
    if (hivesync_driver_open_diff_encode(&line, &event, &opened->arena, NULL) == PLW_OK)
        plw_program_report(&opened->desktop->server->program, line);
}

/* False after a reply that says why not. */
static bool start_viewer(job *added, const char *file, plw_str diff_id) {
    desktop *self = added->desktop;
    const placeholder values[] = {{"{file}", file},
                                  {"{diff_id}", diff_id.data},
                                  {"{project_id}", added->project->id.data},
                                  {0}};
    size_t open;
    const job *each;
    DL_COUNT(self->viewers, each, open);
    if (diff_id.data[0] == '-' || strlen(diff_id.data) != diff_id.size) {
        job_fail(
            added,
            (hivesync_v1_error_payload){
                .code = PLW_STR("invalid_payload"),
                .message = PLW_STR(
                    "The diff_id starts with a dash or holds NUL, so no viewer can be given it."),
                .has_pointer = true,
                .pointer = PLW_STR("/payload/diff_id")});
        return false;
    }
    if (open >= MOST_VIEWERS) {
        job_fail(added, (hivesync_v1_error_payload){
                            .code = PLW_STR("busy"),
                            .message = PLW_STR("There are too many diff viewers.")});
        return false;
    }
    int status = command_start(added, self->diff_command, values, on_viewer_end);
    if (status != 0)
        job_fail(added, (hivesync_v1_error_payload){
                            .code = PLW_STR("diff_failure"),
                            .message = PLW_STR("The diff viewer cannot be started."),
                            .has_details = true,
                            .details = plw_str_from(uv_strerror(status))});
    return status == 0;
}

void diffs_begin(job *added) {
    const hivesync_v1_open_external_diff_payload *asked =
        &added->request.as.open_external_diff.payload;
    const char *file = projects_place(added, asked->file_path);
    if (file &&
        (!added->desktop->diff_command.count || start_viewer(added, file, asked->diff_id))) {
        report(added, asked);
        job_reply(added, NULL, 0);
    }
    job_drop_request(added);
    if (added->child)
        DL_APPEND(added->desktop->viewers, added);
    else
        job_free(added);
}

void diffs_stop(desktop *self) {
    for (job *each = self->viewers; each; each = each->next)
        plw_child_stop(each->child);
}
