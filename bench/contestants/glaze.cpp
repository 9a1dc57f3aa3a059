// glaze as an encoder: a struct for each message, its default options, and one buffer for all.
#include "checks.hpp"

#include <glaze/json.hpp>
#include <glaze/version.hpp>

namespace shapes {
using str = std::string_view;
using maybe = std::optional<str>;

struct ping {
    str type;
    maybe request_id;
};
template <class T> struct envelope {
    str type;
    maybe request_id;
    T payload;
};
struct request_preview {
    str project_id, file_path;
    maybe context;
};
struct preview_ready {
    str preview_token;
    uint64_t expires_at;
    str project_id;
};
struct desktop_status {
    str version;
    bool connected;
    uint64_t last_preview_time;
};
struct error {
    str code, message;
    maybe details;
};
struct span {
    uint64_t start, end;
};
struct edit {
    str file;
    span range;
    str replacement;
};
struct apply_refactor {
    std::vector<edit> changes;
};
struct document {
    str file_path, text;
};
using any =
    std::variant<ping, envelope<request_preview>, envelope<preview_ready>, envelope<desktop_status>,
                 envelope<error>, envelope<apply_refactor>, envelope<document>>;

maybe optional(text value) {
    return value.data ? maybe(bench::view(value)) : std::nullopt;
}

any of(const message &in) {
    using bench::view;
    auto wrap = [&]<class T>(T payload) {
        return envelope<T>{bench::type_names[in.type], optional(in.request_id), std::move(payload)};
    };
    switch (in.type) {
    case REQUEST_PREVIEW:
        return wrap(request_preview{view(in.project_id), view(in.file_path), optional(in.context)});
    case PREVIEW_READY:
        return wrap(preview_ready{view(in.preview_token), in.time, view(in.project_id)});
    case DESKTOP_STATUS:
        return wrap(desktop_status{view(in.version), in.connected, in.time});
    case ERROR:
        return wrap(error{bench::code_names[in.code], view(in.reason), optional(in.details)});
    case DOCUMENT:
        return wrap(document{view(in.file_path), view(in.body)});
    case APPLY_REFACTOR: {
        apply_refactor all;
        for (const change &each : std::span(in.changes, in.change_count))
            all.changes.push_back(
                {view(each.file), {each.start, each.end}, view(each.replacement)});
        return wrap(std::move(all));
    }
    default:
        return ping{bench::type_names[PING], optional(in.request_id)};
    }
}

std::vector<any> prepared;
} // namespace shapes

void prepare(const message *messages, const line *, size_t count) {
    shapes::prepared.clear();
    for (const message &each : std::span(messages, count))
        shapes::prepared.push_back(shapes::of(each));
}

size_t encode_all(show_text *show) {
    static std::string json;
    size_t written = 0;
    for (const shapes::any &each : shapes::prepared) {
        written +=
            std::visit([](const auto &value) { return !glz::write_json(value, json); }, each);
        if (show)
            show(json.data(), json.size());
    }
    return written;
}

const char *version() {
    static std::string name = std::to_string(glz::version.major) + "." +
                              std::to_string(glz::version.minor) + "." +
                              std::to_string(glz::version.patch);
    return name.c_str();
}
