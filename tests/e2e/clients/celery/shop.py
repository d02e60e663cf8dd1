"""A Celery application. CELERY_BROKER_URL names the broker, and SHOP_QUEUE the task queue."""

import os

from celery import Celery

app = Celery("shop", backend="rpc://")
app.conf.task_default_queue = os.environ["SHOP_QUEUE"]
app.conf.task_acks_late = True
app.conf.broker_transport_options = {"confirm_publish": True}


@app.task
def total(prices):
    return sum(prices)


@app.task(throws=(LookupError,))
def reserve(article):
    raise LookupError(f"no such article: {article}")


@app.task(bind=True)
def flaky(task):
    if task.request.retries < 2:
        raise task.retry(countdown=0)
    return task.request.retries


@app.task(bind=True)
def worker_name(task):
    return task.request.hostname
