#include "calls/call_script.hpp"

#include <fmt/format.h>

#include "calls/recording.hpp"

namespace torchrepro {
namespace {

constexpr const char* kLoad = R"(

def load(name, device="cpu"):
    file = Path(__file__).with_suffix("") / f"{{name}}{}.pt"
    return torch.load(file, weights_only=True, map_location=device)
)";

constexpr const char* kWiden = R"(

def widen(x):
    is_inexact = x.is_floating_point() or x.is_complex()
    return x.to(torch.promote_types(x.dtype, torch.float64)) if is_inexact else x
)";

// This and the weights below are those of fixtures/python/torchrepro/_numbers/measures.py.
constexpr const char* kFold = R"(

def fold(x):  # A large tensor is compared by 8191 sums of its elements.
    x = (x.real.double() + x.imag if x.is_complex() else x.double()).flatten().nan_to_num(3, 5, -7)
    return torch.nn.functional.pad(x, (0, -len(x) % 8191)).view(-1, 8191).sum(0)
)";

constexpr const char* kGradient = R"(outputs = [y for y in outputs if y.requires_grad]
weights = [((torch.arange(y.numel()) % 13 + 4) / 8).view(y.shape).to(y) for y in outputs]
)";

// Returns the lines that follow the call, and leave the part that differs in `actual`.
std::string lines_for_part(const CallDifference& difference, const SampleSource& sample) {
  const std::string& part = difference.evidence.part;
  const std::string which = part.substr(part.find(' ') + 1);
  const bool has_dtensors = sample.source.find("DTensor") != std::string::npos;
  const char* const whole = has_dtensors ? "getattr({0}, \"full_tensor\", lambda: {0})()" : "{0}";
  if (part == kNextDraw) {
    const bool is_on_cuda = sample.source.find("\"cuda\"") != std::string::npos;
    return fmt::format("actual = torch.randint(256, (8,), device=\"{}\").cpu()\n",
                       is_on_cuda ? "cuda" : "cpu");
  }
  std::string lines =
      fmt::format("outputs = [{} for y in tree_leaves(result) if torch.is_tensor(y)]\n",
                  fmt::format(fmt::runtime(whole), "y"));
  if (difference.part == "gradient") lines += kGradient;
  if (difference.kind == "error") {
    if (difference.part == "output") return "";
    return lines + fmt::format("torch.autograd.grad(outputs, [{}], weights, allow_unused=True)\n",
                               join(sample.leaves, ", "));
  }
  if (difference.part == "gradient") {
    lines += fmt::format(
        "[actual] = torch.autograd.grad(outputs, {}, weights, materialize_grads=True)\n", which);
  } else {
    lines += part.starts_with("input") ? fmt::format("actual = {}\n", which)
                                       : fmt::format("actual = outputs[{}]\n", which);
  }
  return lines + fmt::format("actual = {}.detach(){}.cpu()\n",
                             fmt::format(fmt::runtime(whole), "actual"),
                             sample.source.find("quantize") == std::string::npos ? ".to_dense()"
                                                                                 : ".dequantize()");
}

// A fixed message lets `bisect` see one failure on every version, whatever the distance is.
std::string assertion(const CallDifference& difference, const std::string& message) {
  const CallEvidence& evidence = difference.evidence;
  if (!evidence.form.empty() && !evidence.is_region) {
    return fmt::format(
        "form = f\"{{actual.dtype}} {{list(actual.shape)}}\"\nassert form == \"torch.{}\", "
        "\"{}\"\n",
        evidence.form, message);
  }
  const std::string folding = evidence.is_region
                                  ? "actual, expected = fold(actual), fold(expected)\n"
                                  : "actual = fold(actual)\n";
  return fmt::format(
      "{}torch.testing.assert_close(\n    actual, expected, rtol=0, atol={:.6g}, equal_nan=True, "
      "msg=lambda more: f\"{}\\n{{more}}\"\n)\n",
      evidence.is_folded ? folding : "", difference.allowed, message);
}

}  // namespace

std::string script_for(const CallDifference& difference, const SampleSource& sample,
                       const std::string& first_side) {
  static const Pattern unfit(R"([^\w .,:/()<>+@=-])");
  const CallEvidence& evidence = difference.evidence;
  const std::string message = unfit.replace_in(
      fmt::format("The {} of {} differs from that of {}", difference.part, difference.site.call,
                  evidence.is_region ? "eager mode" : first_side),
      "_");
  std::string script = fmt::format(
      "\"\"\"Repeats {}.\"\"\"\n\n{}from pathlib import Path\n\nimport torch\n{}from "
      "torch.utils._pytree import tree_leaves\n",
      unfit.replace_in(difference.site.call + " from " + difference.site.users_line().text(), "_"),
      evidence.is_region ? "import math\nimport operator\n" : "",
      evidence.is_region ? "from torch import device, inf, nan\n" : "");
  for (const std::string& library :
       Pattern(R"(torch\.ops\.(torchvision|torchaudio)\.)").all_in(sample.source))
    script += "import " + library + "\n";
  script += fmt::format(kLoad, difference.ranks > 0 ? ".{torch.distributed.get_rank()}" : "");
  if (evidence.is_in_float64) script += kWiden;
  if (evidence.is_folded) script += kFold;
  const std::string call =
      "torch.manual_seed(0)\n" + sample.source + "\n" + lines_for_part(difference, sample);
  if (evidence.is_region) {
    return script +
           fmt::format(
               "\n\n{}\n\n\ndef run(function):\n{}    return actual\n\n\nactual, expected = "
               "run(torch.compile(forward, backend=\"{}\")), run(forward)\n{}",
               sample.graph, indent(call, 4), unfit.replace_in(sample.backend, "_"),
               assertion(difference, message));
  }
  script += "\n\n";
  if (difference.ranks > 0) {
    script += sample.source.find("\"cuda\"") == std::string::npos
                  ? "torch.distributed.init_process_group(\"gloo\")\n"
                  : "torch.distributed.init_process_group(\"cpu:gloo,cuda:nccl\")\n"
                    "torch.cuda.set_device(torch.distributed.get_rank())\n";
  }
  script += call;
  if (difference.ranks > 0) script += "torch.distributed.barrier()\n";
  if (difference.kind == "error") return script;
  return script +
         fmt::format("expected = load(\"expected\")[\"{}\"][\"{}\"][\"values\"]\n",
                     evidence.is_in_float64 ? "exact" : "own", evidence.part) +
         assertion(difference, message);
}

}  // namespace torchrepro
