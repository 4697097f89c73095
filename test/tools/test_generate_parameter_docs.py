from gesture_hri.startup.config import get_default_parameters, read_config
from tools.generate_parameter_docs import CONFIG_PATH, DOCS_PATH, format_config, format_docs

REMEDY = "run `python -m tools.generate_parameter_docs`"


def test_generated_files_are_current():
    page = DOCS_PATH.read_text(encoding="utf-8")
    assert page == format_docs(page), REMEDY
    assert CONFIG_PATH.read_text(encoding="utf-8") == format_config(), REMEDY


def test_docs_list_every_parameter():
    page = format_docs(DOCS_PATH.read_text(encoding="utf-8"))
    names = {name for node in get_default_parameters().values() for name in node if "." not in name}
    assert {name for name in names if f"| `{name}` |" not in page} == set()


def test_generated_config_parses_to_the_defaults(tmp_path):
    path = tmp_path / "default.yaml"
    path.write_text(format_config(), encoding="utf-8")
    assert read_config(path) == get_default_parameters()
