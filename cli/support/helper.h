/* The programs and libraries that only packctl starts or preloads. */
#ifndef SUPPORT_HELPER_H
#define SUPPORT_HELPER_H

/* The file `name` beside packctl, as in the build folder, or in ../libexec/packd from there, where
 * it is installed. NULL if it was left out of this build. */
const char *helper_path(const char *name);

#endif
