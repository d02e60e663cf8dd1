# The passwords are in /etc/patroni_env.conf.
scope: waybill
name: {{name}}

log:
  level: WARNING

restapi:
  listen: {{address}}:8008
  connect_address: {{address}}:8008

# Not etcd3: there, Patroni 3.0.2 renews the leader's key without comparing it. One that wakes from
# a hang takes it back, and the new primary is rewound with all that it has confirmed.
etcd:
  hosts: 127.0.0.1:2379
  use_proxies: true

# Read once, by the first machine. After that, `patronictl edit-config` changes what is under dcs.
bootstrap:
  dcs:
    # Only a standby that has every confirmed message is promoted. With none, commits wait.
    synchronous_mode: true
    synchronous_mode_strict: true
    # Publishers wait for about the ttl when the primary's machine dies.
    ttl: 10
    loop_wait: 1
    retry_timeout: 4
    # The primary stays while it reaches all the others, even if etcd fails.
    failsafe_mode: true
    postgresql:
      use_pg_rewind: true
      parameters:
        max_connections: 200
        shared_buffers: 512MB
        max_wal_size: 4GB
        # A standby that stays away must not fill the primary's disk.
        max_slot_wal_keep_size: 16GB
        wal_sender_timeout: 5s
        wal_receiver_timeout: 5s
        wal_retrieve_retry_interval: 1s
  initdb:
    - encoding: UTF8
    - locale: C.UTF-8
    - data-checksums
  post_bootstrap: /etc/patroni/create-database

postgresql:
  listen: {{address}}:5432
  connect_address: {{address}}:5432
  bin_dir: /usr/lib/postgresql/15/bin
  data_dir: /var/lib/postgresql/waybill
  pgpass: /var/lib/postgresql/waybill.pgpass
  use_unix_socket: true
  remove_data_directory_on_rewind_failure: true
  basebackup:
    checkpoint: fast
  authentication:
    superuser:
      username: postgres
    replication:
      username: replicator
  parameters:
    unix_socket_directories: /run/postgresql
    ssl: "on"
    ssl_cert_file: /var/lib/postgresql/server.crt
    ssl_key_file: /var/lib/postgresql/server.key
  pg_hba:
    - local all postgres peer
    - local replication replicator scram-sha-256
    - hostssl waybill waybill {{node.address}}/32 scram-sha-256
    - hostssl replication replicator {{database.address}}/32 scram-sha-256
    - hostssl all postgres {{database.address}}/32 scram-sha-256

# A former primary that hangs on has no standby, so it can confirm nothing.
watchdog:
  mode: "off"
