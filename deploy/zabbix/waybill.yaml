zabbix_export:
  version: '6.0'
  groups:
    - {uuid: a571c0d144b14fd4a87a9d9b2aa9fcd6, name: Templates/Applications}
  templates:
    - uuid: 4f2afc9c40994e1fb9c9f551123e54bd
      template: Waybill by HTTP
      name: Waybill by HTTP
      description: Reads /metrics of a Waybill hub or cluster. Set {$WAYBILL.URL} and {$WAYBILL.TOKEN}.
      groups:
        - {name: Templates/Applications}
      macros:
        - macro: '{$WAYBILL.URL}'
          value: http://127.0.0.1:15672
          description: The hub, or a cluster's balancer
        - macro: '{$WAYBILL.TOKEN}'
          type: SECRET_TEXT
          description: Of a user with the tag monitoring
        - macro: '{$WAYBILL.INTERVAL}'
          value: 30s
          description: Between scrapes
        - macro: '{$WAYBILL.SILENCE}'
          value: 3m
          description: No answer for this long is a disaster
        - macro: '{$WAYBILL.OFFLINE.TIME}'
          value: 5m
          description: How long a system may be offline
        - macro: '{$WAYBILL.OFFLINE.MANY}'
          value: '10'
          description: So many offline shops are one problem
        - macro: '{$WAYBILL.PROBLEM.TIME}'
          value: 5m
          description: How long any other problem may last
        - macro: '{$WAYBILL.QUEUES}'
          value: '1000'
          description: The most queues to fetch; the fullest come first
        - macro: '{$WAYBILL.QUEUE.MATCHES}'
          value: .*
          description: Which of those to discover
        - macro: '{$WAYBILL.QUEUE.MAX}'
          value: '100000'
          description: The most ready messages; takes a queue's name as its context
      valuemaps:
        - uuid: 686c821a80914aef822465b48019cd34
          name: Waybill state
          mappings:
            - {value: '0', newvalue: ok}
            - {value: '1', newvalue: warning}
            - {value: '2', newvalue: failed}
      items:
        - uuid: eb0a191797624dd3a48fa681d3061212
          name: Metrics
          type: HTTP_AGENT
          key: waybill.metrics
          delay: '{$WAYBILL.INTERVAL}'
          history: '0'
          trends: '0'
          value_type: TEXT
          timeout: 15s
          url: '{$WAYBILL.URL}/metrics?queues={$WAYBILL.QUEUES}'
          follow_redirects: 'NO'
          verify_peer: 'YES'
          verify_host: 'YES'
          headers:
            - {name: Authorization, value: 'Bearer {$WAYBILL.TOKEN}'}
          tags:
            - {tag: component, value: raw}
        - uuid: 31305a687eea4628b5bb23952f8985f2
          name: Queues
          type: DEPENDENT
          key: waybill.queues
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_queues, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: broker}
          triggers:
            - uuid: 225d1b9c846f44db94c032aa33b93abc
              name: Waybill does not answer
              expression: nodata(/Waybill by HTTP/waybill.queues,{$WAYBILL.SILENCE})=1
              priority: DISASTER
        - uuid: b38dcd6be75241469fc7de1fc21b992c
          name: Consumers
          type: DEPENDENT
          key: waybill.consumers
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_consumers, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: broker}
        - uuid: 2055707e77364b62936cb86eef7851c0
          name: State of the tile shops
          type: DEPENDENT
          key: waybill.state[shops]
          delay: '0'
          history: 7d
          valuemap: {name: Waybill state}
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_state{tile="shops"}', value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
        - uuid: 63421dda08c443bd8b16101bdeee4a8b
          name: State of the tile central
          type: DEPENDENT
          key: waybill.state[central]
          delay: '0'
          history: 7d
          valuemap: {name: Waybill state}
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_state{tile="central"}', value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
        - uuid: 1d0bda327c1a489bb9a16d6739abb0e7
          name: State of the tile brokers
          type: DEPENDENT
          key: waybill.state[brokers]
          delay: '0'
          history: 7d
          valuemap: {name: Waybill state}
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_state{tile="brokers"}', value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
        - uuid: 592c3012f91d4d66a0bfc889e8b39eec
          name: State of the tile storage
          type: DEPENDENT
          key: waybill.state[storage]
          delay: '0'
          history: 7d
          valuemap: {name: Waybill state}
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_state{tile="storage"}', value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
        - uuid: 8bd6c53641e544d1ae41f357615e8c2b
          name: State of the tile parked
          type: DEPENDENT
          key: waybill.state[parked]
          delay: '0'
          history: 7d
          valuemap: {name: Waybill state}
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_state{tile="parked"}', value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
        - uuid: c26d287913eb40f49b4b4fb1d6e14b1f
          name: Shops offline
          type: DEPENDENT
          key: waybill.shops.offline
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_system_offline{tile="shops"}', function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: systems}
          triggers:
            - uuid: 480e58a1be6b410b8fce8bf88d70b9e2
              name: Many shops are offline
              expression: min(/Waybill by HTTP/waybill.shops.offline,{$WAYBILL.OFFLINE.TIME})>={$WAYBILL.OFFLINE.MANY}
              priority: DISASTER
              opdata: 'Offline: {ITEM.LASTVALUE1}'
        - uuid: 99e5522a311f4ae3866461707ad8d7ea
          name: Messages ready
          type: DEPENDENT
          key: waybill.messages[ready]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_messages_ready, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: 56860e6115e547d282e448c7ac3b7134
          name: Messages unacknowledged
          type: DEPENDENT
          key: waybill.messages[unacknowledged]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_messages_unacknowledged, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: edf00ffbbe4d4005a257f9417659a605
          name: Messages delayed
          type: DEPENDENT
          key: waybill.messages[delayed]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_messages_delayed, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: e670950dc04d4edb8dfb556083de7373
          name: Messages parked
          type: DEPENDENT
          key: waybill.messages[parked]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_messages_parked, value, '']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
          triggers:
            - uuid: fb33c4642fbc4ee8b3f675a23069cc3c
              name: Messages are parked
              expression: last(/Waybill by HTTP/waybill.messages[parked])>0
              priority: AVERAGE
              opdata: 'Parked: {ITEM.LASTVALUE1}'
        - uuid: be7b4381556f4da8b25b0786741255b8
          name: Messages published a second
          type: DEPENDENT
          key: waybill.rate[published]
          delay: '0'
          history: 7d
          value_type: FLOAT
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_published_total, function, sum]
            - type: CHANGE_PER_SECOND
              parameters: ['']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: 874f0a1113ee497fbbb85481f7f04dcc
          name: Messages delivered a second
          type: DEPENDENT
          key: waybill.rate[delivered]
          delay: '0'
          history: 7d
          value_type: FLOAT
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_delivered_total, function, sum]
            - type: CHANGE_PER_SECOND
              parameters: ['']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: a54387364b6d4d71a5438e753a3eef07
          name: Messages acknowledged a second
          type: DEPENDENT
          key: waybill.rate[acknowledged]
          delay: '0'
          history: 7d
          value_type: FLOAT
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_acknowledged_total, function, sum]
            - type: CHANGE_PER_SECOND
              parameters: ['']
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: messages}
        - uuid: 0f577113f4194843b2d0981871049c6c
          name: 'Problems: a backup has failed'
          type: DEPENDENT
          key: waybill.problems[backup]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_problems{code="backup-failed"}', function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
          triggers:
            - uuid: 2525a945e9154f55883fb6b4cc90fa3e
              name: A backup has failed
              expression: min(/Waybill by HTTP/waybill.problems[backup],{$WAYBILL.PROBLEM.TIME})>0
              priority: HIGH
        - uuid: 9efdde365fcd4ccfb4e5c2f1d9f50547
          name: 'Problems: a certificate expires soon'
          type: DEPENDENT
          key: waybill.problems[certificate]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_problems{code="certificate-expiring"}', function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
          triggers:
            - uuid: 9b849fe21d9549b693ff0b513499389d
              name: A certificate expires soon
              expression: min(/Waybill by HTTP/waybill.problems[certificate],{$WAYBILL.PROBLEM.TIME})>0
              priority: WARNING
        - uuid: 84dd831b4cbf46da952ca97f98955489
          name: 'Problems: a disk is filling'
          type: DEPENDENT
          key: waybill.problems[disk]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_problems{code="disk-filling"}', function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
          triggers:
            - uuid: 1fe36d41d4054abaa68ef4c56ceb2eb6
              name: A disk is filling
              expression: min(/Waybill by HTTP/waybill.problems[disk],{$WAYBILL.PROBLEM.TIME})>0
              priority: WARNING
        - uuid: a8d1e6731ee24f6d9e6ed553cff51afd
          name: 'Problems: a node has failed'
          type: DEPENDENT
          key: waybill.problems[brokers]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: ['waybill_problems{tile="brokers",state="failed"}', function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
          triggers:
            - uuid: 3e27d86b5c42445093b88717bcd28c2c
              name: A node has failed
              expression: min(/Waybill by HTTP/waybill.problems[brokers],{$WAYBILL.PROBLEM.TIME})>0
              priority: HIGH
        - uuid: 8a7e4347ad61465c88226668a8198637
          name: 'Problems: storage has failed'
          type: DEPENDENT
          key: waybill.problems[storage]
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters:
                - waybill_problems{tile="storage",state="failed",code!="backup-failed"}
                - function
                - sum
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: status}
          triggers:
            - uuid: fb6683ddc6804844adbf5e44434db80f
              name: Storage has failed
              expression: min(/Waybill by HTTP/waybill.problems[storage],{$WAYBILL.PROBLEM.TIME})>0
              priority: DISASTER
        - uuid: 3a6be543c04f41f3b56ece593ebc6c09
          name: Log lines lost
          type: DEPENDENT
          key: waybill.log.lost
          delay: '0'
          history: 7d
          preprocessing:
            - type: PROMETHEUS_PATTERN
              parameters: [waybill_log_lines_lost_total, function, sum]
              error_handler: CUSTOM_VALUE
              error_handler_params: '0'
          master_item: {key: waybill.metrics}
          tags:
            - {tag: component, value: broker}
          triggers:
            - uuid: a0595ea781954577920fa5c7b44ef274
              name: A log receiver lacks lines
              expression: last(/Waybill by HTTP/waybill.log.lost)>min(/Waybill by HTTP/waybill.log.lost,15m)
              priority: WARNING
      discovery_rules:
        - uuid: 52f1cdc66f6f475b899b284f70849185
          name: Systems
          type: DEPENDENT
          key: waybill.systems.discovery
          delay: '0'
          lifetime: 7d
          master_item: {key: waybill.metrics}
          lld_macro_paths:
            - {lld_macro: '{#SYSTEM}', path: $.system}
            - {lld_macro: '{#TILE}', path: $.tile}
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: [waybill_system_state]
            - type: JAVASCRIPT
              parameters:
                - return JSON.stringify(JSON.parse(value).map(function (s) { return s.labels; }));
            - type: DISCARD_UNCHANGED_HEARTBEAT
              parameters: [1h]
          item_prototypes:
            - uuid: 3810fca71aa847eeadd13acf2d91693c
              name: '{#SYSTEM}: offline'
              type: DEPENDENT
              key: waybill.system.offline["{#SYSTEM}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_system_offline{system="{#SYSTEM}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: systems}
              trigger_prototypes:
                - uuid: 7ff3275e3e33424b8b2c74b1e5259369
                  name: '{#SYSTEM} is offline'
                  expression: min(/Waybill by HTTP/waybill.system.offline["{#SYSTEM}"],{$WAYBILL.OFFLINE.TIME})=1
                  priority: HIGH
                  dependencies:
                    - name: Many shops are offline
                      expression: min(/Waybill by HTTP/waybill.shops.offline,{$WAYBILL.OFFLINE.TIME})>={$WAYBILL.OFFLINE.MANY}
            - uuid: 60e17145abb6402d9deb32716704e2ed
              name: '{#SYSTEM}: state'
              type: DEPENDENT
              key: waybill.system.state["{#SYSTEM}"]
              delay: '0'
              history: 7d
              valuemap: {name: Waybill state}
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_system_state{system="{#SYSTEM}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: systems}
            - uuid: 26827220cc234ddc88f42ded1f693e1a
              name: '{#SYSTEM}: messages waiting'
              type: DEPENDENT
              key: waybill.system.waiting["{#SYSTEM}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_system_messages_waiting{system="{#SYSTEM}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: systems}
            - uuid: 291c8ea8962f45ef8dc25ae6ffdefa44
              name: '{#SYSTEM}: messages parked'
              type: DEPENDENT
              key: waybill.system.parked["{#SYSTEM}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_system_messages_parked{system="{#SYSTEM}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: systems}
          graph_prototypes:
            - uuid: f1a7fc9b54284665a2a039bff813d7d7
              name: '{#SYSTEM}: messages'
              graph_items:
                - sortorder: '0'
                  color: 1A7C11
                  item: {host: Waybill by HTTP, key: 'waybill.system.waiting["{#SYSTEM}"]'}
                - sortorder: '1'
                  color: 2774A4
                  item: {host: Waybill by HTTP, key: 'waybill.system.parked["{#SYSTEM}"]'}
          trigger_prototypes:
            - uuid: b55e42fa78314b64a65f72210707cec6
              name: '{#SYSTEM} has failed'
              expression: min(/Waybill by HTTP/waybill.system.state["{#SYSTEM}"],{$WAYBILL.PROBLEM.TIME})=2 and max(/Waybill by HTTP/waybill.system.offline["{#SYSTEM}"],{$WAYBILL.PROBLEM.TIME})=0
              priority: AVERAGE
            - uuid: 2c945ccad29f45c284fcd38b743791cd
              name: '{#SYSTEM} has a warning'
              expression: min(/Waybill by HTTP/waybill.system.state["{#SYSTEM}"],{$WAYBILL.PROBLEM.TIME})=1 and last(/Waybill by HTTP/waybill.system.state["{#SYSTEM}"])=1 and last(/Waybill by HTTP/waybill.system.offline["{#SYSTEM}"])=0
              priority: WARNING
        - uuid: 0dd8120522bc44cda712d7bc9149f39e
          name: Nodes
          type: DEPENDENT
          key: waybill.nodes.discovery
          delay: '0'
          lifetime: 7d
          master_item: {key: waybill.metrics}
          lld_macro_paths:
            - {lld_macro: '{#NODE}', path: $.node}
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: [waybill_node_up]
            - type: JAVASCRIPT
              parameters:
                - return JSON.stringify(JSON.parse(value).map(function (s) { return s.labels; }));
            - type: DISCARD_UNCHANGED_HEARTBEAT
              parameters: [1h]
          item_prototypes:
            - uuid: 8d5d9b63c2684203b13de2d42d7c0327
              name: '{#NODE}: answers'
              type: DEPENDENT
              key: waybill.node.up["{#NODE}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_node_up{node="{#NODE}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: nodes}
              trigger_prototypes:
                - uuid: a22c4f1311314f81b9dfbea4876d7b52
                  name: '{#NODE} does not answer'
                  expression: max(/Waybill by HTTP/waybill.node.up["{#NODE}"],{$WAYBILL.PROBLEM.TIME})=0
                  priority: HIGH
            - uuid: c2c00c6f98384a9ebb847638e0f69af5
              name: '{#NODE}: connections'
              type: DEPENDENT
              key: waybill.node.connections["{#NODE}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_node_connections{node="{#NODE}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: nodes}
            - uuid: 58de8bf30d664bea8a189ace387d9994
              name: '{#NODE}: memory'
              type: DEPENDENT
              key: waybill.node.memory["{#NODE}"]
              delay: '0'
              history: 7d
              units: B
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_node_memory_bytes{node="{#NODE}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: nodes}
            - uuid: abec5550b41c4a1da6f5f488c474fe66
              name: '{#NODE}: disk free'
              type: DEPENDENT
              key: waybill.node.free["{#NODE}"]
              delay: '0'
              history: 7d
              units: B
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters: ['waybill_node_disk_free_bytes{node="{#NODE}"}', value, '']
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: nodes}
          graph_prototypes:
            - uuid: 281dbdab361d410580347b0269ce62db
              name: '{#NODE}: memory'
              graph_items:
                - sortorder: '0'
                  color: 1A7C11
                  item: {host: Waybill by HTTP, key: 'waybill.node.memory["{#NODE}"]'}
            - uuid: 4fbed511e55e4c1eba735f8a19bb2f74
              name: '{#NODE}: disk'
              graph_items:
                - sortorder: '0'
                  color: 1A7C11
                  item: {host: Waybill by HTTP, key: 'waybill.node.free["{#NODE}"]'}
        - uuid: 1091d1e923b9460fbd1cbc709c1d4e2f
          name: Queues
          type: DEPENDENT
          key: waybill.queues.discovery
          delay: '0'
          lifetime: 7d
          filter:
            conditions:
              - {macro: '{#QUEUE}', value: '{$WAYBILL.QUEUE.MATCHES}', formulaid: A}
              - macro: '{#QUEUE}'
                value: \\$
                operator: NOT_MATCHES_REGEX
                formulaid: B
            evaltype: AND
          master_item: {key: waybill.metrics}
          lld_macro_paths:
            - {lld_macro: '{#VHOST}', path: $.vhost}
            - {lld_macro: '{#QUEUE}', path: $.queue}
          preprocessing:
            - type: PROMETHEUS_TO_JSON
              parameters: [waybill_queue_consumers]
            - type: JAVASCRIPT
              parameters:
                - return JSON.stringify(JSON.parse(value).map(function (s) { return s.labels; }));
            - type: DISCARD_UNCHANGED_HEARTBEAT
              parameters: [1h]
          item_prototypes:
            - uuid: 26c2315c3a8b4c0eb606bba1861af5c2
              name: 'Queue {#QUEUE} in {#VHOST}: ready'
              type: DEPENDENT
              key: waybill.queue.ready["{#VHOST}","{#QUEUE}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters:
                    - waybill_queue_messages_ready{vhost="{#VHOST}",queue="{#QUEUE}"}
                    - value
                    - ''
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: queues}
              trigger_prototypes:
                - uuid: 1e44b7719ecd40cb89a497e45657eb6b
                  name: Queue {#QUEUE} in {#VHOST} is long
                  expression: min(/Waybill by HTTP/waybill.queue.ready["{#VHOST}","{#QUEUE}"],{$WAYBILL.PROBLEM.TIME})>{$WAYBILL.QUEUE.MAX:"{#QUEUE}"}
                  priority: WARNING
            - uuid: 2ecea6800d894a4596e3ce7c575c8b8a
              name: 'Queue {#QUEUE} in {#VHOST}: parked'
              type: DEPENDENT
              key: waybill.queue.parked["{#VHOST}","{#QUEUE}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters:
                    - waybill_queue_messages_parked{vhost="{#VHOST}",queue="{#QUEUE}"}
                    - value
                    - ''
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: queues}
            - uuid: a69b4efada57410e95e54ad93e8ce1d0
              name: 'Queue {#QUEUE} in {#VHOST}: consumers'
              type: DEPENDENT
              key: waybill.queue.consumers["{#VHOST}","{#QUEUE}"]
              delay: '0'
              history: 7d
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters:
                    - waybill_queue_consumers{vhost="{#VHOST}",queue="{#QUEUE}"}
                    - value
                    - ''
                  error_handler: DISCARD_VALUE
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: queues}
            - uuid: e1c83649df924ec894a7efe72f11cb88
              name: 'Queue {#QUEUE} in {#VHOST}: published a second'
              type: DEPENDENT
              key: waybill.queue.published["{#VHOST}","{#QUEUE}"]
              delay: '0'
              history: 7d
              value_type: FLOAT
              preprocessing:
                - type: PROMETHEUS_PATTERN
                  parameters:
                    - waybill_queue_published_total{vhost="{#VHOST}",queue="{#QUEUE}"}
                    - value
                    - ''
                  error_handler: DISCARD_VALUE
                - type: CHANGE_PER_SECOND
                  parameters: ['']
              master_item: {key: waybill.metrics}
              tags:
                - {tag: component, value: queues}
          graph_prototypes:
            - uuid: b3884e6122e940f8be8c2d482ee440dd
              name: 'Queue {#QUEUE} in {#VHOST}: messages'
              graph_items:
                - sortorder: '0'
                  color: 1A7C11
                  item:
                    host: Waybill by HTTP
                    key: waybill.queue.ready["{#VHOST}","{#QUEUE}"]
                - sortorder: '1'
                  color: 2774A4
                  item:
                    host: Waybill by HTTP
                    key: waybill.queue.parked["{#VHOST}","{#QUEUE}"]
            - uuid: b332c6652b0e4cd69110f93b38761e53
              name: 'Queue {#QUEUE} in {#VHOST}: load'
              graph_items:
                - sortorder: '0'
                  color: 1A7C11
                  item:
                    host: Waybill by HTTP
                    key: waybill.queue.published["{#VHOST}","{#QUEUE}"]
  graphs:
    - uuid: 368add64057b4a7f8050875f53406bdf
      name: Messages in queues
      graph_items:
        - sortorder: '0'
          color: 1A7C11
          item: {host: Waybill by HTTP, key: 'waybill.messages[ready]'}
        - sortorder: '1'
          color: 2774A4
          item: {host: Waybill by HTTP, key: 'waybill.messages[unacknowledged]'}
        - sortorder: '2'
          color: F7941D
          item: {host: Waybill by HTTP, key: 'waybill.messages[delayed]'}
        - sortorder: '3'
          color: F63100
          item: {host: Waybill by HTTP, key: 'waybill.messages[parked]'}
    - uuid: 52044f6cf99c41b595d21927923e6542
      name: Messages a second
      graph_items:
        - sortorder: '0'
          color: 1A7C11
          item: {host: Waybill by HTTP, key: 'waybill.rate[published]'}
        - sortorder: '1'
          color: 2774A4
          item: {host: Waybill by HTTP, key: 'waybill.rate[delivered]'}
        - sortorder: '2'
          color: F7941D
          item: {host: Waybill by HTTP, key: 'waybill.rate[acknowledged]'}
    - uuid: 4145fac6bf82498abc33f1f3725595f3
      name: Shops offline
      graph_items:
        - sortorder: '0'
          color: 1A7C11
          item: {host: Waybill by HTTP, key: waybill.shops.offline}
