/* What bridge.py loads: the benchmark's workloads, measurements and data. It has one machine and one job open
   at a time. Text that a function returns lasts until the next call. */
#include <string.h>

#include "fault.h"
#include "job/check.h"
#include "measure.h"

const char *bridge_workload(int index, scale s, const char *filter);
bool bridge_open(kerf_backend backend, int threads);
void bridge_close(void);
const char *bridge_measure(const char *line);
bool bridge_load(const char *program);
bool bridge_run(void);
bool bridge_fetch(const char *name, void *to, int64_t bytes);

static machine open_machine;
static job *open_job;
static char text[8 * MAX_PROGRAM];

/* "name groups: program", or "" if the filter leaves it out, or NULL past the last. */
const char *bridge_workload(int index, scale s, const char *filter)
{
    if (index >= named_workload_count())
        return NULL;
    const workload w = named_workload(index, s);
    (void)snprintf(text, sizeof text, "%s %s: %s", w.name, w.groups, w.program);
    return workload_matches(&w, filter) ? text : "";
}

bool bridge_open(kerf_backend backend, int threads)
{
    return machine_open(&open_machine, backend, 0, threads);
}

void bridge_close(void)
{
    job_close(open_job);
    open_job = NULL;
    machine_close(&open_machine);
}

/* A line of JSON, or NULL. */
const char *bridge_measure(const char *line)
{
    const workload w = workload_from_line(line, SCALE_FULL);
    const measurement r = measure(&open_machine, &w, NAMED_EFFORT);
    FILE *file = fmemopen(text, sizeof text, "w");
    if (file)
        write_json(file, &open_machine, &r);
    return (file && fclose(file) == 0) || fault("the result could not be written") ? text : NULL;
}

bool bridge_load(const char *program)
{
    return (open_job = job_open(&open_machine, program));
}

bool bridge_run(void)
{
    return check_call(open_job, &open_job->call);
}

/* Copies a variable, or with an empty name all the memory around the result. */
bool bridge_fetch(const char *name, void *to, int64_t bytes)
{
    const source *s = source_of(open_job->call.out);
    for (int i = 0; *name && i < open_job->source_count; i++)
        if (strcmp(open_job->sources[i].name, name) == 0)
            s = &open_job->sources[i];
    if (bytes != source_bytes(s))
        return fault("kerf has %lld bytes, not %lld", (long long)source_bytes(s), (long long)bytes);
    return machine_copy(&open_machine, to, s->tensor.data, (size_t)bytes) &&
           succeeds(kerf_synchronize(open_machine.ctx));
}
