// Tests `diff` on real torch.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

// A training step with most kinds of call that the recorder treats in a way of their own.
constexpr const char* kManyCalls = R"py(
import torch
from torch import nn
from torch.nn import functional as F
class Marked(torch.Tensor): pass
torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0, batch_first=True)
nn.init.orthogonal_(layer.linear1.weight)
optimizer = torch.optim.AdamW(layer.parameters(), lr=0.01)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)
x = torch.randn(4, 8, 16)
for step in range(3):
    with torch.autocast("cpu", torch.bfloat16):
        y = layer(x).float()
    y = F.scaled_dot_product_attention(y, y, y, is_causal=True).tanh() * 2
    y += x.as_subclass(Marked).sin()
    torch.compile(lambda z: z.cos().mean(), backend="aot_eager")(y.as_subclass(torch.Tensor)).backward()
    nn.utils.clip_grad_norm_(layer.parameters(), 0.1)
    optimizer.step()
    scheduler.step()
torch.func.grad(lambda z: z.exp())(torch.tensor(1.0))
with torch.no_grad(), open("results", "a") as file:
    print(layer.eval()(x).sum().item().hex(), torch.rand(1).item(), file=file)
torch.rand(300, 300).tril().log2()  # Most sums of this result have an infinity.
)py";

// Changes four parts of torch as it is imported, by 1% each.
constexpr const char* kPlantedChanges = R"py(
import importlib.machinery, sys
def plant(torch):
    global library
    library = torch.library.Library("aten", "IMPL")
    library.impl("tanh_backward", lambda grad, y: grad * (1 - y * y) * 1.01, "CPU")
    library.impl("log2", lambda x: x.log() / 0.6931471805599453 * 1.01, "CPU")
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR
    get_lr = schedule.get_lr
    schedule.get_lr = lambda self: [rate * 1.01 for rate in get_lr(self)]
    module = sys.modules["torch.optim.adam"]
    adam = module.adam
    module.adam = lambda *args, lr, **keywords: adam(*args, lr=lr * 1.01, **keywords)
class Finder:
    def find_spec(self, name, path=None, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (run(module), plant(module))
        return spec
sys.meta_path.insert(0, Finder())
)py";

class Diff : public Sandbox {
 protected:
  Outputs diff(const std::string& script, const std::string& versions, const Strings& more = {}) {
    write_file(home() / "train.py", script);
    Strings call = {"diff", "train.py", "--torch", versions};
    append(call, more);
    return call_with_json(call);
  }

  // Returns "CALL LINE PART KIND" for each difference.
  [[nodiscard]] Strings differences() const {
    Strings found;
    for (const auto& each : document.at("differences")) {
      found.push_back(
          join({each.at("call"), each.at("line").dump(), each.at("part"), each.at("kind")}, " "));
    }
    return found;
  }
};

TEST_F(Diff, NamesAChangedGradientAndAChangedDrawAndBisectsTheirScripts) {
  const Outputs run =
      diff(R"py(import torch
gate = torch.nn.init.trunc_normal_(torch.empty(6)).mul_(0).requires_grad_()
optimizer = torch.optim.SGD([gate], lr=0.1)
while True:
    gate.clamp(0, 1).exp().sum().backward()
    optimizer.step()
)py",
           "2.10.0,2.14.1", {"--steps", "2", "--bisect", "--bisect-torch", "2.10.0,2.14.1"});
  ASSERT_EQ(run.status, 1) << run;
  EXPECT_THAT(differences(), ElementsAre("torch.nn.init.trunc_normal_ 2 output random",
                                         "torch.Tensor.clamp 5 gradient value"));
  for (const auto& each : document.at("differences")) {
    EXPECT_EQ(each.at("file"), "train.py");
    EXPECT_GT(each.at("size"), each.at("allowed"));
    EXPECT_EQ(each.at("last_good"), "2.10.0") << run;
    EXPECT_EQ(each.at("first_bad"), "2.14.1");
  }
}

TEST_F(Diff, StepsOfFreedOptimisersDoNotEndTheProgram) {
  const Outputs run = diff(R"py(import torch
gate = torch.zeros(6, requires_grad=True)
for _ in range(20):
    torch.optim.SGD([gate], lr=0.1).step()
gate.clamp(0, 1).sum().backward()
)py",
                           "2.10.0,2.14.1", {"--steps", "2"});
  EXPECT_THAT(differences(), ElementsAre("torch.Tensor.clamp 5 gradient value")) << run;
}

TEST_F(Diff, SeesIntoAReentrantCheckpointALaterStepAndACompiledModuleOfTorchs) {
  const Outputs run = diff(R"py(import pickle, torch, torch.utils.checkpoint
x = torch.zeros(3, requires_grad=True)
torch.utils.checkpoint.checkpoint(lambda y: y.clamp(0, 1), x, use_reentrant=True).sum().backward()
for step in range(40):
    (x + max(0, 20 - step) / 30).clamp(0, 1)
torch.compile(torch.nn.Sequential(torch.nn.Tanh()), backend="eager")(x)
pickle.loads(pickle.dumps(torch.nn.utils.clip_grad_value_))([x], 0.1)
)py",
                           "2.7.1,2.14.1");
  EXPECT_THAT(differences(), ElementsAre("torch.Tensor.clamp 3 gradient value",
                                         "torch.Tensor.clamp 5 gradient value"))
      << run;
  EXPECT_THAT(document.at("not_replayed"), IsEmpty());
  EXPECT_THAT(document.at("sequence"), IsEmpty());
}

TEST_F(Diff, RoundingIsNoDifferenceAndRecordingChangesNoResult) {
  const Outputs run = diff(kManyCalls, "2.10.0,2.14.1");
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_GT(document.at("calls").at("replayed"), 20);
  ASSERT_EQ(document.at("not_replayed").size(), 1) << run;
  EXPECT_EQ(document.at("not_replayed")[0].at("call"), "torch.Tensor.exp");

  ASSERT_EQ(torchrepro({"run", "train.py", "--torch", kTorch}).status, 0);
  const Strings results = lines_of(read_file(home() / "results"));
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[1], results[2]);
}

TEST_F(Diff, NamesOnePercentInAKernelAnOptimiserAndAScheduler) {
  const Captured made =
      capture(command_of(torch_prefix() / "bin/python",
                         {"-m", "venv", "--system-site-packages", "--without-pip", "planted"}));
  ASSERT_EQ(made.status.code, 0) << made.errors;
  const fs::path packages =
      fs::directory_iterator(home() / "planted/lib")->path() / "site-packages";
  write_file(packages / "planted.py", kPlantedChanges);
  write_file(packages / "planted.pth", "import planted\n");

  const Outputs run = diff(kManyCalls, std::string(kTorch) + ",./planted");
  EXPECT_THAT(
      differences(),
      ElementsAre("torch.optim.lr_scheduler.CosineAnnealingLR 10 output value",
                  "torch.Tensor.tanh 15 gradient value", "torch.optim.AdamW.step 19 output value",
                  "torch.Tensor.log2 24 output value"))
      << run;
}

TEST_F(Diff, ReplaysDTensorsOnAllRanks) {
  const Outputs run = diff(R"py(import torch
from torch.distributed.tensor import DTensor, Partial, init_device_mesh
torch.distributed.init_process_group("gloo")
ones = DTensor.from_local(torch.ones(2), init_device_mesh("cpu", (2,)), [Partial()])
torch.distributed.all_reduce((ones + 1).full_tensor())
torch.distributed.destroy_process_group()
)py",
                           "2.10.0,2.14.1", {"--ranks", "2"});
  ASSERT_THAT(differences(), ElementsAre("torch.Tensor.add 5 output value")) << run;
  EXPECT_EQ(document.at("differences")[0].at("ranks"), 2);
}

TEST_F(Diff, AProgramThatComputesNothingOrFailsOnBothHasNoAnswer) {
  EXPECT_EQ(diff("print('no torch')", "2.10.0,2.14.1").status, 4);
  const Outputs run =
      diff("import torch\ntorch.ones(2).exp()\nraise KeyError('early')", "2.10.0,2.14.1");
  EXPECT_EQ(run.status, 4);
  EXPECT_THAT(run.out, AllOf(HasSubstr("KeyError"), Not(HasSubstr("no difference"))));
  EXPECT_EQ(torchrepro({"diff", "train.py", "--torch", kTorch}).status, 2);
}

}  // namespace
}  // namespace torchrepro
