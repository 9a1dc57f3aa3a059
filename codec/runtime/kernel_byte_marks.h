/* The marks of kernel_blocks.h where there are no mask registers: 0xFF in each marked byte. */
#ifndef PLUGWIRE_RUNTIME_KERNEL_BYTE_MARKS_H
#define PLUGWIRE_RUNTIME_KERNEL_BYTE_MARKS_H

typedef block marks;

VECTOR_INLINE marks in_either(marks a, marks b) {
    return either(a, b);
}

VECTOR_INLINE bool is_none(marks a) {
    return is_ascii(a);
}

VECTOR_INLINE block only(marks where, block a) {
    return both(where, a);
}

#endif
