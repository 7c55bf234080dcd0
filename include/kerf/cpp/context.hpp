/* The context and its operations. Include <kerf/kerf.hpp>. */
#ifndef KERF_CPP_CONTEXT_HPP
#define KERF_CPP_CONTEXT_HPP

#include <kerf/cpp/condition.hpp>

#include <memory>
#include <vector>

namespace kerf
{
namespace argument
{

/* An input whose buffer a new result may take, if it is an rvalue. It is then empty after the call, even
   after one that throws. */
class reusable : public value
{
  public:
    using value::value;
    reusable(const tensor &t) : value(t), tensor_(t.get()) {}
    reusable(tensor &&t) : value(t), tensor_(t.get()), spent_(t.get()) {}

    const kerf_tensor *get() const { return tensor_; }
    kerf_tensor *spent() const { return spent_; }
    kerf_dtype dtype() const { return tensor_ ? tensor_->dtype : kerf_dtype{}; }

  private:
    const kerf_tensor *tensor_ = nullptr;
    kerf_tensor *spent_ = nullptr;
};

/* The same, where a scalar makes no sense. */
class reusable_tensor : public reusable
{
  public:
    reusable_tensor(const tensor &t) : reusable(t) {}
    reusable_tensor(tensor &&t) : reusable(std::move(t)) {}
};

/* As the last argument of an operation: a result of its usual dtype. */
struct usual {
};

struct existing {
    kerf_tensor *out;
};

} // namespace argument

/* As the last argument of an operation: write out, which may be a view or an input, and return nothing. */
inline argument::existing into(const tensor &out)
{
    return {const_cast<kerf_tensor *>(out.get())}; /* only a pending struct is ever assigned */
}

/* The last argument of an operation that has a result is nothing, a kerf_dtype, or into(out). */
class context
{
    template <class T>
    using list = argument::list<T>;
    using reusable = argument::reusable;
    using input = argument::reusable_tensor;
    using usual = argument::usual;
    using value = argument::value;

    template <class Out>
    using result = std::conditional_t<std::is_same_v<Out, argument::existing>, void, tensor>;

  public:
    explicit context(kerf_backend backend, int device = 0)
    {
        kerf_context *created = nullptr;
        check(kerf_context_create(&created, backend, device));
        raw_.reset(created);
    }

    kerf_context *get() const noexcept { return raw_.get(); }
    const char *describe() const noexcept { return kerf_context_describe(get()); }

    void set_stream(void *cuda_stream) const { call(kerf_context_set_stream, cuda_stream); }
    void set_threads(int count) const { call(kerf_context_set_threads, count); }
    void set_parallel_for(kerf_parallel_for loop, void *state) const
    {
        call(kerf_context_set_parallel_for, loop, state);
    }
    void set_allocator(const kerf_allocator &allocator) const
    {
        call(kerf_context_set_allocator, &allocator);
    }
    void synchronize() const { call(kerf_synchronize); }
    void preload() const { call(kerf_preload); }
    kerf_explanation explain() const
    {
        kerf_explanation explanation;
        call(kerf_explain, &explanation);
        return explanation;
    }

    /* strides is NULL for row-major, or has one item for each of shape's. */
    tensor wrap(void *data, kerf_dtype dtype, list<int64_t> shape, const int64_t *strides = nullptr) const
    {
        return make(kerf_wrap, data, dtype, shape.size(), shape.data(), strides);
    }
    tensor wrap(const void *data, kerf_dtype dtype, list<int64_t> shape,
                const int64_t *strides = nullptr) const
    {
        return make(kerf_wrap_const, data, dtype, shape.size(), shape.data(), strides);
    }
    tensor wrap_bits(void *data, int64_t bit_offset, list<int64_t> shape,
                     const int64_t *strides = nullptr) const
    {
        return make(kerf_wrap_bits, data, bit_offset, shape.size(), shape.data(), strides);
    }
    tensor alloc(kerf_dtype dtype, list<int64_t> shape) const
    {
        return make(kerf_alloc, dtype, shape.size(), shape.data());
    }
    tensor from_host(const void *host, kerf_dtype dtype, list<int64_t> shape) const
    {
        return make(kerf_from_host, host, dtype, shape.size(), shape.data());
    }
    tensor from_dlpack(DLManagedTensorVersioned *source) const { return make(kerf_from_dlpack, source); }
    void upload(const tensor &t, const void *host) const { call(kerf_upload, into(t).out, host); }
    void download(void *host, const tensor &t) const { call(kerf_download, host, t.get()); }

    /* With two scalars, the last argument is needed. If both are rvalues, if_true is the one reused. */
    template <class Out = usual>
    result<Out> where(const condition &c, reusable if_true, reusable if_false, Out out = {}) const
    {
        return run(out, if_true.spent() || !if_false.get() ? if_true : if_false, kerf_where, c, if_true,
                   if_false);
    }
    template <class Out = usual>
    result<Out> mask_fill(input x, const tensor &mask, value fill, Out out = {}) const
    {
        return run(out, x, kerf_mask_fill, x.get(), mask.get(), fill);
    }
    template <class Out = usual>
    result<Out> mask_where(input x, const tensor &mask, const tensor &values, Out out = {}) const
    {
        return run(out, x, kerf_mask_where, x.get(), mask.get(), values.get());
    }
    template <class Out = usual>
    result<Out> tril(input x, int64_t diagonal = 0, value elsewhere = 0, Out out = {}) const
    {
        return run(out, x, kerf_tril, x.get(), diagonal, elsewhere);
    }
    template <class Out = usual>
    result<Out> triu(input x, int64_t diagonal = 0, value elsewhere = 0, Out out = {}) const
    {
        return run(out, x, kerf_triu, x.get(), diagonal, elsewhere);
    }
    template <class Out = kerf_dtype>
    result<Out> compare(input a, kerf_relation relation, value b, Out out = KERF_BOOL) const
    {
        return run(out, a, kerf_compare, a.get(), relation, b);
    }
    template <class Out = kerf_dtype>
    result<Out> mask(const condition &c, Out out = KERF_BOOL) const
    {
        return run(out, {}, kerf_mask, c);
    }
    template <class Out = usual>
    result<Out> copy(input x, Out out = {}) const
    {
        return run(out, x, kerf_copy, x.get());
    }
    template <class Out = usual>
    result<Out> slice(input x, list<kerf_range> ranges, Out out = {}) const
    {
        return run(out, x, kerf_slice, x.get(), ranges.data(), ranges.size());
    }
    template <class Out = usual>
    result<Out> flip(input x, list<int> axes, Out out = {}) const
    {
        return run(out, x, kerf_flip, x.get(), axes.data(), axes.size());
    }
    void fill(const tensor &x, value v) const { call(kerf_fill, into(x).out, v); }
    void slice_assign(const tensor &x, list<kerf_range> ranges, value v) const
    {
        call(kerf_slice_assign, into(x).out, ranges.data(), ranges.size(), v);
    }

    template <class Out = usual>
    result<Out> window_read(input x, list<kerf_window> windows, value fill = {}, Out out = {}) const
    {
        return run(out, x, kerf_window_read, x.get(), windows.data(), windows.size(), fill);
    }
    template <class Out = usual>
    result<Out> dynamic_slice(input x, int axis, value start, int64_t size, kerf_boundary boundary,
                              Out out = {}) const
    {
        return run(out, x, kerf_dynamic_slice, x.get(), axis, start, size, boundary);
    }
    template <class Out = usual>
    result<Out> crop(input x, const kerf_box &box, kerf_boundary boundary, value fill = {},
                     Out out = {}) const
    {
        return run(out, x, kerf_crop, x.get(), box, boundary, fill);
    }
    template <class Out = usual>
    result<Out> reverse_sequence(input x, const tensor &lengths, int batch_axis, int time_axis,
                                 Out out = {}) const
    {
        return run(out, x, kerf_reverse_sequence, x.get(), lengths.get(), batch_axis, time_axis);
    }
    template <class Out = usual>
    result<Out> pad(input x, list<kerf_padding> paddings, kerf_boundary boundary, value fill = {},
                    Out out = {}) const
    {
        return run(out, x, kerf_pad, x.get(), paddings.data(), paddings.size(), boundary, fill);
    }
    /* One axis. kerf_roll takes several. */
    template <class Out = usual>
    result<Out> roll(input x, int64_t shift, int axis, Out out = {}) const
    {
        return run(out, x, kerf_roll, x.get(), &shift, &axis, 1);
    }
    template <class Out = usual>
    result<Out> concat(list<tensor> parts, int axis, Out out = {}) const
    {
        std::vector<const kerf_tensor *> raw(static_cast<size_t>(parts.size()));
        std::transform(parts.data(), parts.data() + parts.size(), raw.begin(),
                       [](const tensor &part) { return part.get(); });
        return run(out, raw.empty() ? reusable() : *parts.data(), kerf_concat, raw.data(), parts.size(),
                   axis);
    }
    void window_write(const tensor &x, list<kerf_window> windows, const tensor &values) const
    {
        call(kerf_window_write, into(x).out, windows.data(), windows.size(), values.get());
    }
    void dynamic_update(list<kerf_update> updates) const
    {
        call(kerf_dynamic_update, updates.data(), updates.size());
    }
    void copy_many(list<kerf_transfer> transfers) const
    {
        call(kerf_copy_many, transfers.data(), transfers.size());
    }

    /* Over all axes. */
    tensor any(const condition &c) const { return run(KERF_BOOL, {}, kerf_any, c, nullptr, KERF_ALL_AXES); }
    tensor all(const condition &c) const { return run(KERF_BOOL, {}, kerf_all, c, nullptr, KERF_ALL_AXES); }
    tensor count(const condition &c) const
    {
        return run(KERF_I64, {}, kerf_count, c, nullptr, KERF_ALL_AXES);
    }

    template <class Out = kerf_dtype>
    result<Out> any(const condition &c, list<int> axes, Out out = KERF_BOOL) const
    {
        return run(out, {}, kerf_any, c, axes.data(), axes.size());
    }
    template <class Out = kerf_dtype>
    result<Out> all(const condition &c, list<int> axes, Out out = KERF_BOOL) const
    {
        return run(out, {}, kerf_all, c, axes.data(), axes.size());
    }
    template <class Out = kerf_dtype>
    result<Out> count(const condition &c, list<int> axes, Out out = KERF_I64) const
    {
        return run(out, {}, kerf_count, c, axes.data(), axes.size());
    }
    template <class Out = kerf_dtype>
    result<Out> nonzero(const tensor &total, const condition &c, int64_t capacity, Out out = KERF_I64) const
    {
        return run(out, {}, kerf_nonzero, into(total).out, c, capacity);
    }
    template <class Out = usual>
    result<Out> mask_select(const tensor &total, input x, const condition &c, int64_t capacity,
                            Out out = {}) const
    {
        return run(out, x, kerf_mask_select, into(total).out, x.get(), c, capacity);
    }

  private:
    template <class Function, class... Arguments>
    void call(Function function, const Arguments &...arguments) const
    {
        check(function(get(), arguments...));
    }

    template <class Function, class... Arguments>
    tensor make(Function function, const Arguments &...arguments) const
    {
        tensor t;
        call(function, t.get(), arguments...);
        return t;
    }

    template <class Function, class... Arguments>
    tensor run(kerf_dtype dtype, const reusable &x, Function function, const Arguments &...arguments) const
    {
        tensor out;
        *out.get() = kerf_reuse(x.spent(), dtype);
        const kerf_status status = function(get(), out.get(), arguments...);
        if (x.spent())
            *x.spent() = {};
        check(status);
        return out;
    }

    template <class Function, class... Arguments>
    tensor run(usual /*out*/, const reusable &x, Function function, const Arguments &...arguments) const
    {
        return run(x.dtype(), x, function, arguments...);
    }

    template <class Function, class... Arguments>
    void run(argument::existing given, const reusable & /*x*/, Function function,
             const Arguments &...arguments) const
    {
        call(function, given.out, arguments...);
    }

    struct destroy {
        void operator()(kerf_context *ctx) const noexcept { kerf_context_destroy(ctx); }
    };
    std::unique_ptr<kerf_context, destroy> raw_;
};

} // namespace kerf

#endif
