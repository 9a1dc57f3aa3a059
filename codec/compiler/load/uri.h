/* URI references, as in RFC 3986. */
#ifndef PLUGWIREC_URI_H
#define PLUGWIREC_URI_H

#include "support/text.h"

/* Takes the fragment off *reference, and returns it decoded. */
plw_str uri_take_fragment(plw_str *reference);
/* Neither has a fragment, and `base` is absolute. Equivalent spellings give the same result. */
plw_str uri_resolve(plw_str base, plw_str reference);
plw_str uri_of_file(const char *path);
/* The file path that leads from the folder of `from` to `to`; NULL if their hosts differ. */
const char *uri_path_between(plw_str from, plw_str to);
plw_str percent_decoded(plw_str text);

#endif
