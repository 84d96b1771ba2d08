"""Short ways to make and answer challenges over HTTP."""

from clocks import clock
from heads import Follower, sweep
from photos import ONE
from servers import bearer


class Challenge:
    """One that was made with the server's own headers. `fields` are the request's body."""

    def __init__(self, server, key=None, files=None, params=None, **fields):
        self.server, self.params, self.headers = server, params, bearer(key) if key else {}
        body = {"data": fields, "files": files} if files else {"json": fields}
        made = server.post("/v1/challenges", headers=self.headers, params=params, **body)
        assert made.status_code == 201, made.text
        self.made = made.json()
        self.path, self.token = f"/v1/challenges/{self.made['challenge_id']}", self.made["token"]

    def send(self, frame, server=None, **options):
        clock.next_frame()
        return self.send_at_once(frame, server, **options)

    def send_at_once(self, frame, server=None, **options):
        headers = bearer(self.token) | {"Content-Type": "image/jpeg"}
        server = server or self.server
        return server.post(f"{self.path}/frames", content=frame, headers=headers, params=options)

    def send_together(self, frames, **options):
        clock.next_frame()
        files, headers = [("image", each) for each in frames], bearer(self.token)
        return self.server.post(f"{self.path}/frames", files=files, headers=headers, params=options)

    def instructions(self):
        reply = self.server.get(f"{self.path}/instructions", headers=bearer(self.token))
        return reply.raise_for_status().json()

    def outcome(self):
        reply = self.server.get(self.path, headers=self.headers, params=self.params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def answer(self, camera):
        """Send the frames that `camera(prompt)` gives until the end, and return the outcome."""
        reply = {"state": "running", "prompt": None}
        while reply["state"] == "running":
            reply = self.send(camera(reply["prompt"])).raise_for_status().json()
        return self.outcome()

    def look_both_ways(self, photo=ONE, **options):
        """Answer a challenge of `kind=turn`, and return the outcome."""
        for frame in sweep(photo):
            if self.send(frame, **options).raise_for_status().json()["state"] == "finished":
                break
        return self.outcome()

    def until_prompted(self, photo=ONE):
        """Face the camera until a turn is asked for or the challenge ends. Returns the reply."""
        frame = Follower(photo)(None)
        while (reply := self.send(frame).raise_for_status().json())["prompt"] == "face_camera":
            pass
        return reply


def turning(server, **fields):
    """A challenge of `kind=turn`, which has no waits and so takes few frames."""
    return Challenge(server, kind="turn", **fields)
