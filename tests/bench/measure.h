/* The timed parts of the benchmark. Each runs in a workload's folder, prints "name value" lines,
 * and exits at a wrong answer. Times are elapsed times, unless a file says otherwise. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ROUNDS = 5, SAMPLED_PATHS = 2000 };

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *what);

struct lines {
	char **at;
	size_t count;
};

/* They last as long as the program. */
struct lines read_lines(const char *path);

double now_ns(void);
/* The least time of ROUNDS calls. */
double best_ns(void (*work)(void));
/* The median of `count` calls of a function that returns its own time. */
double median_ns(double (*timed)(void), size_t count);
void print_figure(const char *name, double value);

/* One way to get at the files of a "zips" workload. */
struct file_source {
	const void *(*lookup)(const char *path);
	/* The number in the id of the pack that a lookup found. */
	unsigned long (*pack_number)(const void *found);
	/* The whole file; valid until the next call. */
	const void *(*read)(const char *path, size_t *size);
	size_t lookups; /* how many of the workload's paths to time at most */
};

/* The number in a text such as "packs/org.bench.z00012.pack". */
unsigned long number_in_id(const char *text);
/* Prints lookup_ns and read_mb_s, and a digest of the answers for comparing sources. */
void measure_files(const struct file_source *measured);

/* Starts PhysicsFS, and mounts the ZIPs of a workload. Returns the time of the mounts. */
double physfs_mount_all(void);

/* Each takes the arguments after its name. */
void floor_walk(char **arguments), floor_files(char **arguments), floor_ping(char **arguments);
void frozen_start(char **arguments), physfs_start(char **arguments);
void floor_index(char **arguments);
void floor_save(char **arguments), physfs_mount(char **arguments), physfs_files(char **arguments);
void packd_start(char **arguments), packd_files(char **arguments), packd_provides(char **arguments);
void packd_load_one(char **arguments), packd_event(char **arguments), packd_save(char **arguments);
void folder_files(char **arguments), physfs_open(char **arguments);
void packd_read_once(char **arguments), packd_parts(char **arguments), zlib_parts(char **arguments);

#endif
