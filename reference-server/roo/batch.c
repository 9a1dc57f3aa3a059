/* --analyze: the files one after another, with the findings printed as a compiler would. */
#include "roo/session.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define LARGEST_FILE ((size_t)8 << 20)
#define EXIT_FINDINGS 1

typedef struct batch {
    plw_program program;
    const roo_options *options;
    roo_v1_target_type type;
    size_t next;
    const char *file; /* As the user has named it. */
    const char *path; /* As the host knows it. */
    size_t judged;
    bool has_findings;
    bool has_bad_input;
    bool is_incomplete;
} batch;

static const char *language_of(const char *file) {
    static const char *const known[][2] = {{"c", "c"},
                                           {"h", "c"},
                                           {"cc", "cpp"},
                                           {"cpp", "cpp"},
                                           {"hpp", "cpp"},
                                           {"cs", "csharp"},
                                           {"css", "css"},
                                           {"diff", "diff"},
                                           {"go", "go"},
                                           {"html", "html"},
                                           {"java", "java"},
                                           {"js", "javascript"},
                                           {"cjs", "javascript"},
                                           {"mjs", "javascript"},
                                           {"json", "json"},
                                           {"jsonc", "jsonc"},
                                           {"md", "markdown"},
                                           {"php", "php"},
                                           {"py", "python"},
                                           {"rb", "ruby"},
                                           {"rs", "rust"},
                                           {"sh", "shellscript"},
                                           {"sql", "sql"},
                                           {"toml", "toml"},
                                           {"ts", "typescript"},
                                           {"xml", "xml"},
                                           {"yaml", "yaml"},
                                           {"yml", "yaml"},
                                           {"jsx", "javascriptreact"},
                                           {"tsx", "typescriptreact"}};
    const char *dot = strrchr(file, '.');
    for (size_t i = 0; dot && i < PLW_COUNT_OF(known); i++)
        if (strcasecmp(dot + 1, known[i][0]) == 0)
            return known[i][1];
    return "plaintext";
}

static bool submit(batch *self, errand *work) {
    plw_program *program = &self->program;
    roo_session *session = program->state;
    const char *language = self->options->language;
    bool is_file = self->type == ROO_V1_TARGET_TYPE_FILE_CONTENT;
    roo_v1_analysis_target target = {.targetType = self->type, .has_filePath = is_file};
    plw_error err;
    if (!roo_read_text(work, &target.content, self->file, LARGEST_FILE))
        return false;
    if (is_file && !language)
        language = language_of(self->file);
    self->path = is_file ? roo_resolve(&session->work, self->file) : "";
    if (!self->path || (is_file && !roo_is_within(self->path, session->workspace)))
        return errand_fail(work, "%s is outside the workspace %s; name another with --root",
                           self->file, session->workspace);
    target.filePath = plw_str_from(self->path);
    target.has_languageId = language;
    target.languageId = plw_str_from(language ? language : "");
    plw_status status = plw_roo_host_submit_analysis(session->host, &target,
                                                     plw_loop_now(program->loop), NULL, &err);
    return status == PLW_OK || errand_fail(work, "%s: %s: %s", self->file, err.pointer, err.reason);
}

static void go_on(batch *self) {
    const plw_arguments *arguments = self->program.arguments;
    bool is_submitted = false;
    while (!is_submitted && !self->program.stopping && self->next < arguments->operand_count) {
        errand work;
        errand_begin(&work);
        self->file = arguments->operands[self->next++];
        uv_update_time(plw_loop_uv(self->program.loop));
        is_submitted = submit(self, &work);
        if (!is_submitted) {
            plw_program_log(&self->program, "%s", work.error);
            self->has_bad_input = true;
        }
        errand_end(&work);
    }
    if (is_submitted)
        plw_loop_pump(self->program.loop, PLW_OK);
    else
        plw_program_stop(self);
}

static void print_finding(const batch *self, errand *work, const plw_roo_finding *finding) {
    roo_v1_detected_error error = finding->error;
    bool is_elsewhere =
        error.has_filePath && !plw_str_equal(error.filePath, plw_str_from(self->path));
    printf("%s:%" PRIu64 ":%" PRIu64 ": %s: %s [%s/%s]\n",
           roo_harmless(work, is_elsewhere ? error.filePath : plw_str_from(self->file)),
           error.has_range ? error.range.startLine : 1,
           error.has_range ? error.range.startCharacter + 1 : 1,
           PLW_NAME(roo_v1_severity, error.severity).data, roo_harmless(work, error.description),
           finding->extension.data, roo_harmless(work, error.errorCode));
}

static void note_detector(batch *self, errand *work, const plw_roo_contribution *each) {
    const char *who =
        roo_harmless(work, plw_str_from(errand_format(work, "%s: %s/%s", self->file,
                                                      each->extension.data, each->detector.data)));
    if (each->outcome != PLW_ROO_DETECTION_OK) {
        plw_program_log(&self->program, "%s gave no result: %s", who,
                        roo_harmless(work, each->message));
        self->is_incomplete = true;
        return;
    }
    self->judged++;
    if (self->options->timing)
        plw_program_log(&self->program, "%s: %" PRIu64 " ms, %zu found", who, each->duration,
                        each->finding_count);
}

/* The JSON is that of the driver's line, with the file's name added. */
static void print_json(batch *self, errand *work, plw_str line) {
    plw_str name = plw_str_from(self->file);
    plw_member file = {.name = PLW_STR("file")};
    if (PLW_ENCODE(plw_str, &file.value, &name, &work->arena, NULL) != PLW_OK)
        file.value = PLW_STR("null");
    roo_driver_analyzed analyzed;
    plw_status status = roo_driver_analyzed_decode(&analyzed, line, &work->arena, NULL);
    analyzed.analysis.extra = (plw_members){&file, 1};
    if (status == PLW_OK &&
        roo_driver_analysis_encode(&line, &analyzed.analysis, &work->arena, NULL) == PLW_OK)
        printf("%.*s\n", (int)line.size, line.data);
    else
        plw_loop_pump(self->program.loop, PLW_ERR_MEMORY);
}

static void conclude(batch *self, errand *work, const plw_roo_analysis *analysis, plw_str line) {
    if (self->options->json)
        print_json(self, work, line);
    for (size_t i = 0; !self->options->json && i < analysis->finding_count; i++)
        print_finding(self, work, &analysis->findings[i]);
    self->has_findings |= analysis->finding_count > 0;
    for (size_t i = 0; i < analysis->detector_count; i++)
        note_detector(self, work, &analysis->detectors[i]);
    if (!analysis->detector_count)
        plw_program_log(&self->program, "%s: no detector was chosen for it",
                        roo_harmless(work, plw_str_from(self->file)));
}

static void pass_on(batch *self, errand *work, const plw_roo_host_event *event, const char *level,
                    plw_str message) {
    plw_program_log(&self->program, "%s: %s: %s", event->extension.data, level,
                    roo_harmless(work, message));
}

static void on_event(void *owner, const plw_event *line) {
    batch *self = owner;
    const plw_roo_host_event *event = line->typed;
    errand work;
    errand_begin(&work);
    plw_driver_init_arena(&work.arena, self->program.machine);
    if (event->kind == PLW_ROO_HOST_ANALYZED) {
        self->is_incomplete |= self->program.stopping;
        conclude(self, &work, &event->as.analyzed, line->text);
        go_on(self);
    } else if (event->kind == PLW_ROO_HOST_LOGGED) {
        pass_on(self, &work, event, PLW_NAME(roo_v1_log_params_level, event->as.logged.level).data,
                event->as.logged.message);
    } else if (event->kind == PLW_ROO_HOST_PRINTED) {
        pass_on(self, &work, event, "stderr", event->as.logged.message);
    } else if (event->kind == PLW_ROO_HOST_MESSAGE) {
        pass_on(self, &work, event,
                PLW_NAME(roo_v1_message_params_kind, event->as.message.kind).data,
                event->as.message.message);
    } else if (event->kind == PLW_ROO_HOST_STOPPED &&
               event->as.stopped.reason != PLW_ROO_STOP_DEACTIVATED) {
        plw_program_log(&self->program, "%s is stopped: %s", event->extension.data,
                        roo_harmless(&work, event->as.stopped.message));
    } else {
        roo_session_event(self, line);
    }
    errand_end(&work);
}

static int open_batch(void *owner) {
    batch *self = owner;
    plw_program *program = &self->program;
    roo_session *session = program->state;
    self->is_incomplete = session->has_skipped;
    roo_session_open(owner);
    if (self->options->mode)
        plw_loop_pump(program->loop,
                      plw_roo_host_change_mode(session->host, plw_str_from(self->options->mode),
                                               plw_loop_now(program->loop), NULL));
    go_on(self);
    return PLW_GO_ON;
}

int roo_analyze_files(const plw_arguments *arguments, const roo_options *options, const char *home,
                      const char *root) {
    static const plw_part part = {.open = open_batch,
                                  .on_event = on_event,
                                  .stop = roo_session_stop,
                                  .close = roo_session_close,
                                  .destroy = roo_session_destroy};
    /* The standard streams are ours, so the program is to read and print no lines there. */
    batch self = {.program = {.arguments = arguments,
                              .part = &part,
                              .streams_are_wire = true,
                              .on_signal = plw_program_stop},
                  .options = options};
    const char *type = options->type ? options->type : "file_content";
    size_t index = 0;
    const char *name;
    while ((name = PLW_NAME(roo_v1_target_type, index).data) && strcmp(type, name) != 0)
        index++;
    if (!name)
        return plw_usage_error(arguments,
                               "--type takes file_content, llm_output, code_diff or "
                               "generic_text, not \"%s\"",
                               type);
    if (options->mode && !plw_utf8_valid(plw_str_from(options->mode)))
        return plw_usage_error(arguments, "--mode needs a name in UTF-8");
    self.type = (roo_v1_target_type)index;
    int result = roo_session_create(&self.program, options, home, root);
    if (result == PLW_GO_ON)
        result = plw_program_open(&self.program);
    result = plw_program_run(&self.program, result);
    errno = 0;
    if (result == PLW_EXIT_FINE && (fflush(stdout) != 0 || ferror(stdout)))
        return plw_system_error(arguments, errno ? -errno : UV_EIO, "cannot write standard output");
    if (result != PLW_EXIT_FINE || self.has_bad_input)
        return result == PLW_EXIT_FINE ? PLW_EXIT_USAGE : result;
    if (self.has_findings)
        return EXIT_FINDINGS;
    return self.is_incomplete || !self.judged ? PLW_EXIT_BROKEN : PLW_EXIT_FINE;
}
