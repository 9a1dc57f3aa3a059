/* The runtime's own files, for --standalone. They need no include path: the sources lie beside the
 * generated ones under the reserved prefix, and the headers include each other relatively. */
#include "emit/emit.h"

#include <string.h>

/* Its paths are as under codec/. */
static const struct {
    const char *path;
    const unsigned char *bytes;
} runtime[] = {
#include "runtime_files.inc"
};

/* `folder` is where the including file will lie. */
static const char *relative_include(plw_str folder, plw_str included) {
    if (folder.size == 0)
        return format("%s%.*s", memchr(included.data, '/', included.size) ? "" : "plw_",
                      SPAN(included));
    if (take_prefix(&included, format("%.*s", SPAN(folder))))
        return format("%.*s", SPAN(included));
    take_prefix(&included, "plugwire/");
    return format("../%.*s", SPAN(included));
}

static plw_str relocated(const char *path, const char *text) {
    static const char directive[] = "#include \"";
    const char *slash = strrchr(path, '/');
    plw_str folder = {path, slash ? (size_t)(slash + 1 - path) : 0};
    buffer out = {0};
    buffer_puts(&out, "/* " RUNTIME_BANNER " */\n");
    for (const char *found; (found = strstr(text, directive));) {
        plw_str included = {found + strlen(directive), strcspn(found + strlen(directive), "\"")};
        buffer_add(&out, (plw_str){text, (size_t)(included.data - text)});
        buffer_puts(&out, relative_include(folder, included));
        text = included.data + included.size;
    }
    buffer_puts(&out, text);
    return buffer_str(&out);
}

void add_runtime_files(output_list *files, const char *folder, bool with_tool, bool with_fuzzer) {
    for (size_t i = 0; i < COUNT_OF(runtime); i++) {
        plw_str path = plw_str_from(runtime[i].path);
        bool is_header = take_prefix(&path, "include/");
        take_prefix(&path, "runtime/");
        const char *prefix = take_prefix(&path, "fuzzing/") ? "plw_fuzz_" : "plw_";
        const char *name = format("%s%s", is_header ? "" : prefix, path.data);
        if ((with_tool || !strstr(name, "tool.")) && (with_fuzzer || !strstr(name, "fuzz")))
            PUSH(*files,
                 ((output){format("%s/%s", folder, name),
                           relocated(name, (const char *)runtime[i].bytes), OUTPUT_RUNTIME}));
    }
}
