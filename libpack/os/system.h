/* Which implementation the files of this folder use. Each has one for Linux, and one for other
 * systems that `make PORTABLE=1` builds on Linux too, so that the tests run it. Throughout the
 * folder, a function that fails leaves the cause in errno. */
#ifndef OS_SYSTEM_H
#define OS_SYSTEM_H

#if defined(__linux__) && !defined(PACK_PORTABLE)
#define OS_LINUX 1
#else
#define OS_LINUX 0
#endif

#endif
