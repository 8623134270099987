"""Waiting for conditions, so that no test depends on the speed of the machine."""

import base64
import time

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.02


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"condition still false after {TIMEOUT_SECONDS} s"
        time.sleep(POLL_INTERVAL_SECONDS)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def flush_events(page):
    """Return once the page has handled its queued events and zero-delay timers, and painted."""
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")


class ScriptRunMonitor:
    """Counts the script runs of `page` from now on, by reading its WebSocket frames."""

    def __init__(self, page):
        self.page, self.state = page, "idle"
        self.started_count = self.finished_count = 0
        devtools = page.context.new_cdp_session(page)
        devtools.on("Network.webSocketFrameSent", self._on_sent)
        devtools.on("Network.webSocketFrameReceived", self._on_received)
        devtools.send("Network.enable")

    def wait_until(self, condition):
        wait_until(lambda: flush_events(self.page) or condition())

    def wait_until_idle(self):
        """Wait until the server has answered every request that the page has sent."""
        self.wait_until(lambda: self.state == "idle")
        flush_events(self.page)

    def _on_sent(self, frame):
        if _parse_frame(BackMsg, frame).HasField("rerun_script"):
            self.state = "requested"

    def _on_received(self, frame):
        message = _parse_frame(ForwardMsg, frame)
        if message.HasField("new_session"):
            self.started_count += 1
            self.state = "running"
        elif message.HasField("script_finished"):
            is_complete = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if is_complete and self.state == "running":
                self.finished_count += 1
                self.state = "idle"


def _parse_frame(message_type, frame):
    return message_type.FromString(base64.b64decode(frame["response"]["payloadData"]))
