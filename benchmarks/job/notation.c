/* program    = {name "=" expression ";"} expression
   expression = unary [operator unary]
   unary      = "~" unary | atom {"[" range {"," range} "]"}
   atom       = number | 'boundary' | "(" expression ")" | dtype "[" extents "]" | name "(" arguments ")" |
   name */
#include "job/notation.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"

typedef struct parser {
    job *job;
    const char *at;
} parser;

typedef char identifier[sizeof((source *)0)->name];

static bool parse_expression(parser *p, item *result);

static bool accept(parser *p, const char *token)
{
    p->at += strspn(p->at, " ");
    if (strncmp(p->at, token, strlen(token)) != 0)
        return false;
    p->at += strlen(token);
    return true;
}

static bool unexpected(const parser *p, const char *wanted)
{
    return *p->at ? fault("expected %s at \"%.20s\"", wanted, p->at)
                  : fault("expected %s at the end", wanted);
}

static bool expect(parser *p, const char *token)
{
    return accept(p, token) || unexpected(p, token);
}

static bool accept_name(parser *p, identifier name)
{
    p->at += strspn(p->at, " ");
    const size_t length = strspn(p->at, "abcdefghijklmnopqrstuvwxyz_0123456789");
    if (!islower((unsigned char)*p->at) || length >= sizeof(identifier))
        return false;
    memcpy(name, p->at, length);
    name[length] = '\0';
    p->at += length;
    return true;
}

static bool accept_integer(parser *p, int64_t *integer)
{
    char *end = NULL;
    const int64_t parsed = strtoll(p->at, &end, 10);
    if (end == p->at)
        return false;
    *integer = parsed;
    p->at = end;
    return true;
}

static bool parse_tensor(parser *p, kerf_dtype dtype, item *result)
{
    int64_t shape[KERF_MAX_RANK];
    int rank = 0;
    do {
        if (!accept_integer(p, &shape[rank++]))
            return unexpected(p, "an extent");
    } while (rank < KERF_MAX_RANK && accept(p, ","));
    *result = (item){.kind = ITEM_TENSOR};
    return expect(p, "]") && (result->tensor = job_allocate(p->job, dtype, rank, shape));
}

static bool parse_function(parser *p, const char *name, item *result)
{
    item arguments[MAX_ARGUMENTS];
    int count = 0;
    do {
        if (!parse_expression(p, &arguments[count++]))
            return false;
    } while (count < MAX_ARGUMENTS && accept(p, ","));
    if (!expect(p, ")") || !apply_function(p->job, name, arguments, count))
        return false;
    *result = arguments[0];
    return true;
}

/* A tensor's first operand is all of it. */
static bool look_up(job *j, const char *name, item *result)
{
    for (int i = 0; i < j->operand_count; i++)
        if (strcmp(j->operands[i].source->name, name) == 0) {
            *result = (item){.kind = ITEM_TENSOR, .tensor = &j->operands[i].view};
            return true;
        }
    return fault("%s is not defined", name);
}

static bool parse_named(parser *p, const char *name, item *result)
{
    for (kerf_dtype dtype = KERF_BOOL; dtype <= KERF_BIT; dtype++)
        if (strcmp(name, kerf_dtype_name(dtype)) == 0)
            return expect(p, "[") && parse_tensor(p, dtype, result);
    return accept(p, "(") ? parse_function(p, name, result) : look_up(p->job, name, result);
}

static bool parse_atom(parser *p, item *result)
{
    static const char *const boundaries[] = {[KERF_SKIP] = "'skip'",
                                             [KERF_CONSTANT] = "'constant'",
                                             [KERF_EDGE] = "'edge'",
                                             [KERF_REFLECT] = "'reflect'",
                                             [KERF_WRAP] = "'wrap'"};
    for (kerf_boundary boundary = KERF_SKIP; boundary <= KERF_WRAP; boundary++)
        if (accept(p, boundaries[boundary])) {
            *result = (item){.kind = ITEM_BOUNDARY, .number = boundary};
            return true;
        }
    if (accept(p, "("))
        return parse_expression(p, result) && expect(p, ")");
    char *end = NULL;
    *result = (item){.kind = ITEM_NUMBER, .number = strtod(p->at, &end)};
    if (end != p->at) {
        p->at = end;
        return true;
    }
    identifier name;
    return accept_name(p, name) ? parse_named(p, name, result) : unexpected(p, "a value");
}

static bool parse_range(parser *p, kerf_range *range)
{
    int64_t start = 0, stop = 0, step = 1;
    const bool has_start = accept_integer(p, &start);
    if (!expect(p, ":"))
        return false;
    const bool has_stop = accept_integer(p, &stop);
    if (accept(p, ":"))
        accept_integer(p, &step);
    const kerf_range all = kerf_every(step);
    *range = (kerf_range){has_start ? start : all.start, has_stop ? stop : all.stop, step};
    return true;
}

static bool parse_slice(parser *p, item *x)
{
    if (x->kind != ITEM_TENSOR)
        return fault("only a tensor can be sliced");
    const bool from_end = accept(p, "...");
    if (from_end && !expect(p, ","))
        return false;
    kerf_range ranges[2 * KERF_MAX_RANK], *given = ranges + KERF_MAX_RANK;
    for (int i = 0; i < KERF_MAX_RANK; i++)
        ranges[i] = kerf_every(1);
    int count = 0;
    do {
        if (!parse_range(p, &given[count++]))
            return false;
    } while (count < x->tensor->rank && accept(p, ","));
    const int whole = from_end && x->tensor->rank > count ? x->tensor->rank - count : 0;
    return expect(p, "]") && (x->tensor = job_view(p->job, x->tensor)) &&
           succeeds(kerf_view_slice(x->tensor, x->tensor, given - whole, whole + count)) &&
           (kerf_element_count(x->tensor) > 0 || fault("a slice is empty"));
}

static bool parse_unary(parser *p, item *result)
{
    if (accept(p, "~"))
        return parse_unary(p, result) && apply_function(p->job, "~", result, 1);
    if (!parse_atom(p, result))
        return false;
    while (accept(p, "["))
        if (!parse_slice(p, result))
            return false;
    return true;
}

static bool parse_expression(parser *p, item *result)
{
    static const char *const operators[] = {"==", "!=", "<=", ">=", "<", ">", "&", "|"};
    item sides[2];
    if (!parse_unary(p, &sides[0]))
        return false;
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (accept(p, operators[i])) {
            if (!parse_unary(p, &sides[1]) || !apply_function(p->job, operators[i], sides, 2))
                return false;
            break;
        }
    *result = sides[0];
    return true;
}

static bool parse_definition(parser *p)
{
    identifier name;
    item defined;
    const int earlier = p->job->source_count;
    if (!accept_name(p, name))
        return unexpected(p, "a name");
    if (!expect(p, "=") || !parse_expression(p, &defined))
        return false;
    if (defined.kind != ITEM_TENSOR || p->job->source_count != earlier + 1 ||
        defined.tensor != &p->job->operands[earlier].view)
        return fault("%s must be a new tensor, such as f32[8, 8]", name);
    memcpy(source_of(defined.tensor)->name, name, sizeof name);
    return expect(p, ";");
}

bool parse_program(job *j, const char *program)
{
    if (strlen(program) >= MAX_PROGRAM)
        return fault("a workload must be shorter than %d characters", MAX_PROGRAM);
    parser p = {j, program};
    while (strchr(p.at, ';'))
        if (!parse_definition(&p))
            return false;
    item result;
    return parse_expression(&p, &result) && (!*p.at || unexpected(&p, "the end")) && item_to_call(j, &result);
}
