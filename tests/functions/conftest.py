import json

import pytest


@pytest.fixture
def onnx_file(tmp_path):
    """Saves a model that is written in ONNX's own text form."""

    def save(graph, name="model.onnx", **options):
        import onnx

        model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]> model {graph}')
        for tensor in model.graph.initializer:  # only raw data can go to a file of its own
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
        onnx.save(model, tmp_path / name, **options)
        return str(tmp_path / name)

    return save


@pytest.fixture
def pileup_json():
    """`Collisions(n, kind)`, which has no value from 100 on; `Flavour(flavour)`; and their product, `Both`."""

    def variable(name, kind):
        return {"name": name, "type": kind}

    def category(name, content):
        return {"nodetype": "category", "input": name, "content": [{"key": k, "value": v} for k, v in content.items()]}

    def binning(*content):
        return {"nodetype": "binning", "input": "n", "edges": [0, 20, 100], "content": content, "flow": "error"}

    inputs = [variable("n", "real"), variable("kind", "string"), variable("flavour", "int")]
    common = {"version": 1, "output": variable("weight", "real")}
    collisions = category("kind", {"nominal": binning(2.0, 0.5), "up": binning(3.0, 0.25)})
    both = {"inputs_update": [], "input_op": "*", "output_op": "*", "stack": ["Collisions", "Flavour"]}
    content = {
        "schema_version": 2,
        "corrections": [
            {"name": "Collisions", "inputs": inputs[:2], "data": collisions, **common},
            {"name": "Flavour", "inputs": inputs[2:], "data": category("flavour", {0: 1.0, 5: 10.0}), **common},
        ],
        "compound_corrections": [{"name": "Both", "inputs": inputs, "output": common["output"], **both}],
    }
    return json.dumps(content)
