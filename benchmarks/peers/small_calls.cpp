/* The calls of calls/from_c.c through libtorch's C++ API, into existing tensors wherever it has that form.
   small_calls.py builds and loads this. */
#include <ATen/ops/flip.h>
#include <ATen/ops/gt.h>
#include <ATen/ops/threshold.h>
#include <ATen/ops/where.h>
#include <c10/core/InferenceMode.h>
#include <torch/library.h>

#include <functional>
#include <map>
#include <string>

static void repeat(const std::string &name, int64_t count, const at::Tensor &x, const at::Tensor &wide,
                   const at::Tensor &mask, const at::Tensor &zero, at::Tensor out, at::Tensor flags)
{
    const std::map<std::string, std::function<void()>> calls = {
        {"mask_fill", [&] { at::where_out(out, mask, zero, x); }},
        {"compare", [&] { at::gt_out(flags, x, 0.5); }},
        {"slice", [&] { out.copy_(wide.slice(1, 1, -1)); }},
        {"flip", [&] { at::flip(x, {1}); }},
        {"threshold", [&] { at::threshold_out(out, x, 0.5, 0); }},
    };
    const auto &call = calls.at(name);
    const c10::InferenceMode without_autograd;
    for (int64_t i = 0; i < count; i++)
        call();
}

TORCH_LIBRARY(small_calls, library)
{
    library.def("repeat", repeat);
}
