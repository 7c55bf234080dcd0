#include <kerf/kerf.hpp>

#include "calls/small.h"
extern "C" {
#include "fault.h"
}

namespace
{

struct cpp_operands {
    kerf::context ctx;
    kerf::tensor x, wide, mask, out, flags;
};

kerf::tensor shared(const kerf_tensor &t)
{
    kerf::tensor result;
    kerf::check(kerf_retain(result.get(), &t));
    return result;
}

void mask_fill(const cpp_operands &o)
{
    o.ctx.mask_fill(o.x, o.mask, 0.0, kerf::into(o.out));
}

void compare(const cpp_operands &o)
{
    o.ctx.compare(o.x, KERF_GT, 0.5, kerf::into(o.flags));
}

void slice(const cpp_operands &o)
{
    o.ctx.slice(o.wide, {kerf_every(1), {1, -1, 1}}, kerf::into(o.out));
}

void flip(const cpp_operands &o)
{
    o.ctx.flip(o.x, {1}, kerf::into(o.out));
}

void threshold(const cpp_operands &o)
{
    o.ctx.where(o.x <= 0.5, 0.0, o.x, kerf::into(o.out));
}

template <void (*Call)(const cpp_operands &)>
bool guarded(void *state)
try {
    Call(*static_cast<const cpp_operands *>(state));
    return true;
} catch (const kerf::error &error) {
    return succeeds(error.status());
}

} // namespace

bool (*const cpp_calls[SMALL_CALLS])(void *state) = {guarded<mask_fill>, guarded<compare>, guarded<slice>,
                                                     guarded<flip>, guarded<threshold>};

void *cpp_open(const operands *o, kerf_backend backend, void *stream)
try {
    kerf::context ctx(backend);
    ctx.set_stream(stream);
    ctx.set_threads(1);
    return new cpp_operands{std::move(ctx),  shared(o->x),   shared(o->wide),
                            shared(o->mask), shared(o->out), shared(o->flags)};
} catch (const kerf::error &error) {
    succeeds(error.status());
    return nullptr;
}

void cpp_close(void *state)
{
    delete static_cast<cpp_operands *>(state);
}
