/* Server-sent events, of which only the data is wanted. Bytes wait until they are asked for. */
#ifndef PLUGWIRE_AGENT_EVENT_STREAM_H
#define PLUGWIRE_AGENT_EVENT_STREAM_H

#include "plugwire/base.h"

/* All zeros is the start of a stream. */
typedef struct event_stream {
    char *bytes;
    size_t capacity;
    size_t size;
    size_t data_size; /* The present event's data is gathered at the front. */
    size_t line;      /* Where the first unread line starts. */
    size_t searched;  /* No line ends before this. */
    bool after_cr;
} event_stream;

/* PLW_ERR_LIMIT if more than `most` bytes would wait. */
plw_status plw_event_stream_add(event_stream *stream, plw_str bytes, size_t most);
/* *data is valid until the next call. */
bool plw_event_stream_next(event_stream *stream, plw_str *data);
void plw_event_stream_clear(event_stream *stream);

#endif
