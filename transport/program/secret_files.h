/* Which files an archive of a user's folder leaves out. docs/reference/programs.md lists them. */
#ifndef PLUGWIRE_SECRET_FILES_H
#define PLUGWIRE_SECRET_FILES_H

#include <stdbool.h>

/* `name` is a file, folder or link below the folder `root`, and relative to it. True if it has a
 * name such as .env or id_rsa, lies in a folder such as .ssh, is a private key, or is a symbolic
 * link to any of these. The names of `root` and of the folders above it do not count. */
bool plw_usually_holds_secrets(const char *root, const char *name);

#endif
