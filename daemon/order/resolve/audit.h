/* Whether an order keeps a rule. */
#ifndef RESOLVE_AUDIT_H
#define RESOLVE_AUDIT_H

#include "daemon/order/state/roster.h"

/* The member that stands against a rule of `member`: the member itself if nothing satisfies its
 * requirement; MAP_NONE if the rule is kept. */
uint32_t rule_offender(struct roster *roster, uint32_t member, const struct rule *rule);

#endif
