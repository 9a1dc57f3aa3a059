/* The Secret Service of the user's desktop. */
#include "roo/store.h"

#include "program/arguments.h"

#include <libsecret/secret.h>

#include <dlfcn.h>
#include <string.h>
#include <uv.h>

#if defined(__APPLE__)
#define LIBRARY_FILE "libsecret-1.0.dylib"
#else
#define LIBRARY_FILE "libsecret-1.so.0"
#endif

/* libsecret is loaded on first use. With GLib it would add over 2 MB to the host of each profile.
 */
#define EACH_FUNCTION(X)                                                                           \
    X(secret_service_get_sync)                                                                     \
    X(secret_collection_for_alias_sync)                                                            \
    X(secret_password_lookup_sync)                                                                 \
    X(secret_password_store_sync)                                                                  \
    X(secret_password_clear_sync)                                                                  \
    X(secret_password_free)                                                                        \
    X(g_object_unref)                                                                              \
    X(g_error_free)
#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name) library.is_loaded &= look_up(handle, #name, &library.name);

static struct {
    bool is_loaded;
    EACH_FUNCTION(DECLARE)
} library;

static bool look_up(void *handle, const char *name, void *function) {
    void *found = handle ? dlsym(handle, name) : NULL;
    memcpy(function, &found, sizeof found);
    return found;
}

static void load(void) {
    void *handle = dlopen(LIBRARY_FILE, RTLD_NOW);
    library.is_loaded = true;
    EACH_FUNCTION(LOOK_UP)
}

static bool has_library(void) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, load);
    return library.is_loaded;
}

static const SecretSchema schema = {.name = "plugwire.roo.Secrets",
                                    .attributes = {{"folder", SECRET_SCHEMA_ATTRIBUTE_STRING}}};

static bool check(errand *work, GError *error) {
    if (!error)
        return true;
    errand_fail(work, "the keychain cannot be used: %s", error->message);
    library.g_error_free(error);
    return false;
}

bool roo_keychain_answers(void) {
    /* Without an address GLib would start a session bus of its own. */
    if (!plw_variable("DBUS_SESSION_BUS_ADDRESS") || !has_library())
        return false;
    SecretService *service =
        library.secret_service_get_sync(SECRET_SERVICE_OPEN_SESSION, NULL, NULL);
    if (!service)
        return false;
    SecretCollection *keyring = library.secret_collection_for_alias_sync(
        service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, NULL, NULL);
    bool answers = keyring;
    if (keyring)
        library.g_object_unref(keyring);
    library.g_object_unref(service);
    return answers;
}

static bool is_there(errand *work) {
    return roo_keychain_answers() ||
           errand_fail(work, "the extension's secrets are in the keychain, which does not answer");
}

bool roo_keychain_read(errand *work, const char *data, plw_str *text) {
    GError *error = NULL;
    if (!is_there(work))
        return false;
    gchar *found = library.secret_password_lookup_sync(&schema, NULL, &error, "folder", data, NULL);
    *text = plw_str_from(errand_format(work, "%s", found ? found : ""));
    library.secret_password_free(found);
    return check(work, error);
}

bool roo_keychain_write(errand *work, const char *data, const char *text) {
    GError *error = NULL;
    if (!has_library())
        return errand_fail(work, "the keychain cannot be used without " LIBRARY_FILE);
    bool is_stored = library.secret_password_store_sync(&schema, SECRET_COLLECTION_DEFAULT,
                                                        errand_format(work, "Plugwire: %s", data),
                                                        text, NULL, &error, "folder", data, NULL);
    return check(work, error) && (is_stored || errand_fail(work, "the keychain stays locked"));
}

bool roo_keychain_clear(errand *work, const char *data) {
    GError *error = NULL;
    if (!is_there(work))
        return false;
    library.secret_password_clear_sync(&schema, NULL, &error, "folder", data, NULL);
    return check(work, error);
}
