/* The temporary folder of one run. What is in it when the program starts is removed afterwards;
 * what the program has written is kept. */
#ifndef RUN_RUN_FOLDER_H
#define RUN_RUN_FOLDER_H

#include <sys/types.h>

struct run_folder;

/* Also clears up after runs that were killed. It is closed at the exit, unless that was done. */
struct run_folder *run_folder_create(void);
/* Absolute, and valid UTF-8. */
const char *run_folder_path(const struct run_folder *folder);
/* Notes what is there, just before the program starts. File systems mounted inside are skipped. */
void run_folder_seal(struct run_folder *folder);
/* Keeps others from clearing the folder while `program` lives, even if packctl is killed. */
void run_folder_lend(const struct run_folder *folder, pid_t program);
/* Removes what is ours, and names the rest. Anything mounted inside has to be gone by now. */
void run_folder_close(struct run_folder *folder);

#endif
