#include "check.h"

#include "program/secret_files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void names_tell_secrets_from_source(void) {
    static const char *const secret[] = {
        ".env",        ".ENV",       "app/.env.local", "prod.env",     ".envrc",
        ".envrc~",     "id_rsa",     "id_rsa.bak",     "a/id_ed25519", ".ssh",
        ".ssh/config", ".aws/a/b.c", ".npmrc",         "_netrc",       "a/.docker/config.json"};
    static const char *const plain[] = {"env",        "src/env.js",  ".eslintrc",  "id_rsa.pub",
                                        "secrets.js", "config.json", "ssh/config", ".environment"};
    for (size_t i = 0; i < COUNT(secret); i++)
        CU_ASSERT(plw_usually_holds_secrets("/nowhere", secret[i]));
    for (size_t i = 0; i < COUNT(plain); i++)
        CU_ASSERT_FALSE(plw_usually_holds_secrets("/nowhere", plain[i]));
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CU_ASSERT_FATAL(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void links_and_keys_count_under_any_name(void) {
    char top[] = "/tmp/plugwire-secrets-XXXXXX";
    CU_ASSERT_FATAL(mkdtemp(top) && chdir(top) == 0);
    CU_ASSERT(mkdir(".aws", 0700) == 0 && mkdir(".aws/p", 0700) == 0 && mkdir(".ssh", 0700) == 0);
    put(".ssh/config", "");
    put(".aws/p/stored", "");
    put(".aws/p/deploy", "Bag Attributes\r\n-----BEGIN EC PRIVATE KEY-----\r\n");
    put(".aws/p/cloud.json", "{\n \"private_key\": \"-----BEGIN PRIVATE KEY-----\\n\"}");
    put(".aws/p/site.pem", "-----BEGIN CERTIFICATE-----\n");
    put(".aws/p/pem.js", "const mark = '-----BEGIN PRIVATE KEY-----';\n");
    CU_ASSERT(symlink("stored", ".aws/p/.env") == 0 && symlink(".env", ".aws/p/first") == 0 &&
              symlink("first", ".aws/p/second") == 0 && symlink("loop", ".aws/p/loop") == 0 &&
              symlink("../../.ssh/config", ".aws/p/out") == 0 &&
              symlink("site.pem", ".aws/p/alias") == 0);
    static const char *const secret[] = {"deploy", "cloud.json", "first", "second", "out"};
    static const char *const plain[] = {"site.pem", "pem.js", "alias", "loop"};
    for (size_t i = 0; i < COUNT(secret); i++)
        CU_ASSERT(plw_usually_holds_secrets(".aws/p", secret[i]));
    for (size_t i = 0; i < COUNT(plain); i++)
        CU_ASSERT_FALSE(plw_usually_holds_secrets(".aws/p", plain[i]));
    CU_ASSERT(chdir("/") == 0 && nftw(top, remove_one, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

CU_TestInfo tests[] = {TEST(names_tell_secrets_from_source),
                       TEST(links_and_keys_count_under_any_name), CU_TEST_INFO_NULL};
