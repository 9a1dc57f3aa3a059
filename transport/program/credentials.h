/* Keeps the credentials that a URL may hold out of logs. */
#ifndef PLUGWIRE_CREDENTIALS_H
#define PLUGWIRE_CREDENTIALS_H

#include <stdarg.h>
#include <stddef.h>

/* As vsnprintf, for up to 8 KiB, but each URL's user, password, query and fragment become ***. */
__attribute__((format(printf, 3, 0))) void plw_format_for_log(char *out, size_t room,
                                                              const char *pattern, va_list rest);

#endif
