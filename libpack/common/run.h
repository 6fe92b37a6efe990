/* What `packctl run` and the library that it preloads agree on. */
#ifndef COMMON_RUN_H
#define COMMON_RUN_H

/* Names the run's temporary folder. */
#define RUN_FOLDER_VARIABLE "PACK_RUN_FOLDER"

/* A file there with this modification time is a copy of a pack's, not one that the game wrote. It
 * is an even second after 1980, so that every file system can hold it. */
enum { RUN_COPY_SECONDS = 400000000 };

#endif
