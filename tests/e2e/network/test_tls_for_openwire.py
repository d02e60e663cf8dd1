"""ActiveMQ's Java client over TLS."""

import subprocess

import pytest
from harness import jms
from harness.api import Api
from harness.broker import HOST
from harness.certificates import openssl

pytestmark = pytest.mark.waybill_only


def test_java_client_logs_in_by_its_certificate(broker, authority, cleanup):
    broker.config += 'client_ca = "ca.pem"\nclient_certificates = "required"\n'
    api = Api(broker.start().http_port)
    api.add_user("till", "password")
    api.permit("till")
    certificate = authority.issue("till", "till")
    keys = certificate.with_suffix(".p12")
    files = ("-in", certificate, "-inkey", certificate.with_suffix(".key"), "-out", keys)
    openssl("pkcs12", "-export", *files, "-passout", "pass:secret")
    trusted = keys.with_name("trusted.p12")
    importing = ["-importcert", "-noprompt", "-file", authority.certificate, "-storepass", "secret"]
    subprocess.run(["keytool", *importing, "-keystore", trusted], check=True, capture_output=True)

    url = f"ssl://{HOST}:{broker.openwire_port + 1}"
    factory = jms.new("org.apache.activemq.ActiveMQSslConnectionFactory", url)
    factory.setKeyStore(str(keys))
    factory.setKeyStorePassword("secret")
    factory.setTrustStore(str(trusted))
    factory.setTrustStorePassword("secret")
    connection = factory.createConnection()
    cleanup.callback(connection.close)
    connection.start()
    (shown,) = api.get("connections")
    assert (shown["user"], shown["auth_mechanism"], shown["ssl"]) == ("till", "EXTERNAL", True)
