/* A table's rows, histogram and worst cases, ready to show. */
#ifndef PROBESD_REPORTS_TABLE_LISTING_H
#define PROBESD_REPORTS_TABLE_LISTING_H

#include "reports/table.h"

Listing *table_listing(struct table *table);
/* Adds the columns for the members of table_row_identity. */
void table_add_identity_columns(const struct table *table, Listing *listing);

#endif
