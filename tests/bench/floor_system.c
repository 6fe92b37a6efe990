/* What the kernel alone costs: a walk with watches, a round trip, a durable save. */
#include "tests/bench/measure.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_SIZE = 100 };

static int watches, peer, folder;
static size_t infos;

/* Watches and lists every folder, and reads every Info. */
static void walk(int parent, const char *name, char *path, size_t length)
{
	alignas(struct dirent64) char entries[32768];
	static char text[1 << 20];
	const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY);
	REQUIRE(fd >= 0 &&
	        inotify_add_watch(watches, path,
	                          IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE) >= 0);
	for (ssize_t size; (size = getdents64(fd, entries, sizeof entries)) > 0;) {
		for (const char *at = entries; at < entries + size;) {
			const struct dirent64 *entry = (const void *)at;
			at += entry->d_reclen;
			if (entry->d_type == DT_DIR && entry->d_name[0] != '.') {
				REQUIRE(length + strlen(entry->d_name) + 2 < PATH_MAX);
				path[length] = '/';
				const char *end = stpcpy(path + length + 1, entry->d_name);
				walk(fd, entry->d_name, path, (size_t)(end - path));
			} else if (strcmp(entry->d_name, "Info") == 0) {
				const int info = openat(fd, "Info", O_RDONLY);
				REQUIRE(info >= 0 && read(info, text, sizeof text) > 0 &&
				        close(info) == 0);
				infos++;
			}
		}
	}
	REQUIRE(close(fd) == 0);
}

void floor_walk(char **arguments)
{
	(void)arguments;
	char path[PATH_MAX] = "packs";
	watches = inotify_init1(0);
	const double start = now_ns();
	walk(AT_FDCWD, "packs", path, strlen(path));
	print_figure("ms", (now_ns() - start) / 1e6);
	print_figure("packs", (double)infos);
}

static double ping(void)
{
	char line[LINE_SIZE] = "";
	const double start = now_ns();
	REQUIRE(write(peer, line, LINE_SIZE) == LINE_SIZE &&
	        read(peer, line, LINE_SIZE) == LINE_SIZE);
	return now_ns() - start;
}

void floor_ping(char **arguments)
{
	(void)arguments;
	int ends[2];
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	const pid_t server = fork();
	REQUIRE(server >= 0 && close(ends[!!server]) == 0);
	peer = ends[!server];
	if (!server) {
		char line[LINE_SIZE];
		while (read(peer, line, LINE_SIZE) == LINE_SIZE &&
		       write(peer, line, LINE_SIZE) == LINE_SIZE)
			continue;
		_exit(0);
	}
	print_figure("us", median_ns(ping, 10001) / 1e3);
	REQUIRE(close(peer) == 0 && waitpid(server, NULL, 0) == server);
}

static double save(void)
{
	static const char bytes[4096];
	const double start = now_ns();
	const int file = openat(folder, "floor.new", O_WRONLY | O_CREAT | O_EXCL, 0600);
	REQUIRE(file >= 0 && write(file, bytes, sizeof bytes) == sizeof bytes && fsync(file) == 0 &&
	        close(file) == 0);
	REQUIRE(renameat(folder, "floor.new", folder, "floor") == 0 && fsync(folder) == 0);
	return now_ns() - start;
}

/* In the folder given. */
void floor_save(char **arguments)
{
	folder = open(arguments[0], O_RDONLY | O_DIRECTORY);
	print_figure("ms", median_ns(save, 101) / 1e6);
}
