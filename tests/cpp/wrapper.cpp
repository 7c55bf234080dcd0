/* The C tests check what operations compute. These check that kerf.hpp passes each argument to the right
   place, and who owns what. */
#include <kerf/kerf.hpp>

#include <cmath>
#include <string>
#include <vector>

#include <criterion/criterion.h>

extern "C" kerf_context *open_context(kerf_backend backend);

namespace
{

using floats = std::vector<float>;
using flags = std::vector<uint8_t>;
using integers = std::vector<int64_t>;

template <class T>
std::vector<T> values(const kerf::context &ctx, const kerf::tensor &t)
{
    cr_assert(kerf_dtype_bits(t.dtype()) == 8 * sizeof(T));
    std::vector<T> host(static_cast<size_t>(t.element_count()));
    ctx.download(host.data(), t);
    return host;
}

#define EXPECT(t, type, ...) cr_expect((values<type::value_type>(ctx, t) == type{__VA_ARGS__}), "%s", #t)

kerf::tensor matrix(const kerf::context &ctx)
{
    return ctx.from_host(floats{0, 1, 2, 3, 4, 5}.data(), KERF_F32, {2, 3});
}

kerf::tensor middle_column(const kerf::context &ctx)
{
    return ctx.from_host(flags{0, 1, 0}.data(), KERF_BOOL, {3});
}

kerf::tensor one_and_two(const kerf::context &ctx)
{
    return ctx.from_host(integers{1, 2}.data(), KERF_I64, {2});
}

void conditions(const kerf::context &ctx)
{
    const kerf::tensor x = matrix(ctx), mask = middle_column(ctx), y = x.view_flip({0, 1});
    const kerf::condition low = x < 4 && !mask;
    EXPECT(ctx.where(low, -1, x), floats, -1, 1, -1, -1, 4, 5);
    EXPECT(ctx.where(low, 1.5, 0U, KERF_F32), floats, 1.5, 0, 1.5, 1.5, 0, 0);
    EXPECT(ctx.mask(x == 2 || mask), flags, 0, 1, 1, 0, 1, 0);
    EXPECT(ctx.mask((x != 1) ^ mask), flags, 1, 1, 1, 1, 0, 1);
    EXPECT(ctx.mask(x <= 1 || x >= 5), flags, 1, 1, 0, 0, 0, 1);
    EXPECT(ctx.mask(1 < x && 4 > x), flags, 0, 0, 1, 1, 0, 0);
    EXPECT(ctx.mask(1 <= x && 4 >= x && 2 != x), flags, 0, 1, 0, 1, 1, 0);
    EXPECT(ctx.mask(x > y || 0 == x), flags, 1, 0, 0, 1, 1, 1);
    EXPECT(ctx.mask(kerf::if_close(x, y, {0, 1, false})), flags, 0, 0, 1, 1, 0, 0);

    const kerf::tensor lengths = one_and_two(ctx).view_reshape({2, 1});
    EXPECT(ctx.where(kerf::if_tril(1), x, 9), floats, 0, 1, 9, 3, 4, 5);
    EXPECT(ctx.where(kerf::if_triu(1), x, 9), floats, 9, 1, 2, 9, 9, 5);
    EXPECT(ctx.where(kerf::if_causal(), x, 9), floats, 0, 9, 9, 3, 4, 9);
    EXPECT(ctx.where(kerf::if_sliding_window(1, 2), x, 9), floats, 0, 1, 9, 9, 4, 5);
    EXPECT(ctx.where(kerf::if_within(1, lengths), x, 9), floats, 0, 9, 9, 3, 4, 9);
    EXPECT(ctx.where(kerf::if_band(1, {1, nullptr, 0, false}, {2, nullptr, 0, false}), x, 9), floats, 9, 1, 9,
           9, 4, 9);

    const kerf::tensor odd = ctx.from_host(floats{NAN, -INFINITY, INFINITY, 1}.data(), KERF_F32, {4});
    EXPECT(ctx.mask(kerf::if_nan(odd)), flags, 1, 0, 0, 0);
    EXPECT(ctx.mask(kerf::if_inf(odd, -1)), flags, 0, 1, 0, 0);
    EXPECT(ctx.mask(kerf::if_finite(odd)), flags, 0, 0, 0, 1);
}

void selects_and_views(const kerf::context &ctx)
{
    const kerf::tensor x = matrix(ctx), mask = middle_column(ctx);
    EXPECT(ctx.mask_fill(x, mask, 9), floats, 0, 9, 2, 3, 9, 5);
    EXPECT(ctx.mask_where(x, mask, x.view_flip({0})), floats, 0, 4, 2, 3, 1, 5);
    EXPECT(ctx.tril(x), floats, 0, 0, 0, 3, 4, 0);
    EXPECT(ctx.triu(x, 1, 9), floats, 9, 1, 2, 9, 9, 5);
    EXPECT(ctx.compare(x, KERF_GE, 4), flags, 0, 0, 0, 0, 1, 1);
    EXPECT(ctx.slice(x, {{1, 2, 1}, kerf_every(-2)}), floats, 5, 3);
    EXPECT(ctx.flip(x, std::vector<int>{1}), floats, 2, 1, 0, 5, 4, 3);
    EXPECT(ctx.copy(x.view_permute({1, 0})), floats, 0, 3, 1, 4, 2, 5);
    EXPECT(x.view_slice({{0, 1, 1}}).view_narrow(1, 1, 2).view_expand({2, 2}), floats, 1, 2, 1, 2);

    ctx.fill(x.view_narrow(0, 0, 1), 7);
    ctx.slice_assign(x, {kerf_every(1), {2, 3, 1}}, 8);
    EXPECT(x, floats, 7, 7, 8, 3, 4, 8);
    ctx.flip(x, {0}, kerf::into(x));
    EXPECT(x, floats, 3, 4, 8, 7, 7, 8);
    ctx.upload(x.view_narrow(1, 0, 1), floats{1, 2}.data());
    EXPECT(x, floats, 1, 4, 8, 2, 7, 8);

    const kerf::tensor z = ctx.alloc(KERF_C64, {}), big = ctx.alloc(KERF_U64, {});
    ctx.fill(z, std::complex<float>(1, 2));
    cr_expect(values<std::complex<float>>(ctx, z)[0] == std::complex<float>(1, 2));
    ctx.fill(big, UINT64_MAX);
    cr_expect(values<uint64_t>(ctx, big)[0] == UINT64_MAX);
}

void windows_and_counts(const kerf::context &ctx)
{
    const kerf::tensor x = matrix(ctx), at = one_and_two(ctx);
    const kerf_window window = {1, KERF_WRAP, KERF_TAIL_SKIP, 2, kerf_int(2), {}, {}};
    EXPECT(ctx.window_read(x, {window}), floats, 2, 0, 5, 3);
    EXPECT(ctx.dynamic_slice(x, 1, at, 2, KERF_EDGE), floats, 1, 2, 5, 5);
    EXPECT(ctx.crop(x, {0, 1, 1, 2, kerf_int(1), kerf_int(2), {}}, KERF_CONSTANT, 9), floats, 5, 9);
    EXPECT(ctx.reverse_sequence(x, at, 0, 1), floats, 0, 1, 2, 4, 3, 5);
    EXPECT(ctx.pad(x, {{1, 1, -2}}, KERF_CONSTANT, 9), floats, 9, 0, 9, 3);
    EXPECT(ctx.roll(x, -1, 1), floats, 1, 2, 0, 4, 5, 3);
    EXPECT(ctx.concat({x, x.view_narrow(1, 0, 1)}, 1), floats, 0, 1, 2, 0, 3, 4, 5, 3);

    kerf::tensor y = ctx.copy(x);
    const kerf::tensor column = x.view_narrow(1, 0, 1);
    ctx.window_write(y, {window}, column);
    EXPECT(y, floats, 0, 1, 0, 3, 4, 3);
    ctx.dynamic_update({{y.get(), column.get(), 1, KERF_SKIP, kerf_int(1), {}}});
    EXPECT(y, floats, 0, 0, 0, 3, 3, 3);
    ctx.copy_many({{y.get(), x.get(), nullptr, 0}});
    EXPECT(y, floats, 0, 1, 2, 3, 4, 5);

    EXPECT(ctx.any(x > 1), flags, 1);
    EXPECT(ctx.all(x > 1), flags, 0);
    EXPECT(ctx.count(x > 1), integers, 4);
    EXPECT(ctx.any(x > 3, {0}), flags, 0, 1, 1);
    EXPECT(ctx.all(x > 1, {1}), flags, 0, 1);
    EXPECT(ctx.count(x > 1, {1}), integers, 1, 3);
    const kerf::tensor total = ctx.alloc(KERF_I64, {});
    EXPECT(ctx.nonzero(total, x > 1, 2), integers, 0, 2, 1, 0);
    EXPECT(total, integers, 4);
    EXPECT(ctx.mask_select(total, x, x > 2, 2), floats, 3, 4);
    EXPECT(total, integers, 3);
}

void ownership(const kerf::context &ctx)
{
    const kerf::tensor mask = middle_column(ctx);
    kerf::tensor x = matrix(ctx);
    const void *buffer = x.data();
    x = ctx.mask_fill(std::move(x), mask, 9);
    cr_expect_str_eq(ctx.explain().strategy, "reused");
    // NOLINTBEGIN(bugprone-use-after-move): x is emptied only after the operation
    x = ctx.where(x > 4, 7, std::move(x));
    x = ctx.where(x > 0, std::move(x), 6);
    // NOLINTEND(bugprone-use-after-move)
    cr_expect(x.data() == buffer);
    EXPECT(x, floats, 6, 7, 2, 3, 7, 7);

    /* A view holds a reference, so that the buffer is not x's alone. */
    const kerf::tensor view = x.view_narrow(0, 1, 1);
    const kerf::tensor y = ctx.tril(std::move(x));
    cr_expect(y.data() != buffer && x.data() == nullptr); // NOLINT(*-use-after-move,*.Move): is promised
    EXPECT(view, floats, 3, 7, 7);

    kerf::tensor copy = y;
    kerf_tensor raw = copy.release();
    cr_expect(copy.data() == nullptr && (raw.flags & KERF_OWNING));
    copy = kerf::tensor::adopt(raw);
    kerf_tensor borrowed;
    kerf::check(kerf_view_flip(&borrowed, view.get(), nullptr, 0));
    const kerf::tensor same = kerf::tensor::adopt(borrowed);
    EXPECT(copy, floats, 6, 0, 0, 3, 7, 0);
    EXPECT(same, floats, 3, 7, 7);
}

void run_all(kerf_backend backend)
{
    kerf_context_destroy(open_context(backend)); /* skips the test if there is no such back end */
    const kerf::context ctx(backend);
    conditions(ctx);
    selects_and_views(ctx);
    windows_and_counts(ctx);
    ownership(ctx);
}

template <class Call>
void expect_error(kerf_status status, const std::string &start, Call call)
{
    try {
        call();
        cr_expect_fail("no error: %s", start.c_str());
    } catch (const kerf::error &error) {
        cr_expect(error.status() == status && std::string(error.what()).rfind(start, 0) == 0, "%s",
                  error.what());
    }
}

/* A condition on a temporary must not compile. */
template <class A, class B, class = void>
constexpr bool compares = false;
template <class A, class B>
constexpr bool compares<A, B, std::void_t<decltype(std::declval<A>() < std::declval<B>())>> = true;

static_assert(compares<kerf::tensor &, int> && compares<int, kerf::tensor &>);
static_assert(compares<const kerf::tensor &, kerf::tensor &>);
static_assert(!compares<kerf::tensor, int> && !compares<int, kerf::tensor>);
static_assert(!compares<kerf::tensor &, kerf::tensor> && !compares<kerf::tensor &, const kerf::tensor>);
static_assert(std::is_convertible_v<kerf::tensor &, kerf::condition>);
static_assert(!std::is_convertible_v<kerf::tensor, kerf::condition>);
static_assert(!std::is_constructible_v<bool, kerf::condition>);
static_assert(sizeof(kerf::tensor) == sizeof(kerf_tensor) &&
              sizeof(kerf::condition) == sizeof(kerf_condition));

} // namespace

Test(cpu, wrapper)
{
    run_all(KERF_CPU);
}

Test(cuda, wrapper)
{
    run_all(KERF_CUDA);
}

Test(cpu, failures_throw)
{
    expect_error(KERF_ERROR_ARGUMENT, "kerf_context_create: device is 3",
                 [] { return kerf::context(KERF_CPU, 3); });
    const kerf::context ctx(KERF_CPU);
    kerf::tensor x = matrix(ctx);
    expect_error(KERF_ERROR_ARGUMENT, "kerf_view_flip: ", [&] { return x.view_flip({2}); });
    expect_error(KERF_ERROR_DTYPE, "kerf_where: ", [&] { ctx.where(x < 1, 0, 1); });
    expect_error(KERF_ERROR_ARGUMENT, "kerf_context_set_threads: ", [&] { ctx.set_threads(-1); });
    EXPECT(x, floats, 0, 1, 2, 3, 4, 5);
    expect_error(KERF_ERROR_SCALAR, "kerf_tril: ", [&] { ctx.tril(std::move(x), 0, 1e300); });
    cr_expect(x.data() == nullptr);
}

Test(cpu, wrapped_memory_is_never_reused)
{
    const kerf::context ctx(KERF_CPU);
    floats memory{0, 1, 2, 3};
    EXPECT(ctx.tril(ctx.wrap(memory.data(), KERF_F32, {2, 2}), -1), floats, 0, 0, 2, 0);
    cr_expect((memory == floats{0, 1, 2, 3}));

    const kerf::tensor constant = ctx.wrap(std::as_const(memory).data(), KERF_F32, {2}, integers{2}.data());
    EXPECT(constant, floats, 0, 2);
    expect_error(KERF_ERROR_ARGUMENT, "kerf_fill: out is read-only", [&] { ctx.fill(constant, 1); });

    uint8_t byte = 0x14;
    EXPECT(ctx.copy(ctx.wrap_bits(&byte, 2, {3}), KERF_BOOL), flags, 1, 0, 1);
}
