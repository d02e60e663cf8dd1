# Everything that the log hub needs in the broker. `run` applies it with `waybill apply`, and fills
# in the passwords, which it makes up on its first start.

# One topic exchange a service. A routing key is the reversed host name and the service, such as
# eu.r6d.machineB.srv_mail. In a binding, # stands for any number of words.
exchanges:
  - {name: logs, type: topic}
  - {name: sensors, type: topic}
  - {name: github, type: topic}
  - {name: mail, type: topic}
  - {name: images, type: topic}
  - {name: dns, type: topic}
  - {name: pages, type: topic}

# Each exchange has a named queue, where messages wait for its workers.
queues:
  - {name: logs.archive}
  - {name: sensors.archive}
  - {name: github.archive}
  - {name: mail.outbox}
  - {name: images.requests}
  - {name: dns.requests}
  - {name: pages.requests}

bindings:
  # Every service of our own machines.
  - {source: logs, destination: logs.archive, routing_key: "eu.r6d.#"}
  - {source: sensors, destination: sensors.archive, routing_key: "eu.r6d.#"}
  # One service, on any machine.
  - {source: github, destination: github.archive, routing_key: "#.srv_git"}
  - {source: mail, destination: mail.outbox, routing_key: "#.srv_mail"}
  - {source: images, destination: images.requests, routing_key: "#.srv_resize"}
  - {source: dns, destination: dns.requests, routing_key: "#.srv_zone"}
  - {source: pages, destination: pages.requests, routing_key: "#.srv_index"}
  # What a mail server logs is also mailed to the postmaster.
  - {source: logs, destination: mail, destination_type: exchange, routing_key: "#.srv_mail"}
  # MQTT publishes to amq.topic, where the topic a/b/c has the key a.b.c.
  - source: amq.topic
    destination: sensors
    destination_type: exchange
    routing_key: "#.srv_temperature"

# A message that a worker rejects comes back on this schedule, and is then parked for an operator.
retry_policies:
  - name: patient
    stages:
      - {attempts: 10, every: 1s}
      - {every: 1m, for: 1h}

# TTLs are in milliseconds.
policies:
  - name: events
    pattern: \.(archive|outbox)$
    apply-to: queues
    definition: {message-ttl: 86400000, retry: patient}
  # Nobody waits longer than this for a reply, so an older request is not worth the work.
  - name: requests
    pattern: \.requests$
    apply-to: queues
    definition: {message-ttl: 30000}
  # A browser that falls behind misses old messages, and costs the broker little.
  - name: anonymous
    pattern: &anonymous ^stomp-subscription-
    apply-to: queues
    definition: {message-ttl: 60000, max-length: 1000}

hooks:
  - name: github
    exchange: github
    routing_key: com.github.srv_git
    verify: github
    secret: "${WEBHOOK_PASSWORD}"
    user: github

users:
  - {name: syslog, password: "${SYSLOG_PASSWORD}"}
  - {name: sensor, password: "${SENSOR_PASSWORD}"}
  - {name: github, password: ""}  # cannot log in; the hook publishes with its rights
  - {name: archiver, password: "${ARCHIVER_PASSWORD}"}
  - {name: logstash, password: "${LOGSTASH_PASSWORD}"}
  - {name: mailer, password: "${MAILER_PASSWORD}"}
  - {name: viewer, password: "${VIEWER_PASSWORD}"}
  - {name: client, password: "${CLIENT_PASSWORD}"}
  - {name: resizer, password: "${RESIZER_PASSWORD}"}
  - {name: checker, password: "${CHECKER_PASSWORD}"}
  - {name: indexer, password: "${INDEXER_PASSWORD}"}

# Regular expressions for the names of exchanges and queues. "" allows nothing.
permissions:
  - {user: syslog, configure: "", write: ^logs$, read: ""}
  - {user: sensor, configure: "", write: ^amq\.topic$, read: ""}
  - {user: github, configure: "", write: ^github$, read: ""}
  - {user: archiver, configure: "", write: "", read: ^(logs|sensors|github)\.archive$}
  - {user: logstash, configure: "", write: "", read: ^logs\.archive$}
  - {user: mailer, configure: "", write: "", read: ^mail\.outbox$}
  - user: viewer
    configure: *anonymous
    write: *anonymous
    read: ^stomp-subscription-|^(logs|sensors|github)$
  - {user: client, configure: ^amq\.gen-, write: ^(images|dns|pages)$, read: ^amq\.gen-}
  # Replies go through the default exchange, to the caller's anonymous queue.
  - {user: resizer, configure: "", write: ^amq\.default$, read: ^images\.requests$}
  - {user: checker, configure: "", write: ^amq\.default$, read: ^dns\.requests$}
  - {user: indexer, configure: "", write: ^amq\.default$, read: ^pages\.requests$}

topic_permissions:
  - {user: sensor, exchange: amq.topic, write: ^eu\.r6d\.cellar\.srv_temperature$, read: ""}
