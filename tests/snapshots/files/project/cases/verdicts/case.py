import torchrepro

variant = torchrepro.variant(
    "passed", "reproduced", "regressed", "not_reproduced", "different", "wrong"
)
torchrepro.record("loss", [0.5, {"step": 1}])
torchrepro.check("the loss <falls>", variant != "wrong", "0.5 is above 0.25")
if variant in ("reproduced", "regressed", "different"):
    try:
        {}["weight"]
    except KeyError as error:
        raise RuntimeError("étape `3` failed | <b>") from error
