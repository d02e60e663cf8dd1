"""Calls the tasks of a running worker and prints their results."""

from shop import app, flaky, reserve, total, worker_name

TIMEOUT_S = 30

print("total:", total.delay([10, 20, 30]).get(TIMEOUT_S))
print("failed:", reserve.delay("unicorn").get(TIMEOUT_S, propagate=False))
print("retried:", flaky.delay().get(TIMEOUT_S), "times")

worker = worker_name.delay().get(TIMEOUT_S)
[answers] = app.control.ping([worker], timeout=TIMEOUT_S)
print("worker answers:", answers[worker]["ok"])
