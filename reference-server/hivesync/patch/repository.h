/* Git's own files. Its configuration and hooks name programs to run, and may hold credentials. */
#ifndef PLUGWIRE_REPOSITORY_H
#define PLUGWIRE_REPOSITORY_H

#include "plugwire/base.h"

/* Whether the absolute `path` is a .git, or a repository's folder of another name. */
bool repository_is(const char *path);

/* Whether the file that a request has `named` is or lies in one. `root` is a real path, and `found`
 * is what files_locate gave. */
bool repository_holds(const char *root, plw_str named, const char *found);

#endif
