#include "commands/outputs.h"

#include "model/names.h"

#include <string.h>

/* The prefix without its last '_', which also names the files. */
static const char *codec_name(const source *input, const char *prefix) {
    if (prefix) {
        size_t size = strlen(prefix);
        return format("%.*s", (int)(size - (size > 0 && prefix[size - 1] == '_')), prefix);
    }
    if (input->is_protocol) {
        const char *version = input->protocol.version.text.data;
        return format("%s_v%.*s", snake_case(input->protocol.name.text), (int)strcspn(version, "."),
                      version);
    }
    const char *stem = snake_case(document_stem(input->main));
    return is_identifier(plw_str_from(stem)) ? stem : format("schema_%s", stem);
}

/* Those that the generated code includes, by way of the C library too, and the rest of ISO C. */
static const char system_headers[] =
    "alloca assert complex ctype endian errno features fenv float inttypes iso646 limits locale "
    "math setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn "
    "string strings tgmath threads time uchar unistd wchar wctype";

static void add_make_path(buffer *rule, const char *path) {
    for (; *path; path++) {
        if (strchr(" #$", *path))
            buffer_char(rule, *path == '$' ? '$' : '\\');
        buffer_char(rule, *path);
    }
}

static plw_str dependency_rule(const source *input, const char *target) {
    const library *files = &input->schemas->files;
    buffer rule = {0};
    add_make_path(&rule, target);
    buffer_char(&rule, ':');
    for (size_t i = 0; i < files->documents.count; i++) {
        buffer_char(&rule, ' ');
        add_make_path(&rule, files->documents.items[i]->path);
    }
    buffer_char(&rule, '\n');
    return buffer_str(&rule);
}

/* False after a message. */
static bool keep_only(model *shapes, const options *given) {
    bool *kept = NEW_ARRAY(bool, shapes->products.count);
    for (const char *const *name = given->only; *name; name++) {
        const product *all = shapes->products.items;
        size_t index = shapes->products.count;
        /* From the back, since an entry that is called like a role keeps that name. */
        while (index > 0 && !is_word(type_argument(&all[index - 1]), *name))
            index--;
        if (index == 0)
            return chosen_entry(shapes->input, *name) != NULL;
        if (given->fuzzer && !all[index - 1].entry) {
            usage_error("the fuzzer of %s needs all messages; leave --only out", *name);
            return false;
        }
        kept[index - 1] = true;
    }
    model_keep(shapes, kept);
    return true;
}

static void warn_of_raw_members(const model *shapes) {
    const node *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        const shape *target = shapes->shapes.items[i];
        if (target->is_past_budget && !target->is_left_out && count++ == 0)
            first = node_of(target->view.parts.items[target->view.parts.count - 1]);
    }
    if (first)
        warning_at(
            first->document, first->value->offset,
            "merging these schemas needs more than %zu C types, so %zu of them, starting with "
            "this one, stay JSON text in a plw_raw; they are still checked in full",
            shapes->budget, count);
}

exit_code run_generate(const options *given) {
    const source *input = given_source(given, false);
    if (!input)
        return EXIT_USAGE;
    if (!given->output || !given->output[0])
        return usage_error("generate needs -o DIR");
    const char *name = codec_name(input, given->prefix);
    const char *prefix = format("%s_", name);
    if (!is_identifier(plw_str_from(name)))
        return usage_error("the prefix \"%s\" is not a C identifier", prefix);
    if (strncmp(upper_case(prefix), "PLW_", 4) == 0)
        return usage_error("the prefix plw_ is the runtime's; choose another with --prefix");
    if (is_among(plw_str_from(name), system_headers))
        warning_at(input->main, input->main->root.offset,
                   "%s.h hides the system's <%s.h> if its folder is on the include path; --prefix "
                   "gives it another name",
                   name, name);

    model *shapes = model_build(input);
    output_list files = {0};
    model_name(shapes, prefix);
    if (given->only[0] && !keep_only(shapes, given))
        return EXIT_USAGE;
    warn_of_raw_members(shapes);
    PUSH(files, ((output){format("%s/%s.c", given->output, name), emit_source(shapes, name),
                          OUTPUT_CODE}));
    PUSH(files, ((output){format("%s/%s.h", given->output, name), emit_header(shapes, name),
                          OUTPUT_CODE}));
    if (given->tool)
        PUSH(files, ((output){format("%s/%s_tool.c", given->output, name), emit_tool(shapes, name),
                              OUTPUT_CODE}));
    if (given->fuzzer)
        add_fuzzer_files(&files, shapes, given->output, name);
    if (given->standalone)
        add_runtime_files(&files, given->output, given->tool != NULL, given->fuzzer != NULL);
    plw_str rule = dependency_rule(input, files.items[0].path);
    if (given->depfile)
        PUSH(files, ((output){given->depfile, rule, OUTPUT_RULE}));
    return write_outputs(input, files);
}
