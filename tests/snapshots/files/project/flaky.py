import torch

with open(f"runs-{torch.__version__}", "a") as counter:
    run = counter.tell()
    counter.write(".")
if run % 2 == 1:
    torch.pair(["a", "b"], [0.5])
