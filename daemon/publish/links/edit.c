#include "daemon/publish/links/edit.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* No name under /packs starts with a dot. */
static const char staged_name[] = ".packd-new-link";

void link_set_add(struct arena *arena, struct link_set *set, struct link link)
{
	*map_at(arena, &set->by_name, link.name) = (uint32_t)set->list.count;
	LIST_ADD(arena, &set->list, link);
}

const char *link_set_target(const struct link_set *set, const char *name)
{
	const uint32_t index = map_find(&set->by_name, name);
	return index == MAP_NONE ? NULL : set->list.at[index].target;
}

struct occupant {
	bool present;
	char target[PATH_MAX]; /* "" unless it is a symbolic link */
};

static bool look_at(const struct link_edit *edit, const char *name, struct occupant *occupant,
                    struct report *report)
{
	const ssize_t length =
		readlinkat(edit->fd, name, occupant->target, sizeof occupant->target - 1);
	occupant->target[length < 0 ? 0 : length] = '\0';
	occupant->present = length >= 0 || errno != ENOENT;
	/* A name too long for this file system is as good as taken. */
	return length >= 0 || errno == ENOENT || errno == EINVAL || errno == ENAMETOOLONG ||
	       report_errno(report, "cannot read %s/%s", edit->path, name);
}

static bool leads_to(const struct occupant *occupant, const char *target)
{
	return target && *target && strcmp(occupant->target, target) == 0;
}

bool link_edit_find_made(const struct link_edit *edit, const link_list *claims,
                         struct link_set *made, struct report *report)
{
	struct occupant occupant;
	if (!look_at(edit, staged_name, &occupant, report))
		return false;
	if (*occupant.target)
		unlinkat(edit->fd, staged_name, 0);
	LIST_EACH (claim, claims) {
		if (!look_at(edit, claim->name, &occupant, report))
			return false;
		if (leads_to(&occupant, claim->target) && !link_set_target(made, claim->name))
			link_set_add(report->arena, made, *claim);
	}
	return true;
}

/* With no record left, a link that leads nowhere still shows that a packd made it: it led to the
 * same pack in another place, or into a cache of unpacked copies. */
static bool is_left_behind(const struct link_edit *edit, const struct occupant *occupant,
                           struct link link)
{
	struct stat status;
	return *occupant->target == '/' &&
	       (same_text(strrchr(occupant->target, '/'), strrchr(link.target, '/')) ||
	        strstr(occupant->target, "/" UNPACKED_NAME "/")) &&
	       fstatat(edit->fd, link.name, &status, 0) != 0 && errno == ENOENT;
}

static bool plan_wanted(struct link_edit *edit, struct link link, const char *old_target,
                        struct report *report)
{
	struct occupant occupant;
	if (!look_at(edit, link.name, &occupant, report))
		return false;
	if (old_target)
		LIST_ADD(report->arena, &edit->released, (struct link){ link.name, old_target });
	if (!occupant.present || leads_to(&occupant, old_target) ||
	    is_left_behind(edit, &occupant, link)) {
		link_list *step = occupant.present ? &edit->replaced : &edit->created;
		LIST_ADD(report->arena, step, link);
		LIST_ADD(report->arena, &edit->owned, link);
	} else if (!leads_to(&occupant, link.target)) {
		/* Another's link to the right place serves, but never becomes ours. */
		LIST_ADD(report->arena, &edit->blocked, link);
	}
	return true;
}

bool link_edit_plan(struct link_edit *edit, const struct link_set *made,
                    const struct link_set *wanted, struct report *report)
{
	LIST_EACH (link, &wanted->list) {
		const char *old_target = link_set_target(made, link->name);
		if (old_target && strcmp(old_target, link->target) == 0)
			LIST_ADD(report->arena, &edit->owned, *link);
		else if (!plan_wanted(edit, *link, old_target, report))
			return false;
	}
	LIST_EACH (link, &made->list) {
		struct occupant occupant;
		if (link_set_target(wanted, link->name))
			continue;
		if (!look_at(edit, link->name, &occupant, report))
			return false;
		LIST_ADD(report->arena, &edit->released, *link);
		if (leads_to(&occupant, link->target))
			LIST_ADD(report->arena, &edit->removed, *link);
	}
	return true;
}

static bool replace_link(int folder, const struct link *link)
{
	return symlinkat(link->target, folder, staged_name) == 0 &&
	       renameat(folder, staged_name, folder, link->name) == 0;
}

bool link_edit_apply(const struct link_edit *edit, const char *state_folder, struct report *report)
{
	link_list claimed = { 0 };
	LIST_EACH (link, &edit->created)
		LIST_ADD(report->arena, &claimed, *link);
	LIST_EACH (link, &edit->replaced)
		LIST_ADD(report->arena, &claimed, *link);
	if (!link_record_claim(state_folder, &claimed, report))
		return false;
	LIST_EACH (link, &edit->created) {
		if (symlinkat(link->target, edit->fd, link->name) != 0)
			return report_errno(report, "cannot make the link %s/%s", edit->path,
			                    link->name);
	}
	LIST_EACH (link, &edit->replaced) {
		if (!replace_link(edit->fd, link))
			return report_errno(report, "cannot replace the link %s/%s", edit->path,
			                    link->name);
	}
	LIST_EACH (link, &edit->removed) {
		if (unlinkat(edit->fd, link->name, 0) != 0 && errno != ENOENT)
			return report_errno(report, "cannot remove the link %s/%s", edit->path,
			                    link->name);
	}
	return link_record_release(state_folder, &edit->released, report);
}
