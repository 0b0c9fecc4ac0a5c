"""Any model with an ONNX export, here the default's own, laid out in a folder with other settings."""

import json
import subprocess
import sys

import pytest
from huggingface_hub import hf_hub_download

from stillroom_palace.index.onnx_model import Export, NoExport, OnnxModel
from tests.palace.recall.library import default_model

TEXT = "Refunds need transactions."


@pytest.fixture
def folder(tmp_path):
    default_model()
    for file in ("tokenizer.json", "onnx/model.onnx"):
        source = hf_hub_download("Xenova/all-MiniLM-L6-v2", file, local_files_only=True)
        (tmp_path / file.removeprefix("onnx/")).symlink_to(source)
    (tmp_path / "1_Pooling").mkdir()
    return tmp_path


def model_in(folder):
    return OnnxModel(Export.find(str(folder), download=False))


def test_an_export_runs_without_pytorch(folder):
    script = (
        "import sys; sys.modules['torch'] = sys.modules['sentence_transformers'] = None\n"
        "from stillroom_palace.index.loading import load_embedder\n"
        "print(load_embedder(sys.argv[1], download=False).embed([sys.argv[2]])[0].vector.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, folder, TEXT])
    assert default_model().embed([TEXT])[0].vector @ json.loads(printed) > 0.9999


def test_a_models_prompts_and_pooling_are_followed(folder):
    plain, prompted = default_model().embed([TEXT, f"query: {TEXT}"])
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "query: "}}')
    [asked] = model_in(folder).embed([TEXT], query=True)
    assert asked.vector @ prompted.vector > 0.9999 and asked.offsets.tolist() == plain.offsets.tolist()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert model_in(folder).embed([TEXT])[0].vector @ plain.vector < 0.99


def test_a_model_with_layers_beyond_its_export_is_left_to_the_library(folder):
    (folder / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(NoExport):
        model_in(folder)
