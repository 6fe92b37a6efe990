/* The order image. It has only numbers: every text is in the table. */
#include "daemon/publish/view/build.h"

struct link_table {
	struct view_link *slots;
	uint32_t count;
};

static void add_link(struct link_table *links, struct view_link link)
{
	uint32_t at = view_first_slot(link.hash, links->count);
	while (links->slots[at].rank)
		at = view_next_slot(at, links->count);
	links->slots[at] = link;
}

static void add_links(struct link_table *links, const struct snapshot *snapshot,
                      const struct pack *pack, uint32_t rank)
{
	add_link(links, (struct view_link){ pack->id.hash, rank, 0 });
	for (uint32_t i = 0; i < pack->offers.count; i++) {
		const struct offer *offer = &pack->offers.at[i];
		const struct provided *provided = snapshot_provider(snapshot, &offer->name);
		if (provided && provided->pack == pack && provided->kind == offer->kind)
			add_link(links, (struct view_link){ offer->name.hash, rank, i + 1 });
	}
}

bool order_write(struct os_memory_file *image, const struct file_table *table,
                 const struct snapshot *snapshot, struct report *report)
{
	const size_t members = snapshot->order.members.count;
	const size_t names = snapshot->names.count > members ? snapshot->names.count : members;
	struct link_table links = { .count = (uint32_t)(names + names / 2 + 1) };
	links.slots = NEW_ARRAY(report->arena, struct view_link, links.count);
	uint32_t *loaded = NEW_ARRAY(report->arena, uint32_t, members);
	struct view_order order = { { VIEW_ORDER_MAGIC, VIEW_VERSION, sizeof order, table->id },
		                    .links.count = links.count };
	LIST_EACH (member, &snapshot->order.members) {
		if (!member->pack)
			continue;
		const uint32_t number = table_number(table, member->pack);
		if (number == MAP_NONE)
			return report_fail(report, PACK_ERROR_IO, "%s is not in the file table",
			                   member->pack->site.path);
		loaded[order.loaded.count++] = number;
		add_links(&links, snapshot, member->pack, order.loaded.count);
	}
	return (image_append(image->fd, &order.header, loaded, order.loaded.count * sizeof *loaded,
	                     &order.loaded.at) &&
	        image_append(image->fd, &order.header, links.slots,
	                     links.count * sizeof *links.slots, &order.links.at) &&
	        image_finish(image, &order.header, sizeof order)) ||
	       report_errno(report, "cannot write the view's order");
}
