"""Messages as letters, against aiosmtpd."""

import ssl

import pytest
from harness.certificates import Authority
from harness.mail import PASSWORD, USER, Server
from harness.waiting import wait_until

pytestmark = [pytest.mark.waybill_only, pytest.mark.filterwarnings("ignore:::aiosmtpd")]

LOGIN = {"auth": {"basic": {"user": USER, "password": PASSWORD}}}
ADDRESSES = {"from": "Шина данных <bus@shop.example>", "to": "anna@shop.example"}


@pytest.fixture
def new_server(cleanup):
    def make(**options):
        server = Server(**options)
        cleanup.callback(server.close)
        return server

    return make


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def tls(tmp_path):
    """The server's side, and the keys that trust it."""
    authority = Authority(tmp_path)
    certificate = authority.issue("server", "mail")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return context, {"tls": {"ca": authority.certificate.read_text()}}


@pytest.fixture
def mail(new_site):
    def make(server, starttls=False, **keys):
        settings = {"url": server.url, "starttls": starttls} | ADDRESSES | keys
        return new_site(recipient={"mail": settings})

    return make


def deliver(site, server, body="a", *headers, **fields):
    site.hub.wait_for_journey(site.erp.send(body, *headers, **fields), "delivered")
    return server.letters[-1]


def refusal(site, **fields):
    site.erp.send("a", **fields)
    return site.erp.receive().logs[-1]["text"]


def test_letter_goes_by_starttls_with_a_login(mail, new_server, tls, anywhere):
    server = new_server(tls_context=tls[0], require_starttls=True, auth_required=True)
    to = ["Анна Петровна <anna@пример.рф>", "shop-{object-id}@shop.example"]
    site = mail(server, True, to=to, subject="Остатки: {data-type}", **LOGIN, **tls[1])
    body = ".\r\nмолоко\n.\nхлеб\r" + "я" * 2000
    letter = deliver(site, server, body, data_type="товары " * 12 + "!", object_id="17")
    assert letter.recipients == ["anna@xn--e1afmkfd.xn--p1ai", "shop-17@shop.example"]
    assert letter["Subject"] == "Остатки: " + "товары " * 12 + "!"
    assert letter["From"].addresses[0].display_name == "Шина данных"
    assert letter["To"].addresses[0].display_name == "Анна Петровна"
    assert letter.get_content() == body and letter["Date"].datetime.year > 2000
    assert letter.raw.isascii() and max(map(len, letter.raw.splitlines())) <= 78
    assert server.logins == ["PLAIN"]


def test_letter_goes_by_implicit_tls_with_auth_login(mail, new_server, tls):
    options = {"auth_require_tls": False, "auth_exclude_mechanism": ["PLAIN"]}
    server = new_server(implicit_tls=tls[0], **options)
    deliver(mail(server, True, **LOGIN, **tls[1]), server)
    assert server.logins == ["LOGIN"]


def test_password_goes_to_no_server_that_is_not_verified(mail, new_server, tls):
    for server, cause in [
        (new_server(auth_require_tls=False), "does not offer STARTTLS"),
        (new_server(tls_context=tls[0]), "TLS handshake failed"),
        (new_server(implicit_tls=tls[0]), "TLS handshake failed"),
    ]:
        site = mail(server, True, **LOGIN)
        site.erp.send("a")
        site.wait_for("failing", "recipient", cause)
        site.process.stop()
        assert server.logins == server.attempts == []


def test_refused_login_keeps_the_messages(mail, new_server):
    server = new_server(auth_require_tls=False)
    server.password = "another"
    site = mail(server, **LOGIN)
    id = site.erp.send("a")
    site.wait_for("failing", "recipient", "535")
    wait_until(lambda: len(server.logins) > 4, "more probes than there are attempts")
    server.password = PASSWORD
    site.hub.wait_for_journey(id, "delivered")
    assert site.shown()["recipient"]["mail"]["auth"]["basic"]["password"] == "(hidden)"


def test_attachment_arrives_byte_for_byte(mail, server):
    site = mail(server, attachment="Отчёт за январь {object-id}.xls", text="См. {data-type}")
    body = bytes(range(256)) * 999
    letter = deliver(site, server, body, {"Content-Type": "application/x-a"}, object_id='../"7"')
    text, file = letter.iter_parts()
    assert text.get_content() == "См. document"
    assert (file.get_filename(), file.get_content()) == ('Отчёт за январь .._"7".xls', body)
    assert file.get_content_type() == "application/x-a"


def test_body_is_the_text_only_if_it_can_be_read(mail, server):
    site = mail(server)
    old = {"Content-Type": "text/html; charset=windows-1251"}
    letter = deliver(site, server, "<b>да</b>".encode("cp1251"), old)
    assert (letter.get_content_type(), letter.get_content()) == ("text/html", "<b>да</b>")
    (file,) = deliver(site, server, b"\xff\0", message_id="m").iter_attachments()
    assert (file.get_filename(), file.get_content()) == ("m.bin", b"\xff\0")
    assert len(server.sessions) == 1


def test_field_adds_no_header_and_no_recipient(mail, server):
    site = mail(server, to="{name} <{box}@shop.example>", subject="{name}", attachment="{name}")
    letter = deliver(site, server, name="a%0D%0ABcc: b@shop.example, <c@shop.example>", box="a")
    assert letter.recipients == [each.addr_spec for each in letter["To"].addresses]
    assert letter.recipients == ["a@shop.example"] and b"\nBcc" not in letter.raw
    for box in ["a@shop.example,b", "a>%0D%0ARCPT TO:<b", "a%b.example", "a b"]:
        assert "not one mail address" in refusal(site, box=box)
    assert len(server.attempts) == 1


def test_address_with_a_missing_field_is_not_written_to(mail, server):
    site = mail(server, to="{name} <shop-{box}@shop.example>")
    assert "needs the field 'box'" in refusal(site)
    assert deliver(site, server, box="7").recipients == ["shop-7@shop.example"]
    assert len(server.attempts) == 1


def test_4xx_is_retried_under_one_message_id_and_5xx_is_final(mail, server):
    site = mail(server)
    server.replies["DATA"] = ["451 later", "421 closing"]
    deliver(site, server)
    server.replies["DATA"] = ["554 spam"]
    assert "554 spam" in refusal(site)
    ids = [letter["Message-ID"] for letter in server.attempts]
    assert len(ids) == 4 and ids[0] == ids[1] == ids[2] != ids[3]


def test_recipients_that_are_refused_double_nothing_for_the_others(mail, server):
    site = mail(server, to=["a@shop.example", "b@shop.example"])
    server.replies["b@shop.example"] = ["450 greylisted", "250 OK", "550 no such user"]
    deliver(site, server)
    assert "b@shop.example was refused: 550 no such user" in refusal(site)
    got = [letter.recipients for letter in server.letters]
    assert got == [["a@shop.example", "b@shop.example"], ["a@shop.example"]]


def test_letter_over_the_servers_size_is_final(mail, new_server):
    assert "552" in refusal(mail(new_server(data_size_limit=100)))


def test_connection_that_the_server_has_closed_is_replaced(mail, server):
    site = mail(server)
    deliver(site, server)
    server.hang_up()
    deliver(site, server)
    assert len(server.letters) == len(server.sessions) == 2


def test_mistakes_are_refused_when_they_are_applied(new_site, server):
    site = new_site()
    for keys, words in [
        ({"url": "smtp://mail.invalid", "starttls": False} | LOGIN, "without TLS"),
        ({"url": server.url.replace("smtp", "http")}, "smtp:// or smtps://"),
        ({"auth": {"bearer": "a"}}, "only be 'basic'"),
        ({"to": "a@shop.example, b@shop.example"}, "not one mail address"),
        ({"to": []}, "from 1 to"),
        ({"from": "bus"}, "not one mail address"),
    ]:
        assert words in site.refuse(recipient={"mail": {"url": server.url} | ADDRESSES | keys})
