// cJSON. Its encoder borrows names and strings, and prints into a buffer that it keeps.
#include "checks.hpp"

#include <cjson/cJSON.h>

#include <cstring>
#include <vector>

namespace {

struct dom {
    template <class F> static bool members(cJSON *object, F each) {
        if (!cJSON_IsObject(object))
            return false;
        for (cJSON *value = object->child; value; value = value->next)
            if (!each(std::string_view(value->string), value))
                return false;
        return true;
    }
    template <class F> static bool items(cJSON *array, F each) {
        if (array->type != cJSON_Array)
            return false;
        for (cJSON *value = array->child; value; value = value->next)
            if (!each(value))
                return false;
        return true;
    }
    static bool is(std::string_view key, std::string_view name) {
        return key == name;
    }
    static bool string(cJSON *value, text &out) {
        if (value->type == cJSON_String)
            out = {value->valuestring, strlen(value->valuestring)};
        return value->type == cJSON_String;
    }
    static bool natural(cJSON *value, uint64_t &out) {
        if (value->type != cJSON_Number || value->valuedouble < 0 || value->valuedouble >= 0x1p64)
            return false;
        out = uint64_t(value->valuedouble);
        return double(out) == value->valuedouble;
    }
    static bool boolean(cJSON *value, bool &out) {
        out = value->type == cJSON_True;
        return out || value->type == cJSON_False;
    }
};

struct builder {
    static cJSON *add(cJSON *parent, const char *name, cJSON *value) {
        cJSON_AddItemToObjectCS(parent, name, value);
        return value;
    }
    cJSON *object(cJSON *parent, const char *name) {
        return add(parent, name, cJSON_CreateObject());
    }
    cJSON *array(cJSON *parent, const char *name) {
        return add(parent, name, cJSON_CreateArray());
    }
    cJSON *item(cJSON *array) {
        cJSON *added = cJSON_CreateObject();
        cJSON_AddItemToArray(array, added);
        return added;
    }
    void put(cJSON *parent, const char *name, std::string_view terminated) {
        add(parent, name, cJSON_CreateStringReference(terminated.data()));
    }
    void put(cJSON *parent, const char *name, uint64_t value) {
        add(parent, name, cJSON_CreateNumber(double(value)));
    }
    void put(cJSON *parent, const char *name, bool value) {
        add(parent, name, cJSON_CreateBool(value));
    }
};

std::vector<message> prepared;
char printed[32 << 20];

} // namespace

size_t decode_all(const line *lines, size_t count, show_message *show) {
    static message out;
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        cJSON *root = cJSON_ParseWithLength(each->json.data, each->json.size);
        bool sound = bench::reader<dom>::whole(root, out);
        taken += sound;
        if (sound && show)
            show(&out);
        cJSON_Delete(root);
    }
    return taken;
}

size_t parse_all(const line *lines, size_t count, show_text *show) {
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        cJSON *root = cJSON_ParseWithLength(each->json.data, each->json.size);
        taken += root != nullptr;
        if (root && show && cJSON_PrintPreallocated(root, printed, sizeof printed, false))
            show(printed, strlen(printed));
        cJSON_Delete(root);
    }
    return taken;
}

void prepare(const message *messages, const line *, size_t count) {
    prepared.assign(messages, messages + count);
}

size_t encode_all(show_text *show) {
    size_t written = 0;
    for (const message &each : prepared) {
        builder tree;
        cJSON *root = cJSON_CreateObject();
        bench::build(tree, root, each);
        written += cJSON_PrintPreallocated(root, printed, sizeof printed, false);
        if (show)
            show(printed, strlen(printed));
        cJSON_Delete(root);
    }
    return written;
}

const char *version() {
    return cJSON_Version();
}
