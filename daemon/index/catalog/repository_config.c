#include "daemon/index/catalog/repository_config.h"

#include "daemon/index/pack/spec.h"
#include "libpack/common/url.h"

#include <string.h>

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum { FINGERPRINT_DIGITS = 43 };

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

bool is_fingerprint(const char *text)
{
	const size_t start = strlen("SHA256:");
	return starts_with(text, "SHA256:") &&
	       strspn(text + start, ALPHANUMERIC "+/") == FINGERPRINT_DIGITS &&
	       !text[start + FINGERPRINT_DIGITS];
}

static bool can_be_quoted(const char *text)
{
	return !strpbrk(text, "\"\r\n") && !strstr(text, "''");
}

const char *repository_fault(struct arena *arena, const struct repository_config *repository)
{
	const char *name = repository->name;
	if (!strspn(name, ALPHANUMERIC) || name[strspn(name, ALPHANUMERIC "-_")])
		return "a repository's name has only letters, digits, '-' and '_', as in main";
	if (!repository->urls.count)
		return arena_printf(arena,
		                    "the repository %s has no url; give it one such as "
		                    "\"https://example.org/packs\"",
		                    name);
	LIST_EACH (url, &repository->urls)
		if (!can_be_quoted(*url) ||
		    (strstr(*url, "://") && !starts_with(*url, "https://") &&
		     !starts_with(*url, "http://") && !starts_with(*url, "s3://")))
			return arena_printf(
				arena,
				"a url of the repository %s cannot be used; it has to be a folder "
				"or start with https://, http:// or s3://, and have no quotes",
				name);
	LIST_EACH (glob, &repository->packs)
		if (!can_be_quoted(*glob))
			return arena_printf(
				arena, "the packs of the repository %s have to be ids or globs",
				name);
	if (repository->trust && !is_fingerprint(repository->trust))
		return arena_printf(arena,
		                    "the trust of the repository %s is no fingerprint; ssh-keygen "
		                    "-l prints one as SHA256: and 43 characters",
		                    name);
	return NULL;
}

static void take_value(struct arena *arena, struct repository_config *repository,
                       const struct info_value *value, problem_list *problems)
{
	const char *key = value->key + strlen(repository->name) + 1;
	if (strcmp(key, "__type__") == 0) {
		if (value->flags & INFO_REPEATED)
			problem_add(arena, problems, SEVERITY_ERROR, value->origin,
			            "two blocks are named %s; rename one, or list mirrors as url "
			            "<a, b>",
			            repository->name);
		return;
	}
	if (!info_check_setting(arena, problems, key, value, SEVERITY_ERROR))
		return;
	const text_list items =
		value->flags & INFO_LIST ? info_items(value) : items_split(arena, value->items[0]);
	if (strcmp(key, "url") == 0) {
		LIST_EACH (url, &items)
			LIST_ADD(arena, &repository->urls,
			         file_url_to_path(arena_text(arena, *url)));
	} else if (strcmp(key, "packs") == 0 && items.count) {
		LIST_EACH (glob, &items)
			LIST_ADD(arena, &repository->packs, name_of(arena, *glob).key);
	} else if (strcmp(key, "trust") == 0 && items.count == 1) {
		repository->trust = items.at[0];
	} else {
		/* An error, since a mistyped 'packs' would let any id in. */
		problem_add(arena, problems, SEVERITY_ERROR, value->origin,
		            "'%s' cannot be used here; a repository has url, one trust, and packs "
		            "with at least one id",
		            key);
	}
}

static int compare_lines(const void *a, const void *b)
{
	const struct repository_config *x = a, *y = b;
	return x->line == y->line ? strcmp(x->name, y->name) : x->line < y->line ? -1 : 1;
}

repository_configs repositories_read(struct arena *arena, const struct info *info,
                                     problem_list *problems)
{
	repository_configs repositories = { 0 };
	for (const struct info_value *block = info->values;
	     block && block < info->values + info->count; block++) {
		const size_t length = info_block_name(block, "repository");
		if (!length)
			continue;
		struct repository_config repository = { arena_slice(arena, block->key, length),
			                                .line = block->origin.line };
		const struct info_run values =
			info_under(info, arena_slice(arena, block->key, length + 1));
		for (size_t i = 0; i < values.count; i++)
			take_value(arena, &repository, &values.at[i], problems);
		const char *fault = repository_fault(arena, &repository);
		if (fault)
			problem_add(arena, problems, SEVERITY_ERROR, block->origin, "%s", fault);
		LIST_ADD(arena, &repositories, repository);
	}
	LIST_SORT(&repositories, compare_lines);
	return repositories;
}

bool is_repository_value(const repository_configs *repositories, const struct info_value *value)
{
	LIST_EACH (repository, repositories)
		if (starts_with(value->key, repository->name) &&
		    value->key[strlen(repository->name)] == '.')
			return true;
	return false;
}

repository_configs repositories_copy(struct arena *arena, const repository_configs *repositories)
{
	repository_configs copies = { 0 };
	LIST_EACH (each, repositories)
		LIST_ADD(arena, &copies,
		         (struct repository_config){ arena_text(arena, each->name),
		                                     texts_copy(arena, &each->urls),
		                                     arena_text(arena, each->trust),
		                                     texts_copy(arena, &each->packs), each->line });
	return copies;
}

bool is_in_fetched(const char *root, const char *path)
{
	return strncmp(path + strlen(root), "/" FETCHED_FOLDER "/", sizeof FETCHED_FOLDER + 1) == 0;
}
