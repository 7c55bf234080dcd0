/* Errors and tensors. Include <kerf/kerf.hpp>. */
#ifndef KERF_CPP_TENSOR_HPP
#define KERF_CPP_TENSOR_HPP

#include <kerf/kerf.h>

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace kerf
{

/* what() is kerf_last_error(). */
class error : public std::runtime_error
{
  public:
    explicit error(kerf_status status) : std::runtime_error(kerf_last_error()), status_(status) {}
    kerf_status status() const noexcept { return status_; }

  private:
    kerf_status status_;
};

/* For calling the C API directly. */
inline void check(kerf_status status)
{
    if (status != KERF_OK)
        throw error(status);
}

/* These types exist to be parameters. They borrow, so a variable of one of them could dangle. */
namespace argument
{

/* A braced list, an array or a vector. */
template <class T>
class list
{
  public:
    list() = default;
    list(std::initializer_list<T> items) : list(std::data(items), items.size()) {}
    template <class Items, class = decltype(std::data(std::declval<const Items &>()))>
    list(const Items &items) : list(std::data(items), std::size(items))
    {
    }

    const T *data() const { return data_; }
    int size() const { return size_; }

  private:
    list(const T *data, size_t size) : data_(data), size_(static_cast<int>(std::min<size_t>(size, INT_MAX)))
    {
    }

    const T *data_ = nullptr;
    int size_ = 0;
};

} // namespace argument

/* A kerf_tensor with a reference to its buffer. Copies and views share the elements and hold references too,
   so they never dangle, and std::move never overwrites what they show. Wrapped memory stays its caller's. */
class tensor
{
  public:
    tensor() = default;
    tensor(const tensor &other) : raw_(other.raw_)
    {
        if (raw_.owner)
            check(kerf_retain(&raw_, &other.raw_));
    }
    tensor(tensor &&other) noexcept : raw_(other.release()) {}
    tensor &operator=(tensor other) noexcept
    {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~tensor() { kerf_release(&raw_); }

    /* Takes over the reference of a C tensor, or takes a new one if that only borrows. */
    static tensor adopt(const kerf_tensor &raw)
    {
        tensor t;
        t.raw_ = raw;
        if (raw.owner)
            check(kerf_retain(&t.raw_, &t.raw_));
        return t;
    }

    /* Hands the reference to C, and leaves this tensor empty. */
    [[nodiscard]] kerf_tensor release() noexcept { return std::exchange(raw_, kerf_tensor{}); }

    /* For the C API. A temporary has none, since the pointer would outlive it. */
    kerf_tensor *get() &noexcept { return &raw_; }
    const kerf_tensor *get() const &noexcept { return &raw_; }
    void get() const && = delete;

    void *data() const noexcept { return raw_.data; }
    kerf_dtype dtype() const noexcept { return raw_.dtype; }
    int device() const noexcept { return raw_.device; }
    int rank() const noexcept { return raw_.rank; }
    int64_t shape(int axis) const noexcept { return raw_.shape[axis]; }    /* 0 <= axis < rank() */
    int64_t stride(int axis) const noexcept { return raw_.strides[axis]; } /* likewise */
    int64_t element_count() const noexcept { return kerf_element_count(&raw_); }

    [[nodiscard]] tensor view_slice(argument::list<kerf_range> ranges) const
    {
        return view(kerf_view_slice, ranges.data(), ranges.size());
    }
    [[nodiscard]] tensor view_flip(argument::list<int> axes) const
    {
        return view(kerf_view_flip, axes.data(), axes.size());
    }
    [[nodiscard]] tensor view_permute(argument::list<int> axes) const
    {
        return view(kerf_view_permute, axes.data(), axes.size());
    }
    [[nodiscard]] tensor view_expand(argument::list<int64_t> shape) const
    {
        return view(kerf_view_expand, shape.size(), shape.data());
    }
    [[nodiscard]] tensor view_narrow(int axis, int64_t start, int64_t length) const
    {
        return view(kerf_view_narrow, axis, start, length);
    }
    [[nodiscard]] tensor view_reshape(argument::list<int64_t> shape) const
    {
        return view(kerf_view_reshape, shape.size(), shape.data());
    }

    [[nodiscard]] DLManagedTensorVersioned *to_dlpack() const
    {
        DLManagedTensorVersioned *exported = nullptr;
        check(kerf_to_dlpack(&exported, &raw_));
        return exported;
    }

  private:
    template <class Call, class... Arguments>
    tensor view(Call call, Arguments... arguments) const
    {
        tensor result = *this;
        check(call(&result.raw_, &result.raw_, arguments...));
        return result;
    }

    kerf_tensor raw_{};
};

} // namespace kerf

#endif
