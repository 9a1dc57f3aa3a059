#include "program/log_cap.h"

plw_log_verdict plw_log_cap_admit(plw_log_cap *cap, plw_str line, plw_ms now) {
    uint32_t hash = 0;
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] < '0' || line.data[i] > '9')
            hash = hash * 31 + (unsigned char)line.data[i];
    size_t kind = hash % PLW_COUNT_OF(cap->kinds);
    if (now >= cap->kinds[kind].window_end) {
        cap->kinds[kind].window_end = now + PLW_LOG_WINDOW_MS;
        cap->kinds[kind].lines = 0;
    }
    if (cap->kinds[kind].lines == PLW_LOG_MOST_LINES)
        return PLW_LOG_DROP;
    return ++cap->kinds[kind].lines == PLW_LOG_MOST_LINES ? PLW_LOG_LAST : PLW_LOG_KEEP;
}
