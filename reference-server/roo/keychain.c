/* The Secret Service of the user's desktop. */
#include "roo/store.h"

#include "program/arguments.h"

#include <libsecret/secret.h>

static const SecretSchema schema = {.name = "plugwire.roo.Secrets",
                                    .attributes = {{"folder", SECRET_SCHEMA_ATTRIBUTE_STRING}}};

static bool check(errand *work, GError *error) {
    if (!error)
        return true;
    errand_fail(work, "the keychain cannot be used: %s", error->message);
    g_error_free(error);
    return false;
}

bool roo_keychain_answers(void) {
    /* Without an address GLib would start a session bus of its own. */
    if (!plw_variable("DBUS_SESSION_BUS_ADDRESS"))
        return false;
    SecretService *service = secret_service_get_sync(SECRET_SERVICE_OPEN_SESSION, NULL, NULL);
    if (!service)
        return false;
    SecretCollection *keyring = secret_collection_for_alias_sync(
        service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, NULL, NULL);
    bool answers = keyring;
    if (keyring)
        g_object_unref(keyring);
    g_object_unref(service);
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
    gchar *found = secret_password_lookup_sync(&schema, NULL, &error, "folder", data, NULL);
    *text = plw_str_from(errand_format(work, "%s", found ? found : ""));
    secret_password_free(found);
    return check(work, error);
}

bool roo_keychain_write(errand *work, const char *data, const char *text) {
    GError *error = NULL;
    bool is_stored = secret_password_store_sync(&schema, SECRET_COLLECTION_DEFAULT,
                                                errand_format(work, "Plugwire: %s", data), text,
                                                NULL, &error, "folder", data, NULL);
    return check(work, error) && (is_stored || errand_fail(work, "the keychain stays locked"));
}

bool roo_keychain_clear(errand *work, const char *data) {
    GError *error = NULL;
    if (!is_there(work))
        return false;
    secret_password_clear_sync(&schema, NULL, &error, "folder", data, NULL);
    return check(work, error);
}
