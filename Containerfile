# Builds the Debian package, and installs it in a small image. See docs/installation.md.
FROM debian:12-slim AS build
COPY . /src
RUN /src/dev package

FROM debian:12-slim
RUN --mount=type=bind,from=build,source=/src/build,target=/packages \
    apt-get update && \
    apt-get install --yes /packages/waybill_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    printf '[%s]\nbind = "0.0.0.0"\n' amqp openwire stomp mqtt http >/etc/waybill/waybill.toml
USER waybill
VOLUME /var/lib/waybill
EXPOSE 1883 5672 15672 61613 61616
ENTRYPOINT ["waybill"]
CMD ["serve", "--data", "/var/lib/waybill/node", "--config", "/etc/waybill/waybill.toml"]
