#include "daemon/index/catalog/former_id.h"

const struct name *catalog_current_id(const struct catalog *catalog, const struct name *name)
{
	/* The two ids agree up to the first '_'. */
	const size_t shared = strcspn(name->key, "_");
	if (!name->key[shared] || catalog_copies(catalog, name).count)
		return name;
	const struct pack *const *packs = catalog->packs.at;
	size_t low = 0, high = catalog->packs.count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strncmp(packs[middle]->id.key, name->key, shared) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < catalog->packs.count && strncmp(packs[low]->id.key, name->key, shared) == 0;
	     low++)
		if (packs[low]->former_id && name_same(packs[low]->former_id, name))
			return &packs[low]->id;
	return name;
}
