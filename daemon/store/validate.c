#include "daemon/store/validate.h"

#include "daemon/index/archive/listing.h"
#include "daemon/inspect/check/check.h"
#include "daemon/support/subreport.h"

enum { MOST_SHOWN = 10 };

static bool report_findings(finding_list *findings, const char *shown, const char *verb,
                            bool tell_unmet, struct messages *warnings, struct report *report)
{
	text_list errors = { 0 };
	findings_sort(findings);
	LIST_EACH (finding, findings) {
		finding->error = finding->error && !finding->unmet;
		const char *text = finding_text(report->arena, finding);
		if (finding->error)
			LIST_ADD(report->arena, &errors, text);
		else if (tell_unmet || !finding->unmet)
			messages_add(warnings, message_kind(report->arena, finding->message), text);
	}
	if (errors.count)
		return report_fail(report, PACK_ERROR_REFUSED,
		                   "%s has %s, and was not %s\n  %s\n"
		                   "  try: mend %s, and run the command again",
		                   shown, errors.count > 1 ? "errors" : "an error", verb,
		                   texts_join(report->arena, &errors, "\n  ", MOST_SHOWN),
		                   errors.count > 1 ? "them" : "it");
	return true;
}

void report_warnings(const struct messages *warnings, size_t least, struct report *report)
{
	const text_list texts = messages_fold(warnings, least);
	for (size_t i = 0; i < texts.count && i < MOST_SHOWN; i++)
		report_notice(report, "%s", texts.at[i]);
	if (texts.count > MOST_SHOWN)
		report_notice(report, "and %zu more warnings, which packctl check shows",
		              texts.count - MOST_SHOWN);
}

bool validate_for_build(const pack_array *packs, const struct catalog *catalog,
                        struct messages *warnings, struct report *report)
{
	finding_list findings = { 0 };
	if (!check_packs(catalog, packs, &findings, report))
		return false;
	/* None of these is folded or cut off, since they tell what the ZIP will lack. */
	size_t kept = 0;
	LIST_EACH (finding, &findings) {
		if (finding->is_clutter)
			report_notice(report, "%s", finding_text(report->arena, finding));
		else
			findings.at[kept++] = *finding;
	}
	findings.count = kept;
	return report_findings(&findings, packs->at[0]->site.path, "built",
	                       catalog->packs.count > 0, warnings, report);
}

bool validate_folder(const pack_array *packs, struct messages *warnings, struct report *report)
{
	finding_list findings = { 0 };
	struct report *sub = subreport_open(report);
	LIST_EACH (pack, packs) {
		struct listing listing = { 0 };
		const bool ok = (*pack)->site.archived || listing_open(*pack, &listing, sub);
		LIST_EACH (problem, &listing.problems) {
			const struct finding finding = {
				.file = origin_text(report->arena, (*pack)->site.path,
				                    problem->origin),
				.error = problem->severity == SEVERITY_ERROR,
				.message = arena_text(report->arena, problem->message)
			};
			LIST_ADD(report->arena, &findings, finding);
		}
		if (!subreport_merge(sub, report, ok))
			return false;
	}
	return report_findings(&findings, packs->at[0]->site.path, "installed", false, warnings,
	                       report);
}

static bool check_alone(const pack_array *packs, const struct config *config,
                        finding_list *findings, struct report *report)
{
	const struct catalog *empty = catalog_create(NULL, NULL, NULL, config);
	arena_own_catalog(report->arena, empty);
	return check_packs(empty, packs, findings, report);
}

bool validate_for_publishing(const pack_array *packs, const struct config *config,
                             struct messages *warnings, struct report *report)
{
	finding_list findings = { 0 };
	return check_alone(packs, config, &findings, report) &&
	       report_findings(&findings, packs->at[0]->site.path, "published", false, warnings,
	                       report);
}

bool validate_for_install(const pack_array *packs, const struct config *config,
                          const struct staged *zip, const char *shown, struct messages *warnings,
                          struct report *report)
{
	finding_list findings = { 0 };
	if (!check_alone(packs, config, &findings, report))
		return false;
	LIST_EACH (finding, &findings) {
		finding->file = staged_reword(zip, finding->file, shown, report->arena);
		finding->message = staged_reword(zip, finding->message, shown, report->arena);
	}
	return report_findings(&findings, shown, "installed", false, warnings, report);
}
