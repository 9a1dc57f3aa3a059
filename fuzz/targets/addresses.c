/* URLs, paths, versions and the other small grammars. The first byte chooses one. */
#include "common/target.h"
#include "load/uri.h"
#include "longpoll/wait.h"
#include "net/local_only.h"
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/memory.h"
#include "plugwire/internal/text.h"
#include "plugwire/path.h"
#include "plugwire/version.h"
#include "roo/semver.h"
#include "support/pool.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

static bool lies_in(plw_str part, plw_str whole) {
    return !part.size ||
           (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

static void check_target(plw_str text) {
    plw_str path = plw_target_path(text);
    plw_str value = plw_target_parameter(text, "wait");
    PLW_REQUIRE(lies_in(path, text) && !memchr(path.data, '?', path.size) && lies_in(value, text) &&
                    !(value.size && memchr(value.data, '&', value.size)),
                "a target's parts lie between their separators", text);
    plw_str encoded = plw_percent_encode(text, "/:", pool_arena());
    for (size_t i = 0; i < encoded.size; i++)
        PLW_REQUIRE(encoded.data[i] > ' ' && encoded.data[i] <= '~' &&
                        !strchr("?#&+=", encoded.data[i]),
                    "what is percent-encoded is safe in a query", text);
    PLW_REQUIRE(plw_str_equal(plw_percent_decode(encoded, true, pool_arena()), text) &&
                    plw_percent_decode(text, true, pool_arena()).size <= text.size,
                "percent-decoding undoes the encoding", text);
    plw_header prefer = {PLW_STR("prefer"), text};
    lp_wait wait = plw_lp_wait(&(plw_input){.target = text, .headers = &prefer, .header_count = 1});
    PLW_REQUIRE(wait.seconds <= LP_LONGEST_WAIT_SECONDS, "a poll's wait has its limit", text);
}

static void check_path(plw_str text, plw_path_style style) {
    plw_str normal;
    plw_str again;
    plw_status status = plw_path_normalize(&normal, text, style, pool_arena());
    PLW_REQUIRE(style == PLW_PATH_WINDOWS ||
                    (status == PLW_OK) ==
                        (text.size && text.data[0] == '/' && plw_utf8_valid(text)),
                "exactly the absolute paths in UTF-8 are taken", text);
    if (status != PLW_OK)
        return;
    PLW_REQUIRE(plw_path_normalize(&again, normal, style, pool_arena()) == PLW_OK &&
                    plw_str_equal(again, normal),
                "a normal path stays as it is", text);
    plw_str rest = normal;
    plw_take_until(&rest, '/');
    /* The server and the share of a UNC path are names, whatever they look like. */
    for (int skipped = 0; style == PLW_PATH_WINDOWS && normal.data[0] == '/' && skipped < 3;
         skipped++)
        plw_take_until(&rest, '/');
    while (rest.size) {
        plw_str segment = plw_take_until(&rest, '/');
        PLW_REQUIRE(segment.size && !is_word(segment, ".") && !is_word(segment, ".."),
                    "a normal path has no empty, . or .. segment", text);
    }
}

static void check_version(plw_str text) {
    static const plw_version own = {1, 4, 2};
    plw_version read;
    plw_version agreed;
    plw_agreement agreement = plw_version_agree(&agreed, own, text);
    if (!plw_version_read(&read, text)) {
        PLW_REQUIRE(agreement == PLW_VERSION_MALFORMED, "a malformed version is refused", text);
        return;
    }
    const char *spelt = format("%" PRIu32 ".%" PRIu32, read.major, read.minor);
    PLW_REQUIRE(is_word(text, spelt) || is_word(text, format("%s.%" PRIu32, spelt, read.patch)),
                "a version has one spelling", text);
    PLW_REQUIRE(
        agreement == PLW_VERSION_AGREED
            ? read.major == 1 && agreed.major == 1 &&
                  agreed.minor == (read.minor < 4 ? read.minor : 4)
            : agreement == (read.major < 1 ? PLW_VERSION_PEER_TOO_OLD : PLW_VERSION_PEER_TOO_NEW) &&
                  read.major != 1,
        "equal majors agree on the lower minor", text);
}

static plw_str joined(plw_str first, const char *middle, plw_str last) {
    buffer whole = {0};
    buffer_add(&whole, first);
    buffer_puts(&whole, middle);
    buffer_add(&whole, last);
    return buffer_str(&whole);
}

static void check_range(plw_str text) {
    range_verdict verdict = plw_roo_judge_range(text, "1.2.3");
    if (verdict == RANGE_MALFORMED)
        return;
    PLW_REQUIRE(plw_roo_judge_range(joined(text, " || ", PLW_STR("9.9.9")), "1.2.3") == verdict &&
                    plw_roo_judge_range(joined(PLW_STR("1.2.3"), "||", text), "1.2.3") ==
                        RANGE_INCLUDES,
                "a range includes what one of its alternatives does", text);
}

static void check_host(plw_str text) {
    plw_str rest = text;
    plw_str name =
        text.size && text.data[0] == '[' ? plw_take_until(&rest, ']') : plw_take_until(&rest, ':');
    bool is_address = take_prefix(&name, "127.");
    for (size_t i = 0; i < name.size; i++)
        is_address &= name.data[i] == '.' || (name.data[i] >= '0' && name.data[i] <= '9');
    PLW_REQUIRE(!plw_is_loopback_host(text) || is_address ||
                    plw_equal_ignoring_case(name, "localhost") || is_word(name, "[::1"),
                "no name that DNS could rebind counts as loopback", text);
    PLW_REQUIRE(!plw_is_own_origin(text, PLW_STR("localhost:7")) ||
                    is_word((plw_str){text.data + text.size - 2, 2}, ":7"),
                "no page on another port has the host's own origin", text);
}

static void check_uri(plw_str text) {
    plw_str base = PLW_STR("https://example.org/a/b.json");
    if (!plw_utf8_valid(text) || memchr(text.data, '\0', text.size))
        return;
    text.data = plw_arena_copy(pool_arena(), text);
    plw_str resolved = uri_resolve(base, text);
    PLW_REQUIRE(memchr(resolved.data, ':', resolved.size), "a resolved reference has a scheme",
                text);
    PLW_REQUIRE(
        plw_str_equal(uri_resolve(PLW_STR("urn:other"), resolved), uri_resolve(base, resolved)),
        "an absolute URI needs no base", text);
    uri_path_between(base, resolved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    plw_str text = {(const char *)data + 1, size - 1};
    if (data[0] == 'T')
        check_target(text);
    else if (data[0] == 'P' || data[0] == 'W')
        check_path(text, data[0] == 'P' ? PLW_PATH_POSIX : PLW_PATH_WINDOWS);
    else if (data[0] == 'V')
        check_version(text);
    else if (data[0] == 'R')
        check_range(text);
    else if (data[0] == 'H')
        check_host(text);
    else if (data[0] == 'U')
        check_uri(text);
    pool_release();
    return 0;
}
