"""A mail server, on aiosmtpd."""

import asyncio
import email
import email.policy
import threading

from aiosmtpd.smtp import SMTP, AuthResult

from harness.broker import HOST

USER, PASSWORD = "шина", "пароль"


class Server:
    """`replies` holds, by recipient or under "DATA", what it says before it says 250."""

    def __init__(self, implicit_tls=None, **options):
        self.letters, self.attempts, self.logins, self.sessions = [], [], [], []
        self.replies = {}
        self.password = PASSWORD
        self._loop = asyncio.new_event_loop()
        options |= {"hostname": "mail", "authenticator": self._log_in, "loop": self._loop}

        def session():
            self.sessions.append(SMTP(self, **options))
            return self.sessions[-1]

        opening = self._loop.create_server(session, HOST, 0, ssl=implicit_tls)
        self._server = self._loop.run_until_complete(opening)
        port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'smtps' if implicit_tls else 'smtp'}://{HOST}:{port}"
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def hang_up(self):
        async def run():
            for session in self.sessions:
                if session.transport:
                    session.transport.abort()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            await asyncio.gather(*others, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.hang_up()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _log_in(self, server, session, envelope, mechanism, given):
        self.logins.append(mechanism)
        is_right = (given.login.decode(), given.password.decode()) == (USER, self.password)
        return AuthResult(success=is_right, handled=False)

    def _reply(self, key):
        return self.replies[key].pop(0) if self.replies.get(key) else "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if (reply := self._reply(address)) == "250 OK":
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        letter.recipients, letter.raw = envelope.rcpt_tos, envelope.content
        self.attempts.append(letter)
        if (reply := self._reply("DATA")) == "250 OK":
            self.letters.append(letter)
        return reply
