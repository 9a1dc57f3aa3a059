#include "program/secret_files.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

/* Each is matched against the last parts of a path, in lower case. */
// clang-format off
static const char *const of_files[] = {
    "*.env", ".env[._-]*", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars",
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.p12", "*.pfx", "*.ppk", "*.jks",
    "*.keystore", "*.kdbx", "master.key",
    ".npmrc", ".yarnrc.yml", ".pypirc", "[._]netrc", ".pgpass", ".my.cnf", ".htpasswd", ".s3cfg",
    ".git-credentials", ".git/config", ".vault-token", ".dockercfg", ".docker/config.json",
    "kubeconfig", ".*_history", "*.tfstate", "*.tfstate.backup", "*.tfvars",
    "credentials.json", "credentials.toml", "client_secret*.json",
    "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", NULL};
static const char *const of_folders[] = {
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".config/gcloud", ".config/gh", ".direnv",
    ".secrets", NULL};
/* Editors and people keep copies under these endings. */
static const char *const of_copies[] = {"~", "#", ".bak", ".old", ".orig", ".save", ".swp", NULL};
// clang-format on

static const char *next_part(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

static bool ends_in_one_of(const char *path, const char *const *patterns) {
    for (const char *const *each = patterns; *each; each++)
        for (const char *part = path; part; part = next_part(part))
            if (fnmatch(*each, part, FNM_PATHNAME) == 0)
                return true;
    return false;
}

static bool cut_ending(char *text, const char *ending) {
    size_t size = strlen(text);
    bool is_there = size > strlen(ending) && strcmp(text + size - strlen(ending), ending) == 0;
    if (is_there)
        text[size - strlen(ending)] = '\0';
    return is_there;
}

static bool has_secret_name(const char *path, bool is_folder) {
    char lower[PATH_MAX];
    snprintf(lower, sizeof lower, "%s", path);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *const *each = of_copies; *each; each++)
        cut_ending(lower, *each);
    if (!is_folder && !cut_ending(lower, ".pub") && ends_in_one_of(lower, of_files))
        return true;
    /* A folder .env is Python's, and may as well hold the variables of each stage. */
    static const char *const of_both[] = {".env", NULL};
    for (char *end = lower + strlen(lower); end; end = strrchr(lower, '/')) {
        *end = '\0';
        if (ends_in_one_of(lower, of_folders) || ends_in_one_of(lower, of_both))
            return true;
    }
    return false;
}

/* Keys have any name, and *.pem is as often a certificate. The mark has to start a line, or the
 * member that a cloud's key file has it in, since source code may quote it. */
static bool is_private_key(const char *path) {
    char start[8192];
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, start, sizeof start - 1);
    close(file);
    start[size > 0 ? size : 0] = '\0';
    if (strstr(start, "\"private_key\": \"-----BEGIN ") ||
        strstr(start, "\"private_key\":\"-----BEGIN "))
        return true;
    for (char *rest, *line = strtok_r(start, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest))
        if (fnmatch("-----BEGIN *PRIVATE KEY*-----", line, 0) == 0)
            return true;
    return false;
}

/* What follows the folders that two real paths share. */
static const char *apart_from(const char *root, const char *path) {
    const char *rest = path;
    for (size_t i = 0; path[i]; i++) {
        if (path[i] == '/' && (root[i] == '/' || !root[i]))
            rest = path + i + 1;
        if (path[i] != root[i])
            break;
    }
    return rest;
}

/* Every link on the way counts, since .env is often itself a link to a file of another name. */
static bool passes_secret_name(const char *start, bool is_folder) {
    char path[2 * PATH_MAX];
    char target[PATH_MAX];
    snprintf(path, sizeof path, "%s", start);
    for (int links = 0; links < MOST_LINKS && strlen(path) < PATH_MAX; links++) {
        ssize_t size = readlink(path, target, sizeof target - 1);
        if (size <= 0)
            break;
        target[size] = '\0';
        memcpy(target[0] == '/' ? path : strrchr(path, '/') + 1, target, (size_t)size + 1);
        if (has_secret_name(strrchr(path, '/') + 1, is_folder))
            return true;
    }
    return false;
}

bool plw_usually_holds_secrets(const char *root, const char *name) {
    char path[PATH_MAX];
    char real[PATH_MAX];
    char real_root[PATH_MAX];
    struct stat status = {0};
    snprintf(path, sizeof path, "%s/%s", root, name);
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    return has_secret_name(name, is_folder) || passes_secret_name(path, is_folder) ||
           (realpath(root, real_root) && realpath(path, real) &&
            has_secret_name(apart_from(real_root, real), is_folder)) ||
           (S_ISREG(status.st_mode) && is_private_key(path));
}
