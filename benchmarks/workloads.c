#include "workloads.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "workload_lines.h"

static const char *const lines[] = {WORKLOAD_LINES};

int named_workload_count(void)
{
    return sizeof lines / sizeof *lines;
}

workload named_workload(int index, scale s)
{
    return workload_from_line(lines[index], s);
}

workload workload_from_line(const char *line, scale s)
{
    workload w = {0};
    const char *program = strchr(line, ':') + 1;
    (void)sscanf(line, "%47[^ :] %47[^:]", w.name, w.groups);
    size_t length = 0;
    for (const char *at = program + strspn(program, " "); *at && length < MAX_PROGRAM - 1;) {
        char numbers[3][24];
        int used = 0;
        if (sscanf(at, "%23[0-9]/%23[0-9]/%23[0-9]%n", numbers[0], numbers[1], numbers[2], &used) == 3) {
            length += (size_t)snprintf(w.program + length, MAX_PROGRAM - length, "%s", numbers[s]);
            at += used;
        } else {
            w.program[length++] = *at++;
        }
    }
    return w;
}

static bool in_group(const workload *w, const char *group)
{
    char padded[sizeof w->groups + 8], word[sizeof w->groups + 8];
    (void)snprintf(padded, sizeof padded, " all %s ", w->groups);
    (void)snprintf(word, sizeof word, " %s ", group);
    return strstr(padded, word);
}

bool workload_matches(const workload *w, const char *filter)
{
    char word[sizeof w->name];
    for (int used = 0; sscanf(filter, "%47[^,]%n", word, &used) == 1;
         filter += used + (filter[used] == ',')) {
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (in_group(w, word) || strstr(w->name, word))
            return true;
    }
    return false;
}
