#include "daemon/inspect/lock/contents.h"

#include "daemon/index/archive/stray_names.h"
#include "daemon/support/sha256.h"

#include <nettle/base16.h>
#include <string.h>

enum { DIGEST_DIGITS = BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) };
enum { FILES_NAMED = 8, MOST_MIXED_FILES = 12, MOST_MIXED_LINES = 200000 };

struct digest {
	char digits[DIGEST_DIGITS + 1];
};

static void hash_block(void *hash, const void *bytes, size_t size)
{
	sha256_update(hash, size, bytes);
}

static struct digest finish_hash(struct sha256_ctx *hash)
{
	uint8_t bytes[SHA256_DIGEST_SIZE];
	struct digest digest = { 0 };
	sha256_finish(hash, bytes);
	base16_encode_update(digest.digits, sizeof bytes, bytes);
	return digest;
}

/* What `sha256sum -z` prints for a file, by its folded path. Folded, because a ZIP and a file
 * system may spell one name differently. */
static void add_line(struct sha256_ctx *whole, const struct digest *digest, const char *key)
{
	hash_block(whole, digest->digits, DIGEST_DIGITS);
	hash_block(whole, "  ", 2);
	hash_block(whole, key, strlen(key) + 1);
}

static bool hash_listing(struct pack_walk *walk, struct digest *result)
{
	struct sha256_ctx whole;
	sha256_init(&whole);
	listing_preload(&walk->listing, walk->step.arena);
	LIST_EACH (file, &walk->listing.files) {
		struct sha256_ctx part;
		sha256_init(&part);
		if (!pack_walk_read(walk, file, hash_block, &part))
			return false;
		const struct digest digest = finish_hash(&part);
		add_line(&whole, &digest, file->key);
	}
	*result = finish_hash(&whole);
	return true;
}

void contents_note_clutter(struct pack_walk *walk)
{
	const char *clutter = listing_clutter(walk->step.arena, &walk->listing);
	if (clutter && ++walk->cluttered <= FILES_NAMED)
		report_notice(walk->report,
		              "the hash of %s includes what a system or an editor left there: %s; "
		              "delete that, and lock again",
		              walk->listing.pack->site.path, clutter);
	else if (clutter && walk->cluttered == FILES_NAMED + 1)
		report_notice(walk->report,
		              "more packs have such files, which packctl check names");
}

const char *contents_hash(struct pack_walk *walk, const struct pack *pack)
{
	struct digest digest;
	if (!pack_walk_open(walk, pack) || !hash_listing(walk, &digest))
		return NULL;
	return arena_text(walk->report->arena, digest.digits);
}

enum contents_match contents_compare(struct pack_walk *walk, const struct pack *pack,
                                     const char *locked)
{
	struct digest digest;
	struct listing old;
	if (!pack_walk_open(walk, pack) || !hash_listing(walk, &digest))
		return CONTENTS_UNREADABLE;
	if (strcmp(digest.digits, locked) != 0 &&
	    listing_as_cp437(&walk->listing, &old, walk->step.arena)) {
		walk->listing = old;
		if (!hash_listing(walk, &digest))
			return CONTENTS_UNREADABLE;
	}
	if (strcmp(digest.digits, locked) != 0)
		return CONTENTS_DIFFER;
	contents_note_clutter(walk);
	return CONTENTS_MATCH;
}

/* ---- Explaining a difference ---- */

enum line_ends { AS_THEY_ARE, AS_LF, AS_CRLF, LINE_ENDS_COUNT };

struct hashed_file {
	const char *path, *key;
	struct digest digests[LINE_ENDS_COUNT]; /* all the same unless it is text */
	bool is_clutter;
};

typedef LIST(struct hashed_file) hashed_list;

struct text_hasher {
	struct sha256_ctx hashes[LINE_ENDS_COUNT];
	bool after_cr;
	bool is_binary; /* as git has it: there is a NUL, or a CR that no LF follows */
};

static void hash_text_block(void *context, const void *bytes, size_t size)
{
	struct text_hasher *hasher = context;
	hash_block(&hasher->hashes[AS_THEY_ARE], bytes, size);
	for (const char *at = bytes, *end = at + size; at < end && !hasher->is_binary;) {
		size_t length = 0;
		while (at + length < end && at[length] && at[length] != '\r' && at[length] != '\n')
			length++;
		hasher->is_binary = !*at || (hasher->after_cr && *at != '\n');
		hasher->after_cr = *at == '\r';
		if (*at == '\n')
			hash_block(&hasher->hashes[AS_CRLF], "\r", 1);
		length += !length;
		for (int form = AS_LF; form <= AS_CRLF && !hasher->after_cr; form++)
			hash_block(&hasher->hashes[form], at, length);
		at += length;
	}
}

/* A second look at a pack, which does not count as progress. */
static bool hash_files(struct pack_walk *walk, const struct pack *pack, struct arena *arena,
                       hashed_list *files)
{
	if (!pack_walk_open(walk, pack))
		return false;
	walk->done--;
	LIST_EACH (file, &walk->listing.files) {
		struct text_hasher hasher = { 0 };
		for (int form = 0; form < LINE_ENDS_COUNT; form++)
			sha256_init(&hasher.hashes[form]);
		if (!pack_walk_read(walk, file, hash_text_block, &hasher))
			return false;
		struct hashed_file hashed = { arena_text(arena, file->path),
			                      arena_text(arena, file->key),
			                      .is_clutter = is_clutter(file->path) };
		for (int form = 0; form < LINE_ENDS_COUNT; form++)
			hashed.digests[form] = form && (hasher.is_binary || hasher.after_cr)
			                               ? hashed.digests[AS_THEY_ARE]
			                               : finish_hash(&hasher.hashes[form]);
		LIST_ADD(arena, files, hashed);
	}
	return true;
}

static bool same_digest(const struct digest *a, const struct digest *b)
{
	return strcmp(a->digits, b->digits) == 0;
}

/* A change to the files that may give the locked hash. */
struct theory {
	bool without_clutter;
	enum line_ends line_ends;
	uint64_t spared; /* bit N: the Nth file that `line_ends` would change stays as it is */
};

static bool is_converted(const struct hashed_file *file, struct theory theory)
{
	return !same_digest(&file->digests[theory.line_ends], &file->digests[AS_THEY_ARE]);
}

/* Adds the files whose line ends it changes to `converted`, unless that is NULL. */
static struct digest hash_under(const hashed_list *files, struct theory theory, struct arena *arena,
                                text_list *converted)
{
	struct sha256_ctx whole;
	sha256_init(&whole);
	LIST_EACH (file, files) {
		if (theory.without_clutter && file->is_clutter)
			continue;
		bool converts = is_converted(file, theory);
		if (converts) {
			converts = !(theory.spared & 1);
			theory.spared >>= 1;
		}
		if (converts && converted)
			LIST_ADD(arena, converted, file->path);
		add_line(&whole, &file->digests[converts ? theory.line_ends : AS_THEY_ARE],
		         file->key);
	}
	return finish_hash(&whole);
}

/* git leaves some files alone, by .gitattributes or as they were committed with CRLF. So where they
 * are few, every choice of them is tried. */
static bool find_theory(const hashed_list *files, const char *locked, struct theory *theory)
{
	for (int i = 0; i < 2 * LINE_ENDS_COUNT; i++) {
		*theory = (struct theory){ i >= LINE_ENDS_COUNT,
			                   (enum line_ends)(i % LINE_ENDS_COUNT), 0 };
		size_t count = 0;
		LIST_EACH (file, files)
			count += is_converted(file, *theory);
		const bool are_few =
			count <= MOST_MIXED_FILES && files->count << count <= MOST_MIXED_LINES;
		for (; theory->spared < (are_few ? 1U << count : 1U); theory->spared++) {
			const struct digest digest = hash_under(files, *theory, NULL, NULL);
			if (strcmp(digest.digits, locked) == 0)
				return true;
		}
	}
	return false;
}

const char *contents_explain(struct pack_walk *walk, const struct pack *pack, const char *locked)
{
	struct buffer *out = arena_buffer(walk->report->arena);
	struct arena *scratch = arena_child(walk->report->arena);
	buffer_printf(out, "the contents of %s are not the locked ones", pack->site.path);
	hashed_list files = { 0 };
	text_list converted = { 0 };
	struct theory theory = { 0 };
	const bool is_read = hash_files(walk, pack, scratch, &files);
	const bool is_explained = is_read && find_theory(&files, locked, &theory);
	if (is_explained)
		hash_under(&files, theory, scratch, &converted);
	if (converted.count)
		buffer_printf(out,
		              "; line ends explain it: %s should have %s, and git's core.autocrlf "
		              "changes them",
		              texts_join(scratch, &converted, ", ", FILES_NAMED),
		              theory.line_ends == AS_LF ? "LF" : "CRLF");
	const char *clutter = is_read ? listing_clutter(scratch, &walk->listing) : NULL;
	if (clutter && (!is_explained || theory.without_clutter))
		buffer_printf(out, "; a system or an editor has left %s there%s", clutter,
		              is_explained ? ", and without that it matches" : "");
	arena_free(scratch);
	return buffer_text(out);
}

static const char *how_it_differs(const struct hashed_file *own, const struct hashed_file *other)
{
	if (same_digest(&own->digests[AS_THEY_ARE], &other->digests[AS_THEY_ARE]))
		return NULL;
	return same_digest(&own->digests[AS_LF], &other->digests[AS_LF]) ? "line ends" : "changed";
}

const char *contents_differences(struct pack_walk *walk, const struct pack *pack,
                                 const struct pack *other)
{
	struct arena *scratch = arena_child(walk->report->arena);
	hashed_list own = { 0 }, theirs = { 0 };
	text_list names = { 0 };
	const bool is_read =
		hash_files(walk, pack, scratch, &own) && hash_files(walk, other, scratch, &theirs);
	for (size_t a = 0, b = 0; is_read && (a < own.count || b < theirs.count);) {
		const int order = a == own.count      ? 1
		                  : b == theirs.count ? -1
		                                      : strcmp(own.at[a].key, theirs.at[b].key);
		const char *how = order < 0   ? "added"
		                  : order > 0 ? "missing"
		                              : how_it_differs(&own.at[a], &theirs.at[b]);
		if (how)
			LIST_ADD(scratch, &names,
			         arena_printf(scratch, "%s (%s)",
			                      order > 0 ? theirs.at[b].path : own.at[a].path, how));
		a += order <= 0;
		b += order >= 0;
	}
	const char *text =
		names.count ? arena_printf(walk->report->arena, "\n  the files that differ: %s",
	                                   texts_join(scratch, &names, ", ", FILES_NAMED))
			    : "";
	arena_free(scratch);
	return text;
}
