<?php

// The conversation that test_clients.py describes, with php-amqplib.

declare(strict_types=1);

require 'PhpAmqpLib/autoload.php';

use PhpAmqpLib\Channel\AMQPChannel;
use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;
use PhpAmqpLib\Wire\AMQPTable;

const REPLY_TO = 'amq.rabbitmq.reply-to';

/** Subscribes, and returns a function that waits for the first delivery. */
function subscribe(AMQPChannel $channel, string $queue, bool $noAck): Closure
{
    $first = null;
    $keep = function (AMQPMessage $message) use (&$first): void {
        $first = $message;
    };
    $channel->basic_consume($queue, no_ack: $noAck, callback: $keep);
    return function () use ($channel, &$first): AMQPMessage {
        while ($first === null) {
            $channel->wait();
        }
        return $first;
    };
}

function order(AMQPChannel $channel, string $name): void
{
    $channel->exchange_declare($name, 'topic', durable: true, auto_delete: false);
    $channel->queue_declare($name, durable: true, auto_delete: false);
    $channel->queue_bind($name, $name, 'order.*');

    $channel->confirm_select();
    $channel->set_ack_handler(fn () => print("confirmed\n"));
    $order = new AMQPMessage('order 1001', [
        'delivery_mode' => AMQPMessage::DELIVERY_MODE_PERSISTENT,
        'application_headers' => new AMQPTable(['shop' => 'Тверь', 'lines' => 3]),
    ]);
    $channel->basic_publish($order, $name, 'order.paid');
    $channel->wait_for_pending_acks();

    $channel->basic_qos(0, 10, false);
    $message = subscribe($channel, $name, noAck: false)();
    ['shop' => $shop, 'lines' => $lines] = $message->get('application_headers')->getNativeData();
    echo "received {$message->getRoutingKey()}: {$message->getBody()}, shop $shop, lines $lines\n";
    $message->ack();
}

function call(AMQPChannel $server, AMQPChannel $client): void
{
    [$service] = $server->queue_declare(exclusive: true);
    $awaitRequest = subscribe($server, $service, noAck: true);
    $awaitReply = subscribe($client, REPLY_TO, noAck: true);

    $ping = new AMQPMessage('ping', ['reply_to' => REPLY_TO, 'correlation_id' => 'call-1']);
    $client->basic_publish($ping, '', $service);
    $request = $awaitRequest();
    $answer = new AMQPMessage(strtoupper($request->getBody()), [
        'correlation_id' => $request->get('correlation_id'),
    ]);
    $server->basic_publish($answer, '', $request->get('reply_to'));
    $reply = $awaitReply();
    echo "reply to {$reply->get('correlation_id')}: {$reply->getBody()}\n";
}

$connection = new AMQPStreamConnection('127.0.0.1', (int) $argv[1], 'guest', 'guest');
order($connection->channel(), $argv[2]);
call($connection->channel(), $connection->channel());
$connection->close();
