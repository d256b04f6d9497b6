"""openapi.yaml under others' validators and generators, and the programs in docs/clients.md."""

import json
import re
import sys

import numpy as np
import pytest

from daemon import BINARY, ROOT
from programs import FLOWERS, IRIS, SPECIES, TOKEN, TOOLS, attempt, code_blocks, need, run

MODULES = TOOLS / "client" / "node_modules"
SPEC = ROOT / "openapi.yaml"
QUIET = {"REDOCLY_TELEMETRY": "off", "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true"}
VALIDATORS = [["validate-api"], ["redocly", "lint", "--extends=recommended"]]


def npm_program(name):
    need("node", MODULES / ".bin" / name)
    return MODULES / ".bin" / name


@pytest.mark.parametrize("command", VALIDATORS, ids=lambda command: command[0])
def test_the_spec_is_valid(command, tmp_path):
    validator = [npm_program(command[0]), *command[1:]]
    run(*validator, SPEC, env=QUIET)
    broken = tmp_path / "broken.yaml"
    broken.write_text(SPEC.read_text().replace("in: path", "in: pith"))
    assert attempt(*validator, broken, env=QUIET).returncode != 0


def compile_typescript(folder):
    """Generates the types with the very command that the docs give."""
    (folder / "node_modules").symlink_to(MODULES)
    (folder / "openapi.yaml").symlink_to(SPEC)
    generate = re.search(r"\$ npx (.*)", code_blocks("clients.md", "console")[0])[1].split()
    run(npm_program(generate[0]), *generate[1:], cwd=folder)
    return attempt(npm_program("tsc"), "--strict", "--skipLibCheck", "--module", "nodenext",
                   "main.mts", cwd=folder)


def prepare(language, source, folder):
    """The command that runs the program."""
    name, command = {
        "sh": ("main.sh", ["sh", "main.sh"]),
        "python": ("main.py", [sys.executable, "main.py"]),
        "js": ("main.mjs", ["node", "main.mjs"]),
        "ts": ("main.mts", ["node", "main.mjs"]),
        "go": ("main.go", ["go", "run", "main.go"]),
    }[language]
    need(command[0])
    (folder / name).write_text(source)
    if language == "ts":
        compiled = compile_typescript(folder)
        assert compiled.returncode == 0, compiled.stdout
    return command


PROGRAMS = [(language, index) for language in ("sh", "python", "js", "ts", "go")
            for index in range(max(1, len(code_blocks("clients.md", language))))]


@pytest.mark.parametrize("language, index", PROGRAMS)
def test_a_program_in_the_docs(language, index, tmp_path, start):
    command = prepare(language, code_blocks("clients.md", language)[index], tmp_path)
    (tmp_path / "iris.csv").write_bytes(IRIS)
    flags = [BINARY, f"--data-dir={tmp_path}/data"]

    with start(*flags) as daemon:
        last_line = run(*command, cwd=tmp_path).splitlines()[-1]
        assert re.findall("setosa|versicolor|virginica", last_line) == SPECIES
        assert daemon.get("/v1/models/iris").ok()["options"]["C"] == 10

    start(*flags, f"--token={TOKEN}")
    run(*command, cwd=tmp_path, env={"HINGED_TOKEN": TOKEN})
    refused = attempt(*command, cwd=tmp_path, env={"HINGED_TOKEN": "another"})
    assert refused.returncode != 0 and "The token is wrong" in refused.stdout


def test_the_generated_types_catch_mistakes(tmp_path):
    source = code_blocks("clients.md", "ts")[0]
    mistakes = [
        'hinged.POST("/v1/models/{name}/fit", { params: { path }, body: { kernel: "rfb" } });',
        'hinged.POST("/v1/models/{name}/fti", { params: { path } });',
        '(await hinged.GET("/v1/models/{name}", { params: { path } })).data?.clases;',
    ]
    (tmp_path / "main.mts").write_text(source + "\n".join(mistakes))
    errors = re.findall(r"^main.mts\((\d+),", compile_typescript(tmp_path).stdout, re.MULTILINE)
    first = source.count("\n") + 1
    assert set(map(int, errors)) == set(range(first, first + len(mistakes)))


# Goes on from the program in the docs. The client picks binary tensors unless told otherwise.
MORE_OF_TRITON = """
import json
assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("iris", "1")
assert not client.is_model_ready("absent")
assert client.get_model_metadata("iris")["name"] == "iris"
try:
    client.infer("absent", [rows])
except triton.InferenceServerException as error:
    print(error.message())
for binary, packing in (True, None), (False, None), (True, "gzip"):
    rows.set_data_from_numpy(flowers, binary_data=binary)
    wanted = triton.InferRequestedOutput("predict_proba", binary_data=binary)
    reply = client.infer("iris", [rows], outputs=[wanted], request_compression_algorithm=packing)
    print(json.dumps(reply.as_numpy("predict_proba").tolist()))
"""


def test_tritons_own_client(tmp_path, start):
    python = TOOLS / "triton" / "bin" / "python"
    need(python)
    daemon = start(BINARY, f"--data-dir={tmp_path}")
    daemon.fit("iris", IRIS)
    program = code_blocks("clients.md", "py")[0] + MORE_OF_TRITON
    labels, error, *tables = run(python, "-I", "-c", program).splitlines()
    assert re.findall("setosa|versicolor|virginica", labels) == SPECIES
    assert "absent" in error
    np.testing.assert_allclose([json.loads(table) for table in tables],
                               [daemon.probabilities("iris", FLOWERS)] * 3, atol=1e-5)
