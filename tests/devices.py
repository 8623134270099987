"""Input events with explicit timestamps, so that their intervals do not depend on the machine."""

import time


class InputDevice:
    """Each event's `timeStamp` is `interval` seconds after that of the previous one."""

    def __init__(self, page):
        self.devtools, self.timestamp = page.context.new_cdp_session(page), time.time()

    def click(self, x, y, interval=1.0, click_count=1):
        self.timestamp += interval
        for event_type in ("mousePressed", "mouseReleased"):
            self._dispatch("Mouse", event_type, x=x, y=y, button="left", clickCount=click_count)

    def tap(self, x, y, interval=1.0):
        self.timestamp += interval
        self._dispatch("Touch", "touchStart", touchPoints=[{"x": x, "y": y}])
        self._dispatch("Touch", "touchEnd", touchPoints=[])

    def type(self, text, interval=0.1, is_held=False):
        """Type lowercase letters, digits, spaces and "\r" for Enter."""
        for character in text:
            self.timestamp += interval
            key = "Enter" if character == "\r" else character
            fields = {"key": key, "windowsVirtualKeyCode": ord(character.upper())}
            self._dispatch("Key", "keyDown", text=character, autoRepeat=is_held, **fields)
            self._dispatch("Key", "keyUp", **fields)

    def _dispatch(self, device, event_type, **parameters):
        parameters |= {"type": event_type, "timestamp": self.timestamp}
        self.devtools.send(f"Input.dispatch{device}Event", parameters)


def wait_for_filter(page):
    """presses.js loads asynchronously, so a button can appear a moment before it."""
    page.wait_for_function("window.dtrustFiltersPresses")


def record_clicks(page):
    """Return a function that lists the labels of the buttons whose clicks have reached the page."""
    wait_for_filter(page)
    page.evaluate(
        """() => {
            window.clicked = [];
            const record = ({ target }) => clicked.push(target.closest("button")?.innerText);
            document.addEventListener("click", record, true);
        }"""
    )
    return lambda: [label.split("\n")[0] for label in page.evaluate("clicked") if label]
