#ifndef PLUGWIRE_MACROS_H
#define PLUGWIRE_MACROS_H

#if defined(__GNUC__)
#define PLW_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define PLW_PRINTF(position)
#endif

#define PLW_COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
