/* For packctl, whose merged tree depends on hidden files too. */
#ifndef VIEW_DIFF_H
#define VIEW_DIFF_H

#include "libpack/pack.h"

/* True only if both have the same order, and each pack the same paths, spelled alike. It looks no
 * further than saved files, and so may be false for others that do. */
bool views_have_same_paths(const pack_view *before, const pack_view *after);

#endif
