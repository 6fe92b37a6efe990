/* Finding one file. */
#include "libpack/common/hash.h"
#include "libpack/common/words.h"
#include "libpack/view/path.h"
#include "libpack/view/view.h"

#define NO_WINNER VIEW_SHARED

#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE struct owners owners_of_target(const pack_view *view, view_ref target)
{
	if (!(target & VIEW_SHARED))
		return (struct owners){ file_at(view, target), NULL };
	const uint64_t offset = (uint64_t)(target & ~VIEW_SHARED) * VIEW_UNIT;
	const struct view_owners *many = image_at(&view->files, offset, sizeof *many);
	if (!many || !many->count ||
	    !image_at(&view->files, offset + sizeof *many,
	              (uint64_t)many->count * sizeof *many->at))
		return (struct owners){ 0 };
	const pack_entry *first = file_at(view, many->at[0].file);
	return (struct owners){ first, first ? many : NULL };
}

struct owners owners_at(const pack_view *view, view_ref target)
{
	return target ? owners_of_target(view, target) : (struct owners){ 0 };
}

static ALWAYS_INLINE struct owners probe(const pack_view *view, uint32_t hash, const char *text,
                                         size_t length,
                                         int (*compare)(const void *, const void *, size_t))
{
	const uint32_t count = view->slot_count;
	uint32_t at = view_first_slot(hash, count);
	for (uint32_t left = count; left && view->slots[at].target; left--) {
		if (view->slots[at].hash == hash) {
			const struct owners owners = owners_of_target(view, view->slots[at].target);
			if (owners.one && owners.one->key_length == length &&
			    compare(owners.one->key, text, length) == 0)
				return owners;
		}
		at = view_next_slot(at, count);
	}
	return (struct owners){ 0 };
}

struct owners owners_of(const pack_view *view, const char *key, size_t length)
{
	return probe(view, hash_bytes(key, length), key, length, memcmp);
}

static view_ref latest_owner(const pack_view *view, const struct view_owners *many)
{
	view_ref winner = NO_WINNER;
	uint32_t best = 0;
	for (uint32_t i = 0; i < many->count; i++) {
		const struct view_owner owner = many->at[i];
		const uint32_t rank =
			owner.pack < view->pack_count ? part_rank(view, owner.pack) : 0;
		winner = rank > best ? owner.file : winner;
		best = rank > best ? rank : best;
	}
	return winner;
}

/* The cache needs no lock: threads that race all store the same winner. */
static const pack_entry *winner_among(const pack_view *view, const struct view_owners *many)
{
	if (view->frozen)
		return file_at(view, many->at[many->count - 1].file);
	if (!many->winner_slot || many->winner_slot > view->winner_slot_count)
		return file_at(view, latest_owner(view, many));
	_Atomic view_ref *known = &view->winners[many->winner_slot];
	view_ref winner = atomic_load_explicit(known, memory_order_relaxed);
	if (!winner) {
		winner = latest_owner(view, many);
		atomic_store_explicit(known, winner, memory_order_relaxed);
	}
	return file_at(view, winner);
}

static ALWAYS_INLINE const pack_entry *winner_of(const pack_view *view, struct owners owners)
{
	if (owners.many)
		return winner_among(view, owners.many);
	return owners.one && part_rank(view, owners.one->pack) ? owners.one : NULL;
}

const pack_entry *owner_numbered(const pack_view *view, struct owners owners, uint32_t number)
{
	if (!owners.many)
		return owners.one && owners.one->pack == number ? owners.one : NULL;
	uint32_t low = 0, high = owners.many->count - 1;
	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;
		if (owners.many->at[middle].pack < number)
			low = middle + 1;
		else
			high = middle;
	}
	return owners.many->at[low].pack == number ? file_at(view, owners.many->at[low].file)
	                                           : NULL;
}

struct owner_walk walk_owners(const pack_view *view, const char *key, size_t length)
{
	const uint32_t hash = hash_bytes(key, length);
	struct owner_walk walk = { .view = view, .base = probe(view, hash, key, length, memcmp) };
	if (view->changes)
		walk.changed = probe(view->changes, hash, key, length, memcmp);
	return walk;
}

static const pack_entry *take_owner(const pack_view *view, struct owners owners, uint32_t *next)
{
	if (!owners.many)
		return (*next)++ ? NULL : owners.one;
	return *next < owners.many->count ? file_at(view, owners.many->at[(*next)++].file) : NULL;
}

static bool is_amended(const struct owner_walk *walk, const pack_entry *file)
{
	return owner_numbered(walk->view->changes, walk->changed, file->pack) != NULL;
}

static const pack_entry *next_changed_owner(struct owner_walk *walk)
{
	const pack_entry *file;
	do
		file = take_owner(walk->view->changes, walk->changed, &walk->next_changed);
	while (file && file->flags & VIEW_REMOVED);
	return file;
}

const pack_entry *next_owner(struct owner_walk *walk)
{
	for (const pack_entry *file; (file = take_owner(walk->view, walk->base, &walk->next_base));)
		if (!is_amended(walk, file))
			return file;
	return next_changed_owner(walk);
}

static uint32_t rank_of(const pack_view *view, const pack_entry *file)
{
	return file ? part_rank(view, file->pack) : 0;
}

static __attribute__((noinline)) const pack_entry *changed_winner(struct owner_walk walk)
{
	const pack_view *view = walk.view;
	const pack_entry *best = NULL, *former = winner_of(view, walk.base);
	for (const pack_entry *file; (file = next_changed_owner(&walk));)
		best = rank_of(view, file) > rank_of(view, best) ? file : best;
	if (rank_of(view, best) >= rank_of(view, former))
		return best;
	if (!is_amended(&walk, former))
		return former;
	/* It was removed, so any other owner may win. */
	for (const pack_entry *file; (file = next_owner(&walk));)
		best = rank_of(view, file) > rank_of(view, best) ? file : best;
	return best;
}

bool is_info_key(const char *key, size_t length)
{
	/* "info" is the start of "info.dei". */
	return (length == strlen("info") || length == strlen("info.dei")) &&
	       memcmp(key, "info.dei", length) == 0;
}

const pack_entry *winner_at(const pack_view *view, const char *key, size_t length)
{
	if (is_info_key(key, length))
		return NULL;
	const struct owner_walk walk = walk_owners(view, key, length);
	return walk.changed.one ? changed_winner(walk) : winner_of(view, walk.base);
}

bool is_hidden(const pack_view *view, const pack_entry *file)
{
	return !is_info_key(file->key, file->key_length) &&
	       winner_at(view, file->key, file->key_length) != file;
}

const pack_entry *file_in_pack(const pack_view *view, uint32_t number, const char *key,
                               size_t length)
{
	const struct owner_walk walk = walk_owners(view, key, length);
	const pack_entry *changed = owner_numbered(view->changes, walk.changed, number);
	if (changed)
		return changed->flags & VIEW_REMOVED ? NULL : changed;
	return owner_numbered(view, walk.base, number);
}

static const pack_entry *lookup_within(const pack_view *view, uint32_t number, const char *folder,
                                       size_t folder_length, const char *path)
{
	const pack_entry *file = NULL;
	struct path_key key;
	key_start(&key);
	if (key_walk(&key, folder, folder_length) && key_walk(&key, path, strlen(path)) &&
	    key.length) {
		file = file_in_pack(view, number, key.text, key.length);
		/* If the pack could not be listed, the file may exist. Reading gives the error. */
		if (!file)
			file = part_placeholder(view, number);
	}
	key_free(&key);
	return file;
}

/* Not inlined, so that the fast path does not get its large stack frame. */
static __attribute__((noinline)) const pack_entry *lookup_slow(const pack_view *view,
                                                               const char *path)
{
	const struct split_path split = path_split(path);
	struct provider provider;
	if (split.scope == SCOPE_NAMED &&
	    provider_find(view, split.name, split.name_length, &provider))
		return lookup_within(view, provider.number, "", 0, split.rest);
	if (split.scope != SCOPE_MERGED)
		return NULL;
	const pack_entry *file = NULL;
	struct path_key key;
	key_start(&key);
	if (key_walk(&key, path, strlen(path)))
		file = winner_at(view, key.text, key.length);
	key_free(&key);
	return file;
}

/* The fast path takes a normalized ASCII path of more than eight bytes, and folds it in registers.
 * A folded copy would have to be read back, which makes each lookup wait for the one before. */

static ALWAYS_INLINE uint64_t folded_word(const char *at)
{
	const uint64_t word = word_at(at);
	return word | word_capitals(word) >> 2;
}

/* hash_bytes() of the folded path. *bits gets all bits that any word has. */
static ALWAYS_INLINE uint32_t hash_folded(const char *path, size_t length, uint64_t *bits)
{
	const uint64_t last = folded_word(path + length - 8);
	uint64_t state = length;
	*bits = last;
	for (size_t at = 0; at + 8 < length; at += 8) {
		const uint64_t word = folded_word(path + at);
		*bits |= word;
		state = hash_mix(state, word);
	}
	return hash_finish(state, last);
}

static ALWAYS_INLINE int compare_folded(const void *first, const void *second, size_t length)
{
	const char *key = first, *path = second;
	uint64_t differences = word_at(key + length - 8) ^ folded_word(path + length - 8);
	for (size_t at = 0; at + 8 < length; at += 8)
		differences |= word_at(key + at) ^ folded_word(path + at);
	return differences != 0;
}

/* Marks a backslash, and a '/' before a '.' or another '/'. */
static ALWAYS_INLINE uint64_t unnormalized_bytes(const char *at)
{
	const uint64_t word = word_at(at), next = word_at(at + 1);
	const uint64_t pair = (word ^ EVERY_BYTE('/')) | ((next | EVERY_BYTE(1)) ^ EVERY_BYTE('/'));
	return (pair - EVERY_BYTE(1)) | ((word ^ EVERY_BYTE('\\')) - EVERY_BYTE(1));
}

static ALWAYS_INLINE bool is_normalized(const char *path, size_t length)
{
	uint64_t marks = unnormalized_bytes(path + length - 8);
	for (size_t at = 0; at + 8 < length; at += 8)
		marks |= unnormalized_bytes(path + at);
	return !(marks & EVERY_BYTE(0x80)) && *path != '.' && path[length - 1] != '/';
}

const pack_entry *pack_lookup(const pack_view *view, const char *path)
{
	if (!path)
		return NULL;
	const size_t length = strlen(path);
	if (length <= strlen("info.dei") || *path == '/')
		return lookup_slow(view, path);
	uint64_t bits;
	const uint32_t hash = hash_folded(path, length, &bits);
	if (bits & EVERY_BYTE(0x80))
		return lookup_slow(view, path);
	/* Every key is normalized, so only a miss has to check that the path is. */
	const struct owners owners = probe(view, hash, path, length, compare_folded);
	if (view->changes) {
		const struct owners changed =
			probe(view->changes, hash, path, length, compare_folded);
		if (changed.one)
			return changed_winner((struct owner_walk){ view, owners, changed, 0, 0 });
	}
	if (owners.one)
		return winner_of(view, owners);
	return is_normalized(path, length) ? NULL : lookup_slow(view, path);
}

const pack_entry *lookup_from(const pack_view *view, uint32_t number, const char *from,
                              const char *path)
{
	if (is_separator(*path))
		return path_split(path).scope == SCOPE_NAMED ? lookup_slow(view, path) : NULL;
	const char *slash = strrchr(from, '/');
	return lookup_within(view, number, from, slash ? (size_t)(slash - from) : 0, path);
}

const pack_entry *pack_lookup_relative(const pack_view *view, const pack_entry *from,
                                       const char *path)
{
	return from && path ? lookup_from(view, from->pack, pack_entry_path(view, from), path)
	                    : NULL;
}
