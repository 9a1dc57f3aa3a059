/* kernels_agree.h as a program, for another processor. It names the kernels that passed. */
#include "kernels_agree.h"

#include <stdio.h>

#define ROUNDS 100000

int main(void) {
    const plw_kernels *each;
    for (size_t i = 0; (each = plw_kernels_available(i)); i++) {
        if (utf8_agrees(each) || strings_agree(each, ROUNDS) || members_agree(each, ROUNDS))
            return 1;
        puts(each->name);
    }
    return 0;
}
