/* What kerf conform found, as text or as JSON. */
#ifndef KERF_COMMAND_REPORT_H
#define KERF_COMMAND_REPORT_H

#include "conform/campaign.h"
#include "conform/checker.h"

typedef struct report {
    const campaign *plan;
    const char *device;
    example_result edges;
    const char *edge_complaints;
    const campaign_result *cases;
} report;

bool report_passed(const report *r);
void report_print(FILE *stream, const report *r);
void report_print_json(FILE *stream, const report *r);

#endif
