/* For packctl, which mostly copies files from front to back. */
#ifndef VIEW_SEQUENTIAL_H
#define VIEW_SEQUENTIAL_H

#include "libpack/pack.h"

/* Like pack_stream_open(), but it spends no memory on restart points until a seek goes back. */
pack_stream *stream_open_sequential(const pack_view *view, const pack_entry *entry,
                                    pack_error *error);

#endif
