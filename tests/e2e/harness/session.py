"""A browser's login to the HTTP API: a cookie, and the header that goes with it."""

from dataclasses import dataclass, replace

from harness.api import Api, Response

CSRF = "X-Waybill-CSRF"


@dataclass(frozen=True)
class Session(Api):
    """An `Api` that sends these in place of its password. An empty one is left out."""

    cookie: str = ""
    csrf: str = ""

    @property
    def secret(self) -> str:
        return self.cookie.partition("=")[2]

    def login_headers(self) -> dict[str, str]:
        headers = {"Cookie": self.cookie, CSRF: self.csrf}
        return {name: value for name, value in headers.items() if value}

    def without_header(self) -> "Session":
        return replace(self, csrf="")

    def has_ended(self) -> bool:
        answer = self.request("GET", "whoami").expect(200, 401)
        return answer.get("error") == "session_ended"


def ask_for_session(login: Api, **headers: str) -> Response:
    body = {"username": login.user, "password": login.password}
    return login.as_user(None).request("POST", "session", body, headers=headers)


def open_session(login: Api) -> Session:
    answer = ask_for_session(login)
    csrf = answer.expect(200)["csrf"]
    cookie = answer.headers["Set-Cookie"].partition(";")[0]
    return Session(login.port, login.user, login.password, cookie=cookie, csrf=csrf)
