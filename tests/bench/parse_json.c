/* Prints the milliseconds that cJSON takes to parse a file that is in memory already. */
#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now_ms(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int count, char **words)
{
	FILE *file = count == 2 ? fopen(words[1], "r") : NULL;
	char *text = NULL;
	size_t room = 0;
	if (!file)
		return 1;
	const bool is_read = getdelim(&text, &room, '\0', file) > 0;
	const double start = now_ms();
	cJSON *json = is_read ? cJSON_Parse(text) : NULL;
	printf("%f\n", now_ms() - start);
	const int status = !json;
	cJSON_Delete(json);
	free(text);
	fclose(file);
	return status;
}
