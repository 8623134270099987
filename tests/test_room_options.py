"""`dtrust --room` under Streamlit's options: their sources, the links, TLS and a base path."""

import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
import segno
from click.testing import CliRunner
from conftest import skip_unless_ci
from launcher import LAUNCHER_COMMAND
from playwright.sync_api import expect
from streamlit import config
from streamlit.web.cli import main_run
from streamlit.web.server.starlette.starlette_server import UvicornRunner

from benchmarks.server import ROOT, capture_links
from dtrust_ui.classroom import room, room_store
from dtrust_ui.cli import dtrust
from dtrust_ui.cli import room as room_command
from dtrust_ui.server import lifespan


@pytest.fixture(autouse=True)
def fake_network(monkeypatch):
    interfaces = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in {"lo": "127.0.0.1", "wifi": "192.0.2.7"}.items()
    }
    states = dict.fromkeys(interfaces, SimpleNamespace(isup=True))
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(room, "active_room", None)
    monkeypatch.setattr(room_store, "active_store", None)


@pytest.fixture
def parse_command(monkeypatch, tmp_path):
    """Run `dtrust serve` without a server, and return the options as Streamlit parses them."""
    received = []
    monkeypatch.setattr(
        sys.modules["dtrust_ui.cli.serve"],
        "streamlit",
        lambda received_arguments, *_, **__: received.extend(received_arguments),
    )
    monkeypatch.setattr(room_command, "find_lesson_paths", dict)
    monkeypatch.setattr(room_command, "compile_engine", lambda: None)
    monkeypatch.setattr(config, "_main_script_path", None)
    for name in ("home", "project"):
        (tmp_path / name / ".streamlit").mkdir(parents=True)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")

    def parse_arguments(*arguments):
        CliRunner().invoke(dtrust, ["serve", *arguments], catch_exceptions=False)
        return main_run.make_context("streamlit", received[1:]).params

    return parse_arguments


def test_only_the_room_option_overrides_the_address(parse_command):
    options = parse_command("--server.port", "9000")
    assert (options["server_address"], options["server_port"]) == (None, 9000)


def test_room_continues_after_a_restart(parse_command, monkeypatch, tmp_path):
    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path))
    parse_command("--room")
    first_room = room.active_room
    lifespan._save_room()
    room_store.active_store.close()
    room_command.open_room([])
    assert room.active_room is not first_room and room.active_room.code == first_room.code


@pytest.mark.parametrize("source_count", range(5))
def test_the_address_follows_streamlits_precedence(
    source_count, parse_command, monkeypatch, tmp_path
):
    for index, name in enumerate(["home", "project"][:source_count], 1):
        config_text = f'[server]\naddress = "127.0.0.{index}"\nport = 9000'
        (tmp_path / name / ".streamlit/config.toml").write_text(config_text)
    if source_count >= 3:
        monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "127.0.0.3")
    options = parse_command("--room", *["--server.address", "127.0.0.4"] * (source_count == 4))
    assert options["server_address"] == (f"127.0.0.{source_count}" if source_count else "0.0.0.0")
    assert options["server_port"] is None  # no flag overrides the config files


def test_bundled_config_file_does_not_override_the_users(parse_command, monkeypatch, tmp_path):
    (tmp_path / "home/.streamlit/config.toml").write_text('server.address = "localhost"')
    monkeypatch.chdir(ROOT)
    assert parse_command("--room")["server_address"] == "localhost"


def test_allowed_hosts_are_added_to_the_computers_own(parse_command, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "lab.example")
    hosts = parse_command("--room")["server_allowedHosts"]
    assert {"lab.example", "localhost", "192.0.2.7"} <= {*hosts}


@pytest.mark.parametrize(
    ("options", "student_url", "teacher_url"),
    [
        ({}, "http://192.0.2.7:9000", "http://localhost:9000"),
        ({"server.address": "2001:db8::7"}, "http://[2001:db8::7]:9000", None),
        ({"server.baseUrlPath": "/a/b/"}, "http://192.0.2.7:9000/a/b", "http://localhost:9000/a/b"),
        ({"browser.serverAddress": "a.test", "browser.serverPort": 443}, "https://a.test", None),
    ],
)
def test_printed_links(options, student_url, teacher_url, streamlit_options, capsys):
    defaults = {"server.address": "0.0.0.0", "server.port": 9000, "server.headless": True}
    streamlit_options(defaults | options)
    room.active_room = room.Room()
    lifespan.announce_urls()
    printed = capsys.readouterr().out
    assert f"Students open: {student_url}/Class?room={room.active_room.code}\n" in printed
    assert (
        f"You open: {teacher_url or student_url}/Class?key={room.active_room.teacher_key}\n"
        in printed
    )


def test_busy_port_prints_no_link(streamlit_options, monkeypatch, capsys):
    monkeypatch.setattr(room_command, "find_lesson_paths", dict)
    monkeypatch.setattr(room_command, "compile_engine", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        streamlit_options({"server.address": "127.0.0.1", "server.port": listener.getsockname()[1]})
        room_command.open_room([])
        with pytest.raises(SystemExit, match="1"):
            UvicornRunner("dashboard:app").run()
    assert "http" not in capsys.readouterr().out


def test_a_browser_opens_without_the_token(streamlit_options, monkeypatch):
    opened_urls = []
    monkeypatch.setattr(lifespan, "open_browser", opened_urls.append)
    streamlit_options({"server.address": None, "server.port": 9000, "server.headless": False})
    lifespan.announce_urls()
    assert opened_urls == ["http://localhost:9000"]


def test_a_room_with_tls_and_a_base_path(open_page, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        skip_unless_ci("openssl is not installed")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(
        '[server]\nbaseUrlPath = "course/lab"\nsslCertFile = "cert"\nsslKeyFile = "key"'
    )
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    room_command_line = [*LAUNCHER_COMMAND, "dtrust_ui.cli", "--room"]
    with capture_links(room_command_line, directory=tmp_path) as (server, links):
        origin = server.url.replace("http://localhost", "https://127.0.0.1")
        student_link, teacher_link, owner_link = links
        assert all(link.startswith(f"{origin}/course/lab/") for link in links)
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {item.laddr.ip for item in sockets if item.status == "LISTEN"} == {"127.0.0.1"}

        def open_link(link):
            return open_page(link.removeprefix(f"{origin}/"), origin, ignore_https_errors=True)

        expected_image = segno.make_qr(student_link).png_data_uri(scale=12, border=3)
        expect(open_link(teacher_link).locator(".class-join img")).to_have_attribute(
            "src", expected_image
        )
        student = open_link(f"{origin}/course/lab")
        student.get_by_label("Room code").fill(student_link.rpartition("=")[2])
        student.get_by_role("button", name="Join").click()
        expect(student.get_by_text("You are in.")).to_be_visible()
        student.goto(f"{origin}/course/lab/Label")
        student.get_by_role("button", name="Label handwritten digits").click()
        student.get_by_role("button", name="Private link").click()
        private_link = student.get_by_role("dialog").locator("code").inner_text()
        assert private_link.startswith(f"{student.url}&pass=")
        cookies = [item for item in student.context.cookies() if item["name"].startswith("dtrust")]
        assert [(item["secure"], item["httpOnly"]) for item in cookies] == [(True, True)] * 2
        owner = open_link(owner_link)
        owner.wait_for_selector("[data-answers]")
        expect(owner).to_have_url(student.url)
