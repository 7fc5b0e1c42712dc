"""Lists an installation's public names, one fact to a line, so that a removal is a missing line."""

import ast
import json
import re
import shlex
import signal
import time

from installation import prefix

DATA = "lib/torchrepro/share/torchrepro"
BISECT = "--good 2.8.0 --bad 2.9.1 --torch 2.8.0,2.9.1"

CALLS_FOR_STATUSES = [
    "run strict_pairs --torch 2.9.1 --ranks 1",
    "run pairs.py --torch 2.9.1",
    "run --no-such-flag",
    "run no_such_case",
    "run strict_pairs --torch conda:2.5.0",
    "run cases/verdicts --torch 2.9.1 --variant skipped",
    "run pairs.py --git-bisect --torch 2.8.0",
    "run pairs.py --git-bisect --torch 2.9.1",
    "run pairs.py --git-bisect --torch 2.9.1 --match KeyError",
    "run pairs.py --git-bisect --torch 2.8.0,2.9.1",
    f"bisect pairs.py {BISECT} --repeat 1",
    f"bisect unwind.py {BISECT} --repeat 1",
    "bench slow_step --torch 2.9.1 --compare fixed,broken",
    "upgrade --from 2.8.0 --to 2.9.1 --no-catalogue pairs.py",
    "match train.log",
    "match cut.log",
    "match pairs.py",
    "match missing.log",
]

# Each is a command, its exit status and its arguments. Together they fill the optional fields.
CALLS_FOR_FIELDS = [
    ("list", 0, ""),
    ("run", 3, "cases/crash cases/hang cases/verdicts --torch 2.9.1"),
    ("run", 1, "two_failures.py --torch 2.9.1,2.10.0"),
    ("run", 0, "deep_unwind --torch 2.9.1 --shard 1/1"),
    ("bisect", 0, f"flaky.py {BISECT} --confidence 0.6"),
    ("bisect", 0, f"step.py {BISECT} --repeat 1 --measure time"),
    ("bench", 1, "slow_step --torch 2.9.1 --compare fixed,broken"),
    ("bench", 0, "step.py --torch 2.9.1"),
    ("history", 0, ""),
    ("match", 0, "train.log"),
    ("upgrade", 1, "--from 2.8.0 --to 2.9.1 --group default pairs.py"),
    ("doctor", 0, "--cpu"),
]


def flags(installation, command=("torchrepro",)):
    usage = installation.output(*command[1:], "--help").partition("\nExamples:")[0]
    options, *subcommands = re.split(r"(?mi)^subcommands:$", usage)
    yield " ".join(command)
    # A description that wraps is indented further than a flag.
    for flag in re.findall(r"(?m)^ {1,12}(?:-\w, *)?(--[\w-]+)", options):
        yield f"{' '.join(command)} {flag}"
    for name in re.findall(r"(?m)^  (\w+)", "".join(subcommands)):
        yield from flags(installation, (*command, name))


def status_after_interrupt(installation):
    script = "import pathlib, time\npathlib.Path('started').touch()\ntime.sleep(60)\n"
    (installation.project / "waits.py").write_text(script)
    with installation.start("run", "waits.py", "--torch", "2.9.1") as process:
        while process.poll() is None and not (installation.project / "started").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.communicate()
    return process.returncode


def exit_statuses(installation):
    last_line = (installation.project / "train.log").read_text().splitlines()[-1]
    (installation.project / "cut.log").write_text(last_line)
    for call in CALLS_FOR_STATUSES:
        yield f"torchrepro {call}: {installation.status(*shlex.split(call))}"
    yield f"torchrepro run, after Ctrl-C: {status_after_interrupt(installation)}"


def fields_of(value, path):
    """Yield the path of each field, and its JSON type unless it is null."""
    yield path
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields_of(member, f"{path}.{name}")
    elif isinstance(value, list):
        yield f"{path}: array"
        for item in value:
            yield from fields_of(item, f"{path}[]")
    elif value is not None:
        kind = {bool: "boolean", str: "string"}.get(type(value), "number")
        yield f"{path}: {kind}"


def json_fields(installation):
    for command, status, arguments in CALLS_FOR_FIELDS:
        document = installation.document(command, *shlex.split(arguments), status=status)
        # Native frames and imported files differ between machines.
        for field in fields_of(document, command):
            if not re.search(r"(native_stack|inputs\.files)\[\]", field):
                yield field


def keys_of(schema, definitions, path):
    if "$ref" in schema:
        yield from keys_of(definitions[schema["$ref"].rpartition("/")[2]], definitions, path)
    for choice in schema.get("anyOf", []) + schema.get("oneOf", []) + schema.get("allOf", []):
        yield from keys_of(choice, definitions, path)
    if "items" in schema:
        yield from keys_of(schema["items"], definitions, path)
    if isinstance(schema.get("additionalProperties"), dict):
        yield from keys_of(schema["additionalProperties"], definitions, f"{path}.*")
    for value in schema.get("enum", []):
        yield f"{path} = {json.dumps(value)}"
    for name, member in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from keys_of(member, definitions, f"{path}.{name}")


def schema_keys(installation):
    for name in ("case", "project", "results"):
        schema = json.loads(installation.output("schema", name))
        yield from keys_of(schema, schema["$defs"], name)


def calling_convention(name, parameters, required):
    """Describe a function so that only a new optional parameter at its end changes no line."""
    for count in range(required, len(parameters) + 1):
        yield f"{name}({', '.join(parameters[:count])})"


def python_definitions(file):
    """Return a module's functions and classes by name, with those that it imports by name."""
    found = {}
    for node in ast.parse(file.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.ImportFrom) and file.stem == "__init__":
            source = python_definitions(file.with_name(f"{node.module.rpartition('.')[2]}.py"))
            found |= {each.asname or each.name: source[each.name] for each in node.names}
    return {name: node for name, node in found.items() if not name.startswith("_")}


def python_fixtures(_installation):
    package = prefix() / DATA / "fixtures/python/torchrepro"
    for file in [package / "__init__.py", *package.glob("[!_]*.py")]:
        module = f"torchrepro.{file.stem}".removesuffix(".__init__")
        yield module
        for name, node in python_definitions(file).items():
            yield f"{module}.{name}"
            if isinstance(node, ast.FunctionDef):
                names = [each.arg for each in node.args.args]
                required = len(names) - len(node.args.defaults)
                names += [f"*{node.args.vararg.arg}"] if node.args.vararg else []
                yield from calling_convention(f"{module}.{name}", names, required)
                for keyword in node.args.kwonlyargs:
                    yield f"{module}.{name}({keyword.arg}=)"


def cpp_source(file, root):
    """Return a file without its comments, and with the fixtures' files that it includes."""
    text = re.sub(r"//.*", "", file.read_text())
    return re.sub(r'#include "(.+)"', lambda found: cpp_source(root / found[1], root), text)


def cpp_fixtures(_installation):
    root = prefix() / DATA / "fixtures/cpp"
    for header in ("case", "process_group", "autograd_thread"):
        file = f"torchrepro/{header}.hpp"
        source = cpp_source(root / file, root)
        for kind, name in re.findall(r"(?m)^(namespace|class) ([\w:]+)", source):
            yield f"{file}: {kind} {name}"
        for name, inside in re.findall(r"(~?\w+)\(([^;{]*)\)(?: const)?;", source):
            parameters = [each.strip() for each in inside.split(",") if each]
            types = [each.partition(" =")[0].rpartition(" ")[0] for each in parameters]
            required = sum("=" not in each for each in parameters)
            yield from calling_convention(f"{file}: {name}", types, required)
    source = cpp_source(root / "stand_in_device.cpp", root)
    for name in re.findall(r'extern "C" void (\w+)', source):
        yield f"stand_in_device.cpp: {name}()"


def installed_paths(_installation):
    # gpu-check is built only where there is a CUDA toolkit. The toolchain decides the libraries.
    unpinned = r"__pycache__|/docs/[\w-]+\.md$|/bin/gpu-check$|/torchrepro/(lib|include/\w+)/"
    for path in prefix().rglob("*"):
        name = str(path.relative_to(prefix()))
        if path.exists() and not re.search(unpinned, name):
            yield name


LISTS = [
    flags,
    exit_statuses,
    json_fields,
    schema_keys,
    python_fixtures,
    cpp_fixtures,
    installed_paths,
]
