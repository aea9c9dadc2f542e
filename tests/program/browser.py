"""Drives a headless Chromium through the DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import select
import subprocess


class Browser:
    def __init__(self, program, profile):
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()
        flags = ["--headless", "--remote-debugging-pipe", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--disable-background-networking", "--disable-component-update", "--no-first-run",
                 "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        # Chromium reads descriptor 3 and writes 4.
        words = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags]
        self.process = subprocess.Popen(words, stdin=commands, stdout=replies, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.buffer, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.emulate()

    def emulate(self, width=1280, scheme="light"):
        """A desktop's screen or, if it is narrow, a phone's."""
        self.width = width
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1,
                  mobile=width < 500)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def close(self):
        os.close(self.commands)
        try:
            self.process.wait(timeout=20)
        finally:
            self.process.kill()
            os.close(self.replies)

    def receive(self):
        while b"\0" not in self.buffer:
            assert select.select([self.replies], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.buffer += more
        text, self.buffer = self.buffer.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path):
        self.events, self.url = [], path.resolve().as_uri()
        self.call("Page.navigate", url=self.url)
        while not self.of("Page.loadEventFired"):
            self.receive()

    def of(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def complaints(self):
        """All that has gone to the console, and all requests but that for the page itself."""
        self.evaluate("0")
        urls = [event["request"]["url"] for event in self.of("Network.requestWillBeSent")]
        assert self.url in urls
        return [*self.of("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"),
                *(url for url in urls if url not in (self.url, "data:,"))]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def rows(self, selector="tr"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(row => [...row.cells].map(cell => cell.textContent))")

    def settle(self):
        """Waits until the page has handled what has happened to it."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def drag(self, start, end):
        self.mouse("mousePressed", *start, button="left", clickCount=1)
        self.mouse("mouseMoved", *end, button="left")
        self.mouse("mouseReleased", *end, button="left", clickCount=1)

    def touch(self, *places):
        """Puts a finger on the first place, moves it over the others, and lifts it."""
        for k, (x, y) in enumerate(places):
            self.call("Input.dispatchTouchEvent", type="touchMove" if k else "touchStart",
                      touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def press(self, *keys, shift=False):
        for key in keys:
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, modifiers=8 * shift,
                          windowsVirtualKeyCode={"Tab": 9, "Enter": 13}.get(key, 0),
                          text="\r" if key == "Enter" and kind == "keyDown" else "")

    def download(self, folder, action):
        """The file that an action saves."""
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        first = len(self.of("Page.downloadProgress"))
        action()
        while not any(event["state"] == "completed" for event in self.of("Page.downloadProgress")[first:]):
            self.receive()
        return folder / self.of("Page.downloadWillBegin")[-1]["suggestedFilename"]

    def screenshot(self, path, height=None, top=0):
        height = height or self.evaluate("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": top, "width": self.width, "height": height, "scale": 1}
        path.write_bytes(base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]))
