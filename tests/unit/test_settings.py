from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract import settings

FLAGS = ("LAUNCH_BLOCKING", "CHECK", "STAGING_PIN")
BAD = {
    "DEVICE": ["-1", "1.0", "cuda:0", "0,1", "²", "9" * 5000],
    "CACHE_SIZE": ["-1", "big", "1e9", "4 MiBs", "1,000", "9" * 400],
    "TRACE": ["1", "api,everything", "api;mem"],
    "STAGING_SIZE": ["0", "63K", "33M", "M"],
    "STAGING_COUNT": ["-1", "many", "2.5"],
    **{name: ["2", "maybe"] for name in FLAGS},
}


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("BACKEND", " CUDA ", "cuda"),
        *(("BACKEND", text, "level_zero") for text in ("level-zero", "Level Zero", "LEVEL_ZERO\r")),
        ("DEVICE", "0", 0),
        ("DEVICE", " 03\n", 3),
        ("CACHE_SIZE", "0", 0),
        *(("CACHE_SIZE", text, 512 << 20) for text in ("536870912", "512M", "512 MB", "512mib", "0.5G")),
        *(("TRACE", text, {"api", "mem"}) for text in ("api,mem", "MEM, api", "api mem", "api,mem,")),
        *(("CHECK", text, True) for text in ("1", "True", "yes", "ON")),
        *(("CHECK", text, False) for text in ("0", "false", "No", "off")),
        ("STAGING_SIZE", "64k", 64 << 10),
        ("STAGING_SIZE", "32MiB", 32 << 20),
        ("STAGING_COUNT", "0", 0),
    ],
)
def test_values_as_people_type_them(monkeypatch, name, text, value):
    monkeypatch.setenv(f"GPUABSTRACT_{name}", text)
    assert getattr(settings, name).get() == value


def test_a_path_may_start_at_home_or_be_relative(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", "/home/someone")
    monkeypatch.chdir(tmp_path)
    for text, expected in {
        "~/my cache/": Path("/home/someone/my cache"),
        "cache": Path.cwd() / "cache",
    }.items():
        monkeypatch.setenv("GPUABSTRACT_CACHE_DIR", text)
        assert settings.CACHE_DIR.get() == expected


@pytest.mark.parametrize("text", ["", "  "])
def test_empty_is_unset(monkeypatch, text):
    for variable, setting in settings.TABLE.items():
        monkeypatch.setenv(variable, text)
        assert setting.get() == setting.default


@pytest.mark.parametrize("name", BAD)
def test_a_bad_value_names_its_variable(monkeypatch, name):
    for text in BAD[name]:
        monkeypatch.setenv(f"GPUABSTRACT_{name}", text)
        with pytest.raises(gpu.NotConfiguredError, match=f"GPUABSTRACT_{name}='{text}'"):
            getattr(settings, name).get()


def test_a_program_meets_every_bad_value_as_that_error(python):
    first = {name: texts[0] for name, texts in BAD.items()} | {"BACKEND": "nvidia"}
    program = f"""
        import os, gpuabstract as gpu, gpuabstract.api.selection
        for name, text in {first}.items():
            if os.fork():
                os.wait()
                continue
            os.environ["GPUABSTRACT_" + name] = text
            try:
                gpu.device().compile("#error the settings were accepted")
            except gpu.NotConfiguredError as error:
                print(name, "GPUABSTRACT_" + name in str(error), flush=True)
            os._exit(0)
    """
    output = python(program, GPUABSTRACT_BACKEND="host").stdout
    assert output.splitlines() == [f"{name} True" for name in first]
