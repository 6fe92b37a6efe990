#include "tests/bench/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

_Noreturn void give_up(const char *what)
{
	fprintf(stderr, "measure: failed: %s (last system error: %s)\n", what, strerror(errno));
	exit(EXIT_FAILURE);
}

struct lines read_lines(const char *path)
{
	struct lines lines = { 0 };
	char line[4096];
	FILE *file = fopen(path, "r");
	REQUIRE(file);
	while (fgets(line, sizeof line, file)) {
		if (lines.count % 65536 == 0) {
			char **more = realloc(lines.at, (lines.count + 65536) * sizeof *more);
			REQUIRE(more);
			lines.at = more;
		}
		lines.at[lines.count] = strndup(line, strcspn(line, "\n"));
		REQUIRE(lines.at[lines.count++]);
	}
	REQUIRE(fclose(file) == 0 && lines.count);
	return lines;
}

double now_ns(void)
{
	struct timespec now;
	REQUIRE(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double best_ns(void (*work)(void))
{
	double best = 0;
	for (int round = 0; round < ROUNDS; round++) {
		const double start = now_ns();
		work();
		const double took = now_ns() - start;
		best = !round || took < best ? took : best;
	}
	return best;
}

static int compare_times(const void *a, const void *b)
{
	const double x = *(const double *)a, y = *(const double *)b;
	return (x > y) - (x < y);
}

double median_ns(double (*timed)(void), size_t count)
{
	double *times = calloc(count, sizeof *times);
	REQUIRE(times);
	for (size_t i = 0; i < count; i++)
		times[i] = timed();
	qsort(times, count, sizeof *times, compare_times);
	const double median = times[count / 2];
	free(times);
	return median;
}

void print_figure(const char *name, double value)
{
	printf("%s %.4f\n", name, value);
}

/* ---- Files ---- */

static const struct file_source *source;
static struct lines paths;
static size_t lookups, sampled, bytes_read;

unsigned long number_in_id(const char *text)
{
	const char *id = strstr(text, "org.bench.z");
	REQUIRE(id);
	return strtoul(id + strlen("org.bench.z"), NULL, 10);
}

static void look_up_paths(void)
{
	for (size_t i = 0; i < lookups; i++)
		REQUIRE(source->lookup(paths.at[i]));
}

static void read_sample(void)
{
	bytes_read = 0;
	for (size_t i = 0, size; i < sampled; i++) {
		REQUIRE(source->read(paths.at[i], &size));
		bytes_read += size;
	}
}

void measure_files(const struct file_source *measured)
{
	source = measured;
	paths = read_lines("paths.txt");
	sampled = paths.count < SAMPLED_PATHS ? paths.count : SAMPLED_PATHS;
	lookups = paths.count < source->lookups ? paths.count : source->lookups;
	uint32_t digest = 0;
	for (size_t i = 0, size; i < sampled; i++) {
		const void *found = source->lookup(paths.at[i]);
		REQUIRE(found);
		const unsigned long winner = source->pack_number(found);
		const void *bytes = source->read(paths.at[i], &size);
		REQUIRE(bytes);
		digest = libdeflate_crc32(libdeflate_crc32(digest, &winner, sizeof winner), bytes,
		                          size);
	}
	REQUIRE(!source->lookup("textures/common/absent.tga"));
	print_figure("digest", digest);
	print_figure("lookup_ns", best_ns(look_up_paths) / (double)lookups);
	const double read_ns = best_ns(read_sample);
	print_figure("read_mb_s", (double)bytes_read * 1e3 / read_ns);
}

/* ---- Whole processes ---- */

static char **command;

static double run_command(void)
{
	posix_spawn_file_actions_t actions;
	REQUIRE(posix_spawn_file_actions_init(&actions) == 0 &&
	        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY,
	                                         0) == 0);
	pid_t child;
	int status;
	const double start = now_ns();
	REQUIRE(posix_spawn(&child, command[0], &actions, NULL, command, environ) == 0 &&
	        waitpid(child, &status, 0) == child && status == 0);
	const double took = now_ns() - start;
	posix_spawn_file_actions_destroy(&actions);
	return took;
}

static void process(char **arguments)
{
	command = arguments;
	print_figure("ms", median_ns(run_command, 101) / 1e6);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **arguments);
	} measures[] = {
		{ "floor-walk", floor_walk },           { "floor-files", floor_files },
		{ "floor-ping", floor_ping },           { "floor-save", floor_save },
		{ "physfs-mount", physfs_mount },       { "physfs-files", physfs_files },
		{ "frozen-start", frozen_start },       { "physfs-start", physfs_start },
		{ "packd-start", packd_start },         { "packd-files", packd_files },
		{ "packd-provides", packd_provides },   { "packd-load-one", packd_load_one },
		{ "packd-event", packd_event },         { "process", process },
		{ "packd-save", packd_save },           { "floor-index", floor_index },
		{ "folder-files", folder_files },       { "physfs-open", physfs_open },
		{ "packd-read-once", packd_read_once }, { "packd-parts", packd_parts },
		{ "zlib-parts", zlib_parts },
	};
	/* PhysicsFS and the floor keep every ZIP open. */
	struct rlimit files;
	REQUIRE(getrlimit(RLIMIT_NOFILE, &files) == 0);
	files.rlim_cur = files.rlim_max;
	REQUIRE(setrlimit(RLIMIT_NOFILE, &files) == 0);
	for (size_t i = 0; argc > 1 && i < sizeof measures / sizeof measures[0]; i++) {
		if (strcmp(argv[1], measures[i].name) == 0) {
			measures[i].run(argv + 2);
			return EXIT_SUCCESS;
		}
	}
	fputs("measure is run by tests/bench/bench.py; try: make bench\n", stderr);
	return EXIT_FAILURE;
}
