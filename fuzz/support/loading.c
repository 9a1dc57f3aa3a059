#include "support/loading.h"

#include "support/scratch.h"
#include "support/text.h"
#include "support/text_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The linker's --wrap puts this before the compiler's one way to open a file, so that no "$ref"
 * makes an input's fate depend on the files of the machine. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
bool __real_text_file_open(text_file *file, const char *path);
bool __wrap_text_file_open(text_file *file, const char *path);

bool __wrap_text_file_open(text_file *file, const char *path) {
    plw_str rest = plw_str_from(path);
    if (take_prefix(&rest, scratch_path("")) && !strstr(rest.data, ".."))
        return __real_text_file_open(file, path);
    fputs("error: it is outside the scratch folder\n", stderr);
    return false;
}
/* NOLINTEND(bugprone-reserved-identifier) */

plw_str line_of(plw_str input, const char *word, bool last) {
    plw_str found = {0};
    while (input.size && (last || !found.data)) {
        plw_str line = plw_take_until(&input, '\n');
        if (plw_fuzz_take_word(&line, plw_str_from(word)))
            found = line;
    }
    return found;
}

static const char *save(plw_str text, const char *folder, const char *file) {
    const char *name = format("%s/%s", folder, file);
    scratch_write(name, text.data ? text : PLW_STR("{}"));
    return name;
}

const source *load_from(plw_str input, bool last) {
    static const load_options options = {.formats = FORMATS_ASSERTED};
    const char *folder = last ? "new" : "old";
    plw_str manifest = line_of(input, "protocol", last);
    mkdir(scratch_path(folder), 0700);
    save(line_of(input, "other", last), folder, "b.json");
    const char *schema = save(line_of(input, "schema", last), folder, "a.json");
    const char *declaration = save(manifest, folder, "protocol.json");
    const char *path = format("%s", scratch_path(manifest.data ? declaration : schema));

    capture_begin();
    const source *loaded = source_load(path, &options);
    plw_str said = capture_end();
    PLW_REQUIRE(loaded || strstr(said.data, "error: "), "a refused source gets a message", input);
    for (size_t i = 0; i < said.size; i++)
        PLW_REQUIRE((unsigned char)said.data[i] >= ' ' || said.data[i] == '\n',
                    "a message has no control characters", said);
    return loaded;
}

bool next_value(plw_str *input, plw_value *out) {
    while (input->size) {
        plw_str line = plw_take_until(input, '\n');
        if (plw_fuzz_take_word(&line, PLW_STR("value")) &&
            plw_value_decode(out, line, pool_arena(), NULL) == PLW_OK)
            return true;
    }
    return false;
}
