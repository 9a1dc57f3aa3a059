#include "desktop.h"

#include "patch/files.h"

#include "plugwire/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_PROJECT "proj-1"

const project *projects_find(const desktop *self, bool has_id, plw_str id) {
    for (size_t i = 0; i < self->project_count; i++)
        if (!has_id || plw_str_equal(self->projects[i].id, id))
            return &self->projects[i];
    return NULL;
}

static int add(desktop *self, plw_str id, const char *folder) {
    const plw_program *program = &self->server->program;
    char real[PATH_MAX];
    if (projects_find(self, true, id))
        return plw_usage_error(program->arguments, "the project %.*s is given twice", (int)id.size,
                               id.data);
    if (!realpath(folder, real))
        return plw_system_error(program->arguments, -errno, "the project's folder %s", folder);
    project *added = &self->projects[self->project_count++];
    *added = (project){{plw_arena_copy(&self->settings, id), id.size},
                       plw_arena_copy(&self->settings, plw_str_from(real))};
    if (!added->id.data || !added->root)
        return plw_system_error(program->arguments, UV_ENOMEM, "cannot start");
    patch_result recovered = patch_recover(real);
    if (recovered.error)
        return plw_system_error(program->arguments, recovered.error,
                                "cannot open %s, or undo an unfinished change in it", folder);
    if (recovered.reason[0])
        plw_program_log(program, "%s: %s", folder, recovered.reason);
    return recovered.outcome == PATCH_APPLIED ? PLW_GO_ON : PLW_EXIT_USAGE;
}

int projects_open(desktop *self, const char *const *assignments) {
    int result = *assignments ? PLW_GO_ON : add(self, PLW_STR(FIRST_PROJECT), self->server->root);
    for (; result == PLW_GO_ON && *assignments; assignments++) {
        plw_str id = {*assignments, strcspn(*assignments, "=")};
        result = id.size && id.data[id.size] && plw_utf8_valid(id)
                     ? add(self, id, id.data + id.size + 1)
                     : plw_usage_error(self->server->program.arguments,
                                       "--project takes ID=DIR, not \"%s\"", *assignments);
    }
    return result;
}

/* A file is said to be missing only if its nearest ancestor that exists is inside. */
static bool is_inside(const char *root, plw_str path) {
    char *found = files_locate(root, path);
    bool is_there = found || errno == ENOENT || errno == ENOTDIR;
    free(found);
    return is_there;
}

const char *projects_place(job *asking, plw_str file_path) {
    char joined[PATH_MAX];
    plw_str path;
    const char *root = asking->project->root;
    bool fits = strlen(root) + 1 + file_path.size < sizeof joined &&
                !memchr(file_path.data, '\0', file_path.size);
    if (fits)
        snprintf(joined, sizeof joined, "%s/%.*s", file_path.data[0] == '/' ? "" : root,
                 (int)file_path.size, file_path.data);
    if (fits &&
        plw_path_normalize(&path, plw_str_from(joined), PLW_PATH_POSIX, &asking->arena) == PLW_OK &&
        is_inside(root, path))
        return plw_arena_copy(&asking->arena, path);
    job_fail(asking, (hivesync_v1_error_payload){
                         .code = PLW_STR("invalid_payload"),
                         .message = PLW_STR("The file_path is not a path inside the project."),
                         .has_pointer = true,
                         .pointer = PLW_STR("/payload/file_path")});
    return NULL;
}
