/* A package is a zip file of an extension's folder. It holds only plain files and folders. */
#include "roo/store.h"

#include "program/secret_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#define MOST_BYTES ((uint64_t)1 << 30)
#define MOST_ENTRIES 100000
#define TOO_LARGE "%s holds more than 1 GiB or 100000 files"
/* The comment by which we know a zip file as one that we have written. */
#define MARK "plugwire roo package"

typedef struct packing {
    errand *work;
    zip_t *zip;
    const char *root;
    const char *archive; /* An earlier one, which must not end up in the new one. */
    const char *earlier; /* The pattern of the usual names of its packages. */
    bool compress;
    uint64_t bytes;
} packing;

static zip_t *open_zip(errand *work, const char *path, int flags) {
    int code = 0;
    zip_t *zip = zip_open(path, flags, &code);
    if (!zip) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        errand_fail(work, "cannot open %s: %s", path, zip_error_strerror(&error));
        zip_error_fini(&error);
    }
    return zip;
}

static bool add_file(packing *pack, const char *path, const char *name) {
    const char *real = roo_resolve(pack->work, path);
    struct stat status;
    if (!real || stat(real, &status) != 0)
        return errand_cannot(pack->work, "read", path);
    if (!roo_is_within(real, pack->root) || !S_ISREG(status.st_mode))
        return errand_fail(pack->work, "%s is neither a file nor a link to one in the extension",
                           path);
    if ((pack->archive && strcmp(real, pack->archive) == 0) ||
        fnmatch(pack->earlier, name, FNM_PATHNAME) == 0)
        return true;
    pack->bytes += (uint64_t)status.st_size;
    if (pack->bytes > MOST_BYTES || zip_get_num_entries(pack->zip, 0) >= MOST_ENTRIES)
        return errand_fail(pack->work, TOO_LARGE, pack->root);
    zip_source_t *source = zip_source_file(pack->zip, real, 0, -1);
    zip_int64_t index = source ? zip_file_add(pack->zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    zip_uint32_t mode = S_IFREG | (status.st_mode & S_IXUSR ? 0755 : 0644);
    return (index >= 0 &&
            zip_file_set_external_attributes(pack->zip, (zip_uint64_t)index, 0, ZIP_OPSYS_UNIX,
                                             mode << 16) == 0 &&
            zip_set_file_compression(pack->zip, (zip_uint64_t)index,
                                     pack->compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0) == 0) ||
           errand_fail(pack->work, "cannot pack %s: %s", path, zip_strerror(pack->zip));
}

/* npm's .bin holds only links to development tools. */
static int is_packed(const struct dirent *entry) {
    static const plw_str left_out[] = {PLW_STR_INIT("."), PLW_STR_INIT(".."), PLW_STR_INIT(".git"),
                                       PLW_STR_INIT(".bin")};
    return !roo_lists(left_out, PLW_COUNT_OF(left_out), plw_str_from(entry->d_name));
}

/* `prefix` is empty, or ends in a slash. */
static bool add_folder(packing *pack, const char *prefix) {
    const char *folder = errand_format(pack->work, "%s/%s", pack->root, prefix);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_packed, alphasort);
    bool is_added = count >= 0 || errand_cannot(pack->work, "read", folder);
    for (int i = 0; i < count; i++) {
        const char *name = errand_format(pack->work, "%s%s", prefix, entries[i]->d_name);
        const char *path = errand_format(pack->work, "%s/%s", pack->root, name);
        struct stat status;
        if (is_added && plw_usually_holds_secrets(pack->root, name))
            fprintf(stderr, "left out, since it usually holds secrets: %s\n",
                    roo_harmless(pack->work, plw_str_from(name)));
        else if (is_added && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            is_added = add_folder(pack, errand_format(pack->work, "%s/", name));
        else if (is_added)
            is_added = add_file(pack, path, name);
        free(entries[i]);
    }
    free(entries);
    return is_added;
}

/* The mark is at the end, so the head of the file does not show it. */
static bool is_ours(const plw_user_file *file, plw_str head) {
    (void)head;
    zip_t *zip = zip_open(file->path, ZIP_RDONLY, NULL);
    if (!zip)
        return false;
    const char *comment = zip_get_archive_comment(zip, NULL, 0);
    bool is_marked = comment && strcmp(comment, MARK) == 0;
    zip_discard(zip);
    return is_marked;
}

/* Closes `zip`, whatever happens. */
static bool fill(errand *work, zip_t *zip, const roo_package *package, const char *archive,
                 bool compress) {
    packing pack = {.work = work,
                    .root = package->folder,
                    .earlier = errand_format(work, "%s-[0-9]*.zip", package->manifest.name.data),
                    .archive = roo_resolve(work, archive),
                    .compress = compress,
                    .zip = zip};
    if (add_folder(&pack, "") && zip_set_archive_comment(zip, MARK, sizeof MARK - 1) == 0 &&
        zip_close(zip) == 0)
        return true;
    errand_note_cause(work, zip_error_code_system(zip_get_error(zip)));
    errand_fail(work, "cannot write %s: %s", archive, zip_strerror(zip));
    zip_discard(zip);
    return false;
}

bool roo_pack_draft(errand *work, const roo_package *package, const char *archive) {
    zip_t *zip = open_zip(work, archive, ZIP_CREATE | ZIP_EXCL);
    return zip && fill(work, zip, package, archive, false);
}

static bool write_package(errand *work, zip_source_t *memory, const char *archive) {
    zip_stat_t status;
    char *bytes = zip_source_stat(memory, &status) == 0 && zip_source_open(memory) == 0
                      ? malloc(status.size)
                      : NULL;
    bool is_written =
        bytes && zip_source_read(memory, bytes, status.size) == (zip_int64_t)status.size &&
        roo_write(work, &(plw_user_file){
                            .path = archive, .content = {bytes, status.size}, .is_ours = is_ours});
    free(bytes);
    return is_written;
}

bool roo_pack(errand *work, const roo_package *package, const char *archive) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = memory ? zip_open_from_source(memory, ZIP_TRUNCATE, NULL) : NULL;
    if (zip)
        zip_source_keep(memory);
    bool is_done =
        zip && fill(work, zip, package, archive, true) && write_package(work, memory, archive);
    zip_source_free(memory);
    errand_note_cause(work, is_done ? 0 : ENOMEM);
    return is_done || errand_fail(work, "out of memory");
}

static mode_t mode_of(zip_t *zip, zip_uint64_t index) {
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(zip, index, 0, &system, &attributes);
    return system == ZIP_OPSYS_UNIX ? (mode_t)(attributes >> 16) : 0;
}

/* Before anything is written. */
static bool check_entries(errand *work, zip_t *zip, const char *archive) {
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(zip, 0);
    uint64_t bytes = 0;
    for (zip_uint64_t i = 0; i < count; i++) {
        zip_stat_t entry;
        mode_t kind = mode_of(zip, i) & S_IFMT;
        if (zip_stat_index(zip, i, 0, &entry) != 0)
            return errand_fail(work, "cannot read %s: %s", archive, zip_strerror(zip));
        if (!plw_roo_stays_inside(plw_str_from(entry.name)))
            return errand_fail(work, "%s: the entry %s leaves the folder", archive, entry.name);
        if (kind && kind != S_IFREG && kind != S_IFDIR)
            return errand_fail(work, "%s: the entry %s is a link, or no plain file", archive,
                               entry.name);
        if (count > MOST_ENTRIES || entry.size > MOST_BYTES - bytes)
            return errand_fail(work, TOO_LARGE, archive);
        bytes += entry.size;
    }
    return true;
}

/* An entry may hold more than it says. */
static bool copy_out(zip_file_t *from, FILE *to, zip_uint64_t stated) {
    char block[65536];
    zip_int64_t size;
    while ((size = zip_fread(from, block, sizeof block)) > 0 && (zip_uint64_t)size <= stated &&
           fwrite(block, 1, (size_t)size, to) == (size_t)size)
        stated -= (zip_uint64_t)size;
    return size == 0 && stated == 0;
}

static bool extract(errand *work, zip_t *zip, zip_uint64_t index, const char *folder) {
    zip_stat_t entry;
    if (zip_stat_index(zip, index, 0, &entry) != 0)
        return false;
    char *path = errand_format(work, "%s/%s", folder, entry.name);
    if (path[strlen(path) - 1] == '/')
        return roo_make_folders(work, path);
    if (!roo_make_folders(work, dirname(errand_format(work, "%s", path))))
        return false;
    FILE *to = fopen(path, "wbx");
    if (!to)
        return errand_cannot(work, "unpack", entry.name);
    zip_file_t *from = zip_fopen_index(zip, index, 0);
    bool is_whole = from && copy_out(from, to, entry.size);
    if (ferror(to) || fflush(to) != 0 ||
        fchmod(fileno(to), mode_of(zip, index) & S_IXUSR ? 0755 : 0644) != 0)
        is_whole = errand_cannot(work, "unpack", entry.name);
    fclose(to);
    if (from)
        zip_fclose(from);
    return is_whole || errand_fail(work, "the entry %s is damaged or encrypted", entry.name);
}

bool roo_unpack(errand *work, const char *archive, const char *folder) {
    zip_t *zip = open_zip(work, archive, ZIP_RDONLY);
    if (!zip)
        return false;
    bool is_whole = check_entries(work, zip, archive) && roo_make_folders(work, folder);
    for (zip_int64_t i = 0; is_whole && i < zip_get_num_entries(zip, 0); i++)
        is_whole = extract(work, zip, (zip_uint64_t)i, folder);
    zip_discard(zip);
    return is_whole || errand_fail(work, "cannot read %s", archive);
}
