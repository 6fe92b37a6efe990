/* What of libpack/os no scenario can single out. `make test-portable` runs the fallbacks. */
#include "tests/unit/harness.h"

#include "libpack/os/clock.h"
#include "libpack/os/memory_file.h"
#include "libpack/os/process.h"
#include "libpack/os/socket.h"
#include "libpack/os/wakeup.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { SOON_MS = 60000, A_WHILE_MS = 50 };

static bool wakes_within(const struct os_wakeup *wakeup, int limit_ms)
{
	return poll(&(struct pollfd){ os_wakeup_fd(wakeup), POLLIN, 0 }, 1, limit_ms) == 1;
}

START_TEST(a_closed_peer_is_told_from_one_that_only_stopped_sending)
{
	int ends[2];
	struct os_peer peer;
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	ck_assert(os_socket_peer(ends[1], &peer));
	ck_assert(peer.uid == geteuid() && peer.pid == getpid());
	ck_assert_int_eq(shutdown(ends[0], SHUT_WR), 0);
	ck_assert(!os_socket_is_closed(ends[1]));
	close(ends[0]);
	ck_assert(os_socket_is_closed(ends[1]));
}

START_TEST(a_wakeup_follows_data_hang_ups_and_its_timer)
{
	int data[2], calls[2];
	char byte;
	struct os_wakeup *wakeup = os_wakeup_open();
	ck_assert(wakeup && !socketpair(AF_UNIX, SOCK_STREAM, 0, data) &&
	          !socketpair(AF_UNIX, SOCK_STREAM, 0, calls));
	ck_assert(os_wakeup_add(wakeup, data[0], true) && os_wakeup_add(wakeup, calls[0], false));
	ck_assert(!wakes_within(wakeup, A_WHILE_MS));

	ck_assert(write(data[1], "x", 1) == 1 && wakes_within(wakeup, SOON_MS));
	ck_assert_int_eq(read(data[0], &byte, 1), 1);
	os_wakeup_clear(wakeup);
	ck_assert(!wakes_within(wakeup, A_WHILE_MS));

	os_wakeup_after(wakeup, 1);
	ck_assert(wakes_within(wakeup, SOON_MS));
	os_wakeup_clear(wakeup);

	close(calls[1]);
	ck_assert(wakes_within(wakeup, SOON_MS));
	os_wakeup_remove(wakeup, calls[0]);
	close(calls[0]);
	os_wakeup_clear(wakeup);
	ck_assert(!wakes_within(wakeup, A_WHILE_MS));
	os_wakeup_close(wakeup);
}

START_TEST(a_sealed_file_can_be_read_and_not_changed)
{
	struct os_memory_file file;
	char byte;
	ck_assert(os_memory_file_create(&file, "test") && write(file.fd, "a", 1) == 1);
	ck_assert(!os_memory_file_is_sealed(file.fd));
	ck_assert(os_memory_file_seal(&file) && os_memory_file_is_sealed(file.fd));
	ck_assert(pwrite(file.fd, "b", 1, 0) < 0 && ftruncate(file.fd, 0) < 0);
	ck_assert(pread(file.fd, &byte, 1, 0) == 1 && byte == 'a');
	os_memory_file_close(&file);
}

START_TEST(descriptors_are_closed_from_the_first_on)
{
	const int fd = open("/dev/null", O_RDONLY);
	ck_assert(dup2(fd, 199) == 199 && dup2(fd, 200) == 200 && dup2(fd, 777) == 777);
	os_close_from(200);
	ck_assert(fcntl(199, F_GETFD) >= 0 && fcntl(200, F_GETFD) < 0 && fcntl(777, F_GETFD) < 0);
}

static void ignore_signal(int number)
{
	(void)number;
}

/* The process awaited is this one, so only the limit can end the wait. */
START_TEST(signals_neither_end_nor_prolong_the_wait_for_an_exit)
{
	const struct itimerval ticking = { { 0, 1000 }, { 0, 1000 } };
	struct sigaction before;
	struct itimerval timer;
	ck_assert(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, &before));
	ck_assert(!setitimer(ITIMER_REAL, &ticking, &timer));
	const int64_t start = clock_ms();
	os_await_exit(getpid(), A_WHILE_MS);
	ck_assert_int_ge(clock_ms() - start, A_WHILE_MS);
	ck_assert(!setitimer(ITIMER_REAL, &timer, NULL) && !sigaction(SIGALRM, &before, NULL));
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, signals_neither_end_nor_prolong_the_wait_for_an_exit);
	tcase_add_test(tests, a_closed_peer_is_told_from_one_that_only_stopped_sending);
	tcase_add_test(tests, a_wakeup_follows_data_hang_ups_and_its_timer);
	tcase_add_test(tests, a_sealed_file_can_be_read_and_not_changed);
	tcase_add_test(tests, descriptors_are_closed_from_the_first_on);
}
