"""Reading the configuration, and saying what is wrong with it."""

import re
from pathlib import Path

import msgspec
import pytest
import yaml

from sensor.config import Config, Syslog, load_config
from sensor.detect.rules import AllowRule
from sensor.errors import InputError

SHIPPED = Path(__file__).parent.parent / "etc/flowhawk.yaml"


@pytest.fixture
def load(tmp_path):
    def load_text(text, **flags):
        path = tmp_path / "flowhawk.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path, **flags)

    return load_text


def uncommented(pattern):
    return "\n".join(re.findall(pattern, SHIPPED.read_text(), re.MULTILINE))


def plain(record):
    return msgspec.json.decode(msgspec.json.encode(record))


def test_the_shipped_file_changes_nothing():
    assert load_config(SHIPPED) == Config()


def test_the_shipped_file_shows_every_key_with_its_default(load):
    text = uncommented(r"^#((?:  )?\w+:(?: .*)?)$")
    assert yaml.safe_load(text) == plain(Config())
    assert load(text) == Config()


def test_the_shipped_examples_are_valid_and_show_every_key(load):
    text = uncommented(r"^#     (.*)$")
    examples, config = yaml.safe_load(text), load(text)
    assert set(examples["allow"][0]) == {field.encode_name for field in msgspec.structs.fields(AllowRule)}
    assert examples["syslog"] == [plain(Syslog(config.syslog[0].url))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("interface: [eth0]", "unknown key `interface`; did you mean `interfaces`?"),
        ("intrefaces:", "unknown key `intrefaces`"),
        ("limits: {conections: 99}", "limits: unknown key `conections`; did you mean `connections`?"),
        ('"a\\e[2J\\nb": 1', "unknown key `a\\x1b[2J\\nb`"),
        ("7: 1", "a key must be a word"),
        ("interfaces: eth0", "interfaces: Expected `list`, got `str`"),
        ("interfaces: [eth0 eth1]", "`interfaces`: 'eth0 eth1' is not the name of an interface"),
        ("promiscuous: maybe", "promiscuous: Expected `bool`"),
        ("ring_mb: 16MB", "ring_mb: Expected `int`, got `str`"),
        ("ring_mb: 0", "ring_mb: Expected `int` >= 1"),
        ("threshold: 90", "threshold: Expected `float` <= 1"),
        ("threshold: .nan", "threshold: Expected `float`"),
        ('model: "a\\0b"', "`model`: 'a\\x00b' holds a control character"),
        ("local_networks: [10.0.0.0/33]", "`local_networks`: '10.0.0.0/33'"),
        ("metrics_address: localhost", "`metrics_address`: 'localhost' is not like host:port"),
        ("metrics_address: ::1:9", "[::1]:port for IPv6"),
        ("allow: [{source: 10.0.0.1}, {port: http}]", "allow[1]: `port`: 'http'"),
        ("allow: [{comment: all}]", "allow[0]: a rule needs"),
        ("allow: [{class: scan}]", "allow[0].class: 'scan' is not one of probe, dos, r2l"),
        ("syslog: [{url: 'tcp://siem', format: CEF}]", "syslog[0].format: 'CEF' is not one of json, cef"),
        ("syslog: [{format: cef}]", "syslog[0]: missing key `url`"),
        ("syslog: [{url: 'siem:514'}]", "syslog[0]: `url`: 'siem:514' must begin with"),
        ("syslog: [{url: 'udp://siem:0'}]", "syslog[0]: `url`: 'siem:0' is not like host:port"),
        ("syslog: [{url: 'tls://me:secret@siem'}]", "is not like host:port"),
        ("syslog: [{url: 'tcp://siem', ca_file: ca.pem}]", "would not use them; write tls://"),
        ("syslog: [{url: 'tls://siem', key_file: my.key}]", "`key_file` needs a `cert_file`"),
        ("syslog: [{url: 'tcp://siem', format: cef, cee: true}]", "`cee` goes only with"),
        ("stdout: true\nstdout: false", "line 2: `stdout` is given twice"),
        ("limits:\n\tconnections: 99", "'\\tconnections: 99'"),
        ("stdout: true\nring_mb:\xa08\njournal: true", "line 2: could not find expected ':'"),
        ("- stdout", "must hold `key: value` lines"),
        ("model: !!python/object/apply:os.getpid []", "line 1: could not determine a constructor"),
        ("filter: " + "[" * 100, "past the limits"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "past the limits"),
        (b"filter: caf\xe9", "not valid YAML in UTF-8"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_gets_one_line_with_the_file_and_the_key(load, tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        load(text)
    assert str(caught.value).startswith(f"{tmp_path}/flowhawk.yaml: ")
    assert message in str(caught.value)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load("ring_mb: 8\r\ninterfaces:\r\n  - ens3\r\n".encode(encoding)) == Config(["ens3"], ring_mb=8)


def test_values_that_old_yaml_would_misread_keep_their_meaning(load):
    (rule,) = load("allow: [{source: 2001:0:0:0:0:0:0:1, port: 022, expires: 2030-06-30}]").allow
    assert (rule.source, rule.port, rule.expires) == ("2001:0:0:0:0:0:0:1", 22, "2030-06-30")


def test_a_key_whose_items_are_commented_out_has_its_default(load):
    assert load("allow:\n#  - port: 22\nlimits:\n") == Config()


def test_relative_paths_start_from_the_file(load, tmp_path):
    config = load("model: models/mine\nsyslog: [{url: 'tls://siem', ca_file: ca.pem}]")
    assert (config.model, config.syslog[0].ca_file) == (f"{tmp_path}/models/mine", f"{tmp_path}/ca.pem")


def test_flags_override_the_file_only_where_given(load):
    config = load("interfaces: [ens3]\npromiscuous: true", interfaces=["wg0"], promiscuous=False, metrics_address="")
    assert config == Config(["wg0"], promiscuous=True, metrics_address="")


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("", ["unix:///dev/log"]),
        ("stdout: true", []),
        ("journal: true", []),
        ("syslog: []", []),
        ("stdout: true\nsyslog: [{url: 'udp://[::1]'}]", ["udp://[::1]"]),
    ],
)
def test_the_local_syslog_is_the_default_until_another_output_is_asked_for(load, text, urls):
    assert [output.url for output in load(text).syslog_outputs()] == urls
