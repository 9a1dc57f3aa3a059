/* The filter on a sandbox's system calls.
 *
 * No namespace separates the kernel's keyrings. A new session keyring would not be enough either,
 * since a process may link any keyring of its user into its own by number. So the calls go. */
#include "roo/session.h"

#include <errno.h>
#include <unistd.h>

#if defined(__linux__)
#include <link.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

/* On x86-64 it selects a second numbering of the same calls. */
#define X32_BIT 0x40000000U

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr)
    __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool write_filter(int descriptor) {
    uint32_t native = __ehdr_start.e_machine |
                      (__ehdr_start.e_ident[EI_CLASS] == ELFCLASS64 ? __AUDIT_ARCH_64BIT : 0) |
                      (__ehdr_start.e_ident[EI_DATA] == ELFDATA2LSB ? __AUDIT_ARCH_LE : 0);
    /* Each jump leads to the last line. Another architecture numbers its calls differently. */
    const struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, native, 0, 6),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~X32_BIT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_add_key, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_request_key, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_keyctl, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)};
    return write(descriptor, filter, sizeof filter) == sizeof filter;
}
#else
static bool write_filter(int descriptor) {
    (void)descriptor;
    errno = ENOSYS;
    return false;
}
#endif

int roo_open_filter(errand *work) {
    int ends[2];
    int status = uv_pipe(ends, 0, 0);
    if (status != 0) {
        errand_fail(work, "cannot make a pipe: %s", uv_strerror(status));
        return -1;
    }
    bool is_written = write_filter(ends[1]) || errand_cannot(work, "write", "the sandbox's filter");
    close(ends[1]);
    if (!is_written)
        close(ends[0]);
    return is_written ? ends[0] : -1;
}
