/* A saved state as text: a header line, the state's own lines, and a line with their checksum. */
#ifndef ENGINE_STATE_FILE_H
#define ENGINE_STATE_FILE_H

#include "daemon/engine/history.h"

/* Format 2 adds disabled members. A state without any is written in format 1, for older packds. */
enum { STATE_FORMAT = 2, STATE_HEADER_LIMIT = 4096 };

void state_file_write(const struct history_entry *entry, const struct state *state,
                      struct buffer *out);
/* Both fail as PACK_ERROR_DAMAGED, or as PACK_ERROR_VERSION for a newer format. The header needs
 * only the first STATE_HEADER_LIMIT bytes. */
bool state_file_parse_header(const char *text, size_t size, struct history_entry *entry,
                             struct report *report);
bool state_file_parse(const char *text, size_t size, struct history_entry *entry,
                      struct state *state, struct report *report);

#endif
