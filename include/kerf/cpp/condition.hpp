/* Values and conditions. Include <kerf/kerf.hpp>. */
#ifndef KERF_CPP_CONDITION_HPP
#define KERF_CPP_CONDITION_HPP

#include <kerf/cpp/tensor.hpp>

#include <complex>
#include <type_traits>

namespace kerf
{
namespace argument
{

template <class T>
using if_number = std::enable_if_t<std::is_arithmetic_v<T>, bool>;

/* A number, a kerf_value such as kerf_lowest(), or a tensor. */
class value
{
  public:
    value() = default;
    value(kerf_value raw) : raw_(raw) {}
    template <class T, if_number<T> = true>
    value(T number)
    {
        if constexpr (std::is_floating_point_v<T>)
            raw_ = kerf_float(static_cast<double>(number));
        else if constexpr (std::is_signed_v<T>)
            raw_ = kerf_int(number);
        else
            raw_ = kerf_uint(number);
    }
    template <class T>
    value(std::complex<T> number) : raw_(kerf_complex(number.real(), number.imag()))
    {
    }
    value(const tensor &t) : raw_(kerf_of(t.get())) {}

    operator kerf_value() const { return raw_; }

  private:
    kerf_value raw_{};
};

/* A condition may be kept in a variable, and so must not point to a temporary. If one of the two deleted
   constructors below stops your build, give the tensor a name first. */
class named_tensor
{
  public:
    named_tensor(const tensor &t) : raw_(t.get()) {}
    named_tensor(const tensor &&) = delete;

    operator const kerf_tensor *() const { return raw_; }

  private:
    const kerf_tensor *raw_;
};

class named_value : public value
{
  public:
    using value::value;
    named_value(const tensor &&) = delete;
};

} // namespace argument

/* Refers to its tensor variables as a reference would: they must outlive it, and it sees assignments to them.
 */
class [[nodiscard]] condition
{
  public:
    condition(const kerf_condition &raw) : raw_(raw) {}
    /* Builds in place. Copying the struct would add a tenth to the time of a small call. */
    template <class... Parameters, class... Arguments>
    condition(kerf_condition (*build)(Parameters...), const Arguments &...arguments)
        : raw_(build(arguments...))
    {
    }
    condition(const tensor &mask) : raw_(kerf_if_mask(mask.get())) {}
    condition(const tensor &&) = delete;

    operator const kerf_condition &() const { return raw_; }

  private:
    kerf_condition raw_;
};

inline condition operator!(const condition &c) { return {kerf_not, c}; }
inline condition operator&&(const condition &a, const condition &b) { return {kerf_and, a, b}; }
inline condition operator||(const condition &a, const condition &b) { return {kerf_or, a, b}; }
inline condition operator^(const condition &a, const condition &b) { return {kerf_xor, a, b}; }

#define KERF_DEFINE_RELATION(symbol, relation, mirrored)                                \
    inline condition operator symbol(argument::named_tensor a, argument::named_value b) \
    {                                                                                   \
        return {kerf_if, a, relation, b};                                               \
    }                                                                                   \
    template <class T, argument::if_number<T> = true>                                   \
    condition operator symbol(T a, argument::named_tensor b)                            \
    {                                                                                   \
        return {kerf_if, b, mirrored, argument::value(a)};                              \
    }
KERF_DEFINE_RELATION(==, KERF_EQ, KERF_EQ)
KERF_DEFINE_RELATION(!=, KERF_NE, KERF_NE)
KERF_DEFINE_RELATION(<, KERF_LT, KERF_GT)
KERF_DEFINE_RELATION(<=, KERF_LE, KERF_GE)
KERF_DEFINE_RELATION(>, KERF_GT, KERF_LT)
KERF_DEFINE_RELATION(>=, KERF_GE, KERF_LE)
#undef KERF_DEFINE_RELATION

inline condition if_nan(argument::named_tensor a) { return {kerf_if_nan, a}; }
inline condition if_inf(argument::named_tensor a, int sign = 0) { return {kerf_if_inf, a, sign}; }
inline condition if_finite(argument::named_tensor a) { return {kerf_if_finite, a}; }
inline condition if_close(argument::named_tensor a, argument::named_value b, kerf_tolerance tolerance)
{
    return {kerf_if_close, a, b, tolerance};
}

inline condition if_band(int axis, kerf_bound low, kerf_bound high)
{
    return {kerf_if_band, axis, low, high};
}
inline condition if_tril(int64_t diagonal = 0) { return {kerf_if_tril, diagonal}; }
inline condition if_triu(int64_t diagonal = 0) { return {kerf_if_triu, diagonal}; }
inline condition if_causal(argument::named_value past = 0) { return {kerf_if_causal, past}; }
inline condition if_sliding_window(argument::named_value past, int64_t size)
{
    return {kerf_if_sliding_window, past, size};
}
inline condition if_within(int axis, argument::named_tensor lengths)
{
    return {kerf_if_within, axis, lengths};
}

} // namespace kerf

#endif
