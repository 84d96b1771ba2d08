"""A login in two steps: a password, then the user's live face.

    GAUSSIANFACE_ALLOWED_ORIGINS=http://localhost:8001 gaussianface serve
    LOGIN_USER=1042 LOGIN_PASSWORD=secret python examples/login.py

Enrol the user first, and open http://localhost:8001. A real site has its own users and sessions.
What to copy is that the server makes the challenge, remembers its id, and reads its outcome once.
"""

import html
import logging
import math
import os
import secrets
from typing import Annotated

import uvicorn
from fastapi import Cookie, FastAPI, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from gaussianface.client import Client, ServiceError

FORM = """<form method="post" action="/login">
  <p><label>User <input name="user" autocomplete="username" required></label>
  <p><label>Password <input name="password" type="password" required></label>
  <p><button>Log in</button>
</form>"""

Session = Annotated[str, Cookie()]

app = FastAPI()
faces = Client(os.environ.get("FACES_URL", "http://localhost:8000"), os.environ.get("FACES_KEY"))
pending: dict[str, tuple[str, str]] = {}  # By session: the user, and their challenge's id.
logged_in: dict[str, str] = {}  # By session: the user.


def page(message: str, form: str = FORM, status: int = 200) -> Response:
    head = '<!doctype html><meta name="viewport" content="width=device-width"><title>Log in</title>'
    return HTMLResponse(f"{head}<h1>{html.escape(message)}</h1>{form}", status)


def redirect(url: str, session: str) -> Response:
    response = RedirectResponse(url, 303)
    response.set_cookie("session", session, httponly=True, samesite="lax")
    return response


def password_is_right(user: str, password: str) -> bool:
    right = secrets.compare_digest(password.encode(), os.environ["LOGIN_PASSWORD"].encode())
    return right and user == os.environ["LOGIN_USER"]


@app.get("/")
def home(session: Session = "") -> Response:
    return page(f"Welcome, {logged_in[session]}", "") if session in logged_in else page("Log in")


@app.post("/login")
def check_password(
    request: Request, user: Annotated[str, Form()] = "", password: Annotated[str, Form()] = ""
) -> Response:
    if not user or not password:
        return page("Enter your user and your password", status=401)
    if not password_is_right(user, password):
        return page("Wrong user or password", status=401)
    back = str(request.url_for("check_face"))
    challenge = faces.create_challenge(subject_id=user, fmr=1e-4, return_to=back)
    pending[session := secrets.token_urlsafe()] = user, challenge.challenge_id
    return redirect(challenge.url, session)


@app.get("/face")
def check_face(session: Session = "") -> Response:
    # The id comes from the session and not from the browser, and `pop` lets it serve one login.
    if session not in pending:
        return page("Log in", status=401)
    user, challenge_id = pending.pop(session)
    outcome = faces.challenge(challenge_id)
    if outcome.reason == "cannot_turn":
        return page("Ask the help desk for another way to log in", status=401)
    if not outcome.passed:
        return page("The face check failed. Try again, or ask the help desk", status=401)
    logged_in[session := secrets.token_urlsafe()] = user
    return redirect("/", session)


@app.exception_handler(ServiceError)
def refuse(request: Request, error: ServiceError) -> Response:
    if error.code == "locked" and (seconds := error.retry_after):
        wait = f"{seconds} seconds" if seconds < 120 else f"{math.ceil(seconds / 60)} minutes"
        message = f"Too many face checks have failed. Wait {wait}, or ask the help desk"
        return page(message, status=429)
    if error.code in ("not_found", "inactive", "forbidden"):
        return page("You cannot log in with your face. Ask the help desk", status=403)
    logging.warning("The face service failed: %s", error)
    return page("The face check cannot be used now. Try again in a minute", status=503)


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("LOGIN_PORT", "8001")))
