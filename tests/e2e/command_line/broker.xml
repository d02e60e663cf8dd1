<?xml version="1.0" encoding="UTF-8"?>
<configuration xmlns="urn:activemq" xmlns:xi="http://www.w3.org/2001/XInclude">
  <core xmlns="urn:activemq:core">
    <name>depot</name>
    <journal-type>ASYNCIO</journal-type>
    <acceptors>
      <acceptor name="artemis">tcp://0.0.0.0:61616?protocols=CORE,OPENWIRE</acceptor>
    </acceptors>
    <security-settings>
      <security-setting match="#">
        <permission type="send" roles="amq"/>
      </security-setting>
    </security-settings>
    <address-settings>
      <address-setting match="orders.#">
        <redelivery-delay>${retry.delay:10}</redelivery-delay>
        <redelivery-delay-multiplier>1.5</redelivery-delay-multiplier>
        <max-redelivery-delay>20</max-redelivery-delay>
        <max-delivery-attempts>5</max-delivery-attempts>
        <enable-ingress-timestamp>true</enable-ingress-timestamp>
        <slow-consumer-threshold>10</slow-consumer-threshold>
      </address-setting>
      <address-setting match="#">
        <dead-letter-address>DLQ</dead-letter-address>
        <expiry-address>ExpiryQueue</expiry-address>
        <max-size-bytes>-1</max-size-bytes>
        <address-full-policy>PAGE</address-full-policy>
        <auto-create-queues>true</auto-create-queues>
      </address-setting>
      <address-setting match="цены">
        <expiry-delay>3600000</expiry-delay>
        <max-size-bytes>10M</max-size-bytes>
        <address-full-policy>FAIL</address-full-policy>
      </address-setting>
    </address-settings>
    <addresses>
      <address name="DLQ"><anycast><queue name="DLQ"/></anycast></address>
      <address name="orders.new">
        <anycast><queue name="orders.new" exclusive="true" max-consumers="2"/></anycast>
      </address>
      <address name="цены">
        <multicast>
          <queue name="site.prices" last-value-key="article">
            <filter string="region = 'north' AND price &gt; 0"/>
          </queue>
        </multicast>
      </address>
    </addresses>
    <diverts>
      <divert name="spy">
        <address>orders.new</address>
        <forwarding-address>audit</forwarding-address>
      </divert>
    </diverts>
    <broker-plugins>
      <broker-plugin class-name="org.example.plugin.MessagePlugin">
        <property key="CONFIG_PATH" value="${artemis.instance.etc}/messagePlugin.conf"/>
        <property key="RELOAD_CHECK_PERIOD_MS" value="2500"/>
      </broker-plugin>
    </broker-plugins>
  </core>
</configuration>
