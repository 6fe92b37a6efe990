/* What a client does with no packd, in states that none can be made to cause. */
#include "libpack/client/client.h"
#include "tests/unit/harness.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(a_forked_child_does_not_wait_for_a_thread_of_its_parent)
{
	pack_client client = { .process = getpid(),
		               .changes = { 7, PTHREAD_MUTEX_INITIALIZER, { .fd = -1 } } };
	ck_assert_int_eq(pthread_mutex_lock(&client.changes.lock), 0);
	const pid_t child = fork();
	if (child == 0)
		_exit((int)pack_change_count(&client));
	int status;
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFEXITED(status) && WEXITSTATUS(status) == 7);
	pthread_mutex_unlock(&client.changes.lock);
}

START_TEST(a_channel_keeps_no_more_descriptors_than_it_has_room_for)
{
	int ends[2], fds[CHANNEL_FD_LIMIT + 1];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	for (size_t i = 0; i < COUNT_OF(fds); i++)
		fds[i] = STDERR_FILENO;
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = { 0 };
	const struct msghdr message = { .msg_iov = &(struct iovec){ "{}\n", 3 },
		                        .msg_iovlen = 1,
		                        .msg_control = control,
		                        .msg_controllen = sizeof control };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	header->cmsg_len = CMSG_LEN(sizeof fds);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), fds, sizeof fds);
	ck_assert_int_eq(sendmsg(ends[1], &message, 0), 3);

	struct channel channel = { .fd = -1 };
	const char *line;
	size_t length;
	channel_open(&channel, ends[0]);
	ck_assert_int_eq(channel_receive(&channel, false, &line, &length), RECEIVED_LINE);
	ck_assert_uint_eq(channel.fd_count, CHANNEL_FD_LIMIT);
	channel_close(&channel);
	close(ends[1]);
}

START_TEST(events_without_a_client_are_a_usage_error)
{
	pack_error of_fd, of_dispatch;
	ck_assert(pack_event_fd(NULL, &of_fd) == -1 && of_fd.code == PACK_ERROR_USAGE);
	ck_assert(!pack_dispatch(NULL, &of_dispatch) && of_dispatch.code == PACK_ERROR_USAGE);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, events_without_a_client_are_a_usage_error);
	tcase_add_test(tests, a_forked_child_does_not_wait_for_a_thread_of_its_parent);
	tcase_add_test(tests, a_channel_keeps_no_more_descriptors_than_it_has_room_for);
}
