/* Secrets and counts wait for a disk or a keychain, so a thread does them, one at a time and in
 * order. */
#include "roo/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#define MOST_WAITING_BYTES ((size_t)64 << 20)

typedef struct roo_chore {
    struct roo_chore *prev, *next;
    uv_work_t request;
    roo_session *session;
    errand work;
    size_t size;
    plw_str extension;
    bool is_secret;
    plw_roo_secret secret;
    roo_stored_counts_entries found;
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
    return is_trial || !chore->is_secret || now.granted & PLW_ROO_SECRETS ||
           errand_fail(work, "%s no longer has the permission \"secrets\"", name);
}

static void carry_out(uv_work_t *request) {
    roo_chore *chore = request->data;
    plw_str name = chore->extension;
    const char *data = roo_place_of(&chore->work, chore->session->home, "data", name.data);
    const roo_package *package = package_of(chore->session, name);
    int lock = is_entitled(chore, package, data) ? roo_lock(&chore->work, data) : -1;
    if (lock < 0)
        return;
    /* It may have been uninstalled while we waited. Taking the lock makes an empty folder. */
    if (!is_entitled(chore, package, data)) {
        rmdir(data);
    } else if (!package || roo_claim_data(&chore->work, data, package)) {
        if (chore->is_secret)
            roo_use_secret(&chore->work, data, &chore->secret, &chore->value);
        else
            roo_add_counts(&chore->work, data, chore->found);
    }
    close(lock);
}

static void conclude(roo_chore *chore) {
    plw_program *program = chore->session->program;
    const char *error = chore->work.error;
    if (error)
        plw_program_log(program, "%s", error);
    if (chore->is_secret)
        plw_loop_pump(program->loop,
                      plw_roo_host_submit_secret(
                          chore->session->host, chore->extension, chore->secret.task, error,
                          chore->value.data ? &chore->value : NULL, plw_loop_now(program->loop)));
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

static plw_str keep(roo_chore *chore, plw_str text) {
    char *copy = errand_alloc(&chore->work, text.size + 1);
    chore->size += sizeof text + text.size;
    return (plw_str){memcpy(copy, text.data, text.size), text.size};
}

/* A chore outlives its event. */
static void copy_event(roo_chore *chore, const plw_roo_host_event *event) {
    chore->extension = keep(chore, event->extension);
    chore->is_secret = event->kind == PLW_ROO_HOST_SECRET;
    if (chore->is_secret) {
        chore->secret = event->as.secret;
        chore->secret.key = keep(chore, chore->secret.key);
        chore->secret.value = keep(chore, chore->secret.value);
        return;
    }
    roo_v1_findings_array findings = event->as.count;
    roo_stored_tally *found = errand_alloc(&chore->work, findings.count * sizeof *found);
    for (size_t i = 0; i < findings.count; i++)
        found[i] =
            (roo_stored_tally){.errorCode = keep(chore, findings.items[i].errorCode),
                               .severity = PLW_NAME(roo_v1_severity, findings.items[i].severity)};
    chore->found = (roo_stored_counts_entries){found, findings.count};
    chore->size += findings.count * sizeof *found;
}

void roo_queue_chore(roo_session *session, const plw_roo_host_event *event) {
    plw_loop *loop = session->program->loop;
    roo_chore *chore = malloc(sizeof *chore);
    if (!chore) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    *chore = (roo_chore){.request.data = chore, .session = session, .size = sizeof *chore};
    errand_begin(&chore->work);
    copy_event(chore, event);
    size_t waiting = chore->size;
    for (const roo_chore *each = session->chores; each; each = each->next)
        waiting += each->size;
    if (waiting > MOST_WAITING_BYTES) {
        errand_fail(&chore->work,
                    "more than 64 MiB of secrets and counts are waiting to be stored");
        conclude(chore);
        return;
    }
    DL_APPEND(session->chores, chore);
    if (session->chores == chore)
        uv_queue_work(plw_loop_uv(loop), &chore->request, carry_out, on_done);
}
