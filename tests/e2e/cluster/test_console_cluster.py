"""The console shows a cluster, moves its journals, and says what is missing."""

from harness.host import Queue


def test_a_single_node_says_how_to_make_a_cluster(api, open_console):
    console = open_console(api, "/cluster")
    console.see("is a single node", "--cluster")
    assert console.button("Rebalance").count() == 0
    console.audit()
    console.main.link("Node").click()
    console.see("Listeners")


def test_an_administrator_rebalances_and_retires(new_cluster, host_of, open_console):
    cluster = new_cluster(count=1, rebalance=False).start()
    a, b = cluster.nodes[0], cluster.add().start()
    queue = Queue(host_of(b), cluster.queue_on_each_journal()[0])
    queue.publish("body", message_id="travels")

    # Unlike guest's, its session outlives a move of the main journal.
    admin = b.api.add_user("operator", "password", "administrator")
    b.api.permit(admin.user)
    console = open_console(admin, "/cluster")
    console.allow(0, 503)  # while the main journal moves
    nodes = console.card("Nodes")
    nodes.see("0, 1, 2, 3, 4, 5")
    console.see("Settled", "with no standby")
    console.audit()
    console.button("Rebalance").click()
    console.dialog.button("Rebalance").click()
    console.see("Rebalancing has begun")
    first, second = (", ".join(map(str, one["journals"])) for one in cluster.settle()["nodes"])
    console.poll_until(second)
    nodes.row(str(a.cluster_port)).see(first)

    nodes.row(str(a.cluster_port)).button("Retire").click()
    console.dialog.see("Retire a?")
    console.dialog.button("Retire").click()
    assert a.wait() == 0
    console.poll_until(lambda: nodes.row("").count() == 1)
    nodes.see("0, 1, 2, 3, 4, 5")
    assert console.button("Retire").count() == 0

    console.go(f"/queues/%2F/{queue.name}")
    console.card("Settings").link("b").click()
    console.row("amqp").first().see(str(b.amqp_port))
    console.go("/journeys/travels?tab=events")
    console.row("Brought to its queue’s node").see("from the node b")
    console.row("Handed over by a retired node").see("to the node b")
    console.go("/audit")
    console.see("Rebalanced the cluster", "Retired a node")


def test_a_lost_node_shows_everywhere_until_it_is_forgotten(new_cluster, open_console):
    # Its journals stay unserved until the lease has run out.
    cluster = new_cluster(count=2, lease="6s").start()
    main = cluster.holder(0)
    (victim,) = cluster.others(main)
    cluster.queue_on_each_journal()
    console = open_console(main.api, "/queues", language="ru", phone=True)
    console.see("Узел")
    victim.kill()
    console.poll_until("Недоступна")
    console.see("Данные могут быть неполными")

    cluster.settle()
    console.go("/")
    console.see("Узел потерян", "1 из 2", "в базе данных")
    console.see_no("Данные могут быть неполными")
    console.go("/status/brokers")
    console.card(victim.name).link("Подробнее").click()
    console.row("Потерян").button("Забыть").click()
    console.audit()
    console.dialog.button("Забыть").click()
    console.poll_until(lambda: console.row("Потерян").count() == 0)
    assert [node["name"] for node in cluster.status()["nodes"]] == [main.name]
