/* Secrets and counts wait for a disk or a keychain, so a thread does them, one at a time and in
 * order. */
#include "roo/session.h"

#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#define MOST_WAITING_BYTES ((size_t)64 << 20)

typedef struct roo_chore {
    struct roo_chore *prev, *next;
    uv_work_t request;
    roo_session *session;
    errand work;
    uint64_t number;
    size_t size;
    roo_driver_task task;
    plw_str value;
} roo_chore;

/* NULL for --plugin. Its manifest and source do not change, so any thread may read those. */
static const roo_package *package_of(const roo_session *session, plw_str name) {
    for (size_t i = 0; !session->options->plugin && i < session->loaded_count; i++)
        if (plw_str_equal(session->loaded[i].package.manifest.name, name))
            return &session->loaded[i].package;
    return NULL;
}

/* An extension runs on for a moment after it is uninstalled or loses a permission. One that is run
 * from its folder has only a name in common with one that is installed. */
static bool is_entitled(roo_chore *chore, const roo_package *package, const char *data) {
    errand *work = &chore->work;
    const char *home = chore->session->home;
    bool is_trial = chore->session->options->extensions;
    roo_package now = {0};
    if (!package)
        return true;
    const char *name = package->manifest.name.data;
    if (is_trial && !roo_exists(roo_place_of(work, home, "extensions", name)))
        return roo_check_heir(work, package, NULL, data, false);
    if (!roo_read_installed(work, &now, home, name) ||
        !roo_check_heir(work, package, &now, data, true))
        return false;
    if (package->source.size && !plw_str_equal(now.source, package->source))
        return errand_fail(work,
                           "the data of %s belongs to the one that is installed from elsewhere; "
                           "give this one another --home",
                           name);
    return is_trial || chore->task.kind != ROO_DRIVER_TASK_SECRET ||
           now.granted & PLW_ROO_SECRETS ||
           errand_fail(work, "%s no longer has the permission \"secrets\"", name);
}

static void carry_out(uv_work_t *request) {
    roo_chore *chore = request->data;
    const roo_driver_task *task = &chore->task;
    bool is_secret = task->kind == ROO_DRIVER_TASK_SECRET;
    plw_str name = is_secret ? task->as.secret.extension : task->as.count.extension;
    const char *data = roo_place_of(&chore->work, chore->session->home, "data", name.data);
    const roo_package *package = package_of(chore->session, name);
    int lock = is_entitled(chore, package, data) ? roo_lock(&chore->work, data) : -1;
    if (lock < 0)
        return;
    /* It may have been uninstalled while we waited. Taking the lock makes an empty folder. */
    if (!is_entitled(chore, package, data)) {
        rmdir(data);
    } else if (!package || roo_claim_data(&chore->work, data, package)) {
        if (is_secret)
            roo_use_secret(&chore->work, data, &task->as.secret, &chore->value);
        else
            roo_add_counts(&chore->work, data, &task->as.count);
    }
    close(lock);
}

static void conclude(roo_chore *chore) {
    plw_program *program = chore->session->program;
    const char *error = chore->work.error;
    if (error)
        plw_program_log(program, "%s", error);
    if (chore->task.kind == ROO_DRIVER_TASK_SECRET)
        plw_loop_pump(program->loop,
                      plw_roo_host_submit_secret(chore->session->host,
                                                 chore->task.as.secret.extension, chore->number,
                                                 error, chore->value.data ? &chore->value : NULL,
                                                 plw_loop_now(program->loop)));
    errand_end(&chore->work);
    free(chore);
}

static void on_done(uv_work_t *request, int status) {
    roo_chore *chore = request->data;
    roo_session *session = chore->session;
    (void)status;
    DL_DELETE(session->chores, chore);
    if (session->chores)
        uv_queue_work(request->loop, &session->chores->request, carry_out, on_done);
    conclude(chore);
    roo_session_settle(session);
}

void roo_queue_chore(roo_session *session, uint64_t number, plw_str text) {
    plw_loop *loop = session->program->loop;
    roo_chore *chore = malloc(sizeof *chore);
    if (!chore) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    *chore =
        (roo_chore){.request.data = chore, .session = session, .number = number, .size = text.size};
    errand_begin(&chore->work);
    size_t waiting = text.size;
    for (const roo_chore *each = session->chores; each; each = each->next)
        waiting += each->size;
    if (roo_driver_task_decode(&chore->task, text, &chore->work.arena, NULL) != PLW_OK ||
        waiting > MOST_WAITING_BYTES) {
        errand_fail(&chore->work, "too much is waiting to be stored");
        conclude(chore);
        return;
    }
    DL_APPEND(session->chores, chore);
    if (session->chores == chore)
        uv_queue_work(plw_loop_uv(loop), &chore->request, carry_out, on_done);
}
