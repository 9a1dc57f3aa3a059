// simdjson's On-Demand interface, built for this processor, with one parser for all messages.
#include "checks.hpp"

#include <simdjson.h>

#include <string>

namespace {
using namespace simdjson;

struct on_demand {
    template <class V, class F> static bool members(V &value, F each) {
        ondemand::object object;
        if (value.get_object().get(object))
            return false;
        for (auto found : object) {
            ondemand::field field;
            if (std::move(found).get(field) || !each(field.key(), field.value()))
                return false;
        }
        return true;
    }
    template <class F> static bool items(ondemand::value &value, F each) {
        ondemand::array array;
        if (value.get_array().get(array))
            return false;
        for (auto found : array) {
            ondemand::value item;
            if (found.get(item) || !each(item))
                return false;
        }
        return true;
    }
    static bool is(ondemand::raw_json_string key, std::string_view name) {
        return memcmp(key.raw(), name.data(), name.size()) == 0 && key.raw()[name.size()] == '"';
    }
    static bool string(ondemand::value &value, text &out) {
        std::string_view found;
        bool sound = !value.get_string().get(found);
        out = {found.data(), found.size()};
        return sound;
    }
    static bool natural(ondemand::value &value, uint64_t &out) {
        return !value.get_uint64().get(out);
    }
    static bool boolean(ondemand::value &value, bool &out) {
        return !value.get_bool().get(out);
    }
};
} // namespace

size_t decode_all(const line *lines, size_t count, show_message *show) {
    static ondemand::parser parser;
    static message out;
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        ondemand::document document;
        text json = each->json;
        if (parser.iterate(json.data, json.size, json.size + LINE_PADDING).get(document) ||
            !bench::reader<on_demand>::whole(document, out))
            continue;
        taken++;
        if (show)
            show(&out);
    }
    return taken;
}

size_t parse_all(const line *lines, size_t count, show_text *show) {
    static dom::parser parser;
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        dom::element root;
        if (parser.parse(each->json.data, each->json.size, false).get(root))
            continue;
        taken++;
        if (show) {
            std::string json = minify(root);
            show(json.data(), json.size());
        }
    }
    return taken;
}

const char *version() {
    static std::string name = std::to_string(SIMDJSON_VERSION_MAJOR) + "." +
                              std::to_string(SIMDJSON_VERSION_MINOR) + "." +
                              std::to_string(SIMDJSON_VERSION_REVISION) + ", " +
                              get_active_implementation()->name();
    return name.c_str();
}
