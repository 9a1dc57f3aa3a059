/* Preview builds, and the tokens that stand for them until they lapse. */
#include "desktop.h"

#include "hivesync_driver.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#define MOST_BUILDS 4
#define MOST_PREVIEWS 1024

static const char *list_of(const job *build, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s" LIST_ENDING, build->archive);
    return path;
}

static void discard(job *done) {
    char list[PATH_MAX];
    if (done->archive) {
        unlink(done->archive);
        unlink(list_of(done, list));
    }
    done->desktop->preview_count--;
    job_free(done);
}

static void on_lapse(uv_timer_t *timer) {
    job *lapsed = timer->data;
    DL_DELETE(lapsed->desktop->previews, lapsed);
    discard(lapsed);
}

/* The build's own output stays off the wire, since it may hold credentials. */
static void fail(job *failed, const char *details) {
    plw_program_log_capped(&failed->desktop->server->program,
                           "the build of request %" PRIu64 " failed: %s", failed->task, details);
    job_fail(failed, (hivesync_v1_error_payload){.code = PLW_STR("build_failure"),
                                                 .message = PLW_STR("The preview build failed."),
                                                 .has_details = true,
                                                 .details = plw_str_from(details),
                                                 .has_timed_out = failed->timed_out,
                                                 .timed_out = failed->timed_out});
    discard(failed);
}

static void announce(job *built) {
    desktop *self = built->desktop;
    uint64_t now = (uint64_t)time(NULL);
    built->expires_at = now + self->preview_lifetime;
    job_drop_request(built);
    DL_APPEND(self->previews, built);
    uv_timer_start(&built->timer, on_lapse, self->preview_lifetime * 1000, 0);
    plw_hivesync_host_set_preview_time(self->host, now);
    job_reply(built,
              &(hivesync_v1_host_message){
                  .kind = HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY,
                  .as.preview_ready.payload = {.preview_token = plw_str_from(built->token),
                                               .expires_at = built->expires_at,
                                               .has_project_id = true,
                                               .project_id = built->project->id}},
              1);
}

static void on_build_end(void *owner, int status, int signal_number) {
    job *done = owner;
    desktop *self = done->desktop;
    char details[64];
    DL_DELETE(self->builds, done);
    snprintf(details, sizeof details, "it %s", plw_child_describe(status, signal_number).text);
    if (self->server->program.stopping)
        discard(done);
    else if (done->timed_out || status || signal_number)
        fail(done, done->timed_out ? "it took too long" : details);
    else
        announce(done);
    desktop_go_on(self);
}

static void stop_build(job *running) {
    running->packed.is_cancelled = true;
    if (running->child)
        plw_child_stop(running->child);
}

static void on_build_timeout(uv_timer_t *timer) {
    job *slow = timer->data;
    slow->timed_out = true;
    stop_build(slow);
}

/* 130 bits in Crockford's base 32, which a person can type. */
static void make_token(job *added) {
    plw_machine_config(added->desktop->server->program.machine)->random(added->token, TOKEN_SIZE);
    for (size_t i = 0; i < TOKEN_SIZE; i++)
        added->token[i] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[(unsigned char)added->token[i] % 32];
}

static int name_archive(job *added) {
    desktop *self = added->desktop;
    char path[PATH_MAX];
    if (!self->archives) {
        char temporary[PATH_MAX];
        size_t size = sizeof temporary;
        if (uv_os_tmpdir(temporary, &size) != 0 || !realpath(temporary, path))
            return UV_ENOENT;
        snprintf(path + strlen(path), sizeof path - strlen(path), "/plugwire-previews-XXXXXX");
        if (!mkdtemp(path))
            return uv_translate_sys_error(errno);
        self->archives = plw_arena_copy(&self->settings, plw_str_from(path));
    }
    if (self->archives) {
        snprintf(path, sizeof path, "%s/%s.tar.gz", self->archives, added->token);
        added->archive = strdup(path);
    }
    return added->archive ? 0 : UV_ENOMEM;
}

static int start_command(job *build) {
    const placeholder values[] = {{"{file}", build->file},
                                  {"{project_id}", build->project->id.data},
                                  {"{token}", build->token},
                                  {"{archive}", build->archive},
                                  {0}};
    return command_start(build, build->desktop->preview_command, values, on_build_end);
}

static void list_files(uv_work_t *work) {
    job *build = work->data;
    char list[PATH_MAX];
    packing_list(&build->packed, build->project->root, list_of(build, list));
}

static void on_listed(uv_work_t *work, int status) {
    job *build = work->data;
    desktop *self = build->desktop;
    const packing *packed = &build->packed;
    if (packed->secret_count)
        plw_program_log_capped(
            &self->server->program,
            "the preview leaves out files that usually hold secrets (%zu in all): %s",
            packed->secret_count, packed->secrets);
    status = packed->is_cancelled ? UV_ECANCELED : uv_translate_sys_error(packed->error);
    if (status == 0 && (status = start_command(build)) == 0)
        return;
    DL_DELETE(self->builds, build);
    if (self->server->program.stopping)
        discard(build);
    else
        fail(build, build->timed_out ? "it took too long" : uv_strerror(status));
    desktop_go_on(self);
}

static void start_build(job *added) {
    desktop *self = added->desktop;
    added->file = projects_place(added, added->request.as.request_preview.payload.file_path);
    if (!added->file) {
        discard(added);
        return;
    }
    make_token(added);
    int status = name_archive(added);
    if (status == 0)
        status = self->packs ? uv_queue_work(added->timer.loop, &added->work, list_files, on_listed)
                             : start_command(added);
    if (status != 0) {
        fail(added, uv_strerror(status));
        return;
    }
    DL_APPEND(self->builds, added);
    uv_timer_start(&added->timer, on_build_timeout, self->preview_timeout_ms, 0);
}

/* A preview shows the refactorings that were asked for before it. */
void previews_go_on(desktop *self) {
    while (self->waiting_builds) {
        job *next;
        size_t running;
        DL_COUNT(self->builds, next, running);
        if (running >= MOST_BUILDS || (self->packs && self->patching) ||
            (self->refactors && self->refactors->task < self->waiting_builds->task))
            return;
        next = self->waiting_builds;
        DL_DELETE(self->waiting_builds, next);
        start_build(next);
    }
}

void previews_begin(job *added) {
    desktop *self = added->desktop;
    if (self->preview_count++ < MOST_PREVIEWS) {
        DL_APPEND(self->waiting_builds, added);
        previews_go_on(self);
        return;
    }
    job_fail(added,
             (hivesync_v1_error_payload){.code = PLW_STR("busy"),
                                         .message = PLW_STR("There are too many previews.")});
    discard(added);
}

static void discard_all(job **list) {
    for (job *each = *list, *next; each; each = next) {
        next = each->next;
        discard(each);
    }
    *list = NULL;
}

void previews_stop(desktop *self) {
    discard_all(&self->waiting_builds);
    discard_all(&self->previews);
    for (job *each = self->builds; each; each = each->next)
        stop_build(each);
}

plw_status previews_set_command(plw_order *order) {
    plw_program *program = order->owner;
    desktop *self = program->state;
    hivesync_driver_set_preview_command asked;
    if (hivesync_driver_set_preview_command_decode(&asked, order->line, &self->settings,
                                                   order->err) != PLW_OK)
        return order->err->code;
    self->preview_command = (command){asked.command.items, asked.command.count};
    self->packs = false;
    if (asked.has_timeout_ms)
        self->preview_timeout_ms = asked.timeout_ms;
    return PLW_OK;
}

plw_status previews_redeem(plw_order *order) {
    plw_program *program = order->owner;
    hivesync_driver_redeem_preview asked;
    hivesync_driver_redemption found = {0};
    if (hivesync_driver_redeem_preview_decode(&asked, order->line, order->arena, order->err) !=
        PLW_OK)
        return order->err->code;
    /* The timer stands still while the machine sleeps, and the calendar does not. */
    for (const job *each = ((desktop *)program->state)->previews; each; each = each->next)
        if (plw_str_equal(asked.preview_token, plw_str_from(each->token)) &&
            (uint64_t)time(NULL) <= each->expires_at)
            found = (hivesync_driver_redemption){.valid = true,
                                                 .has_project_id = true,
                                                 .project_id = each->project->id,
                                                 .has_archive = access(each->archive, F_OK) == 0,
                                                 .archive = plw_str_from(each->archive)};
    return hivesync_driver_redemption_encode(&order->details, &found, order->arena, order->err);
}
