// The conversation that test_clients.py describes, with amqp091-go.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"

	amqp "github.com/rabbitmq/amqp091-go"
)

const replyTo = "amq.rabbitmq.reply-to"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func order(channel *amqp.Channel, name string) {
	check(channel.ExchangeDeclare(name, "topic", true, false, false, false, nil))
	must(channel.QueueDeclare(name, true, false, false, false, nil))
	check(channel.QueueBind(name, "order.*", name, false, nil))

	check(channel.Confirm(false))
	confirms := channel.NotifyPublish(make(chan amqp.Confirmation, 1))
	check(channel.Publish(name, "order.paid", true, false, amqp.Publishing{
		DeliveryMode: amqp.Persistent,
		Headers:      amqp.Table{"shop": "Тверь", "lines": int16(3)},
		Body:         []byte("order 1001"),
	}))
	if (<-confirms).Ack {
		fmt.Println("confirmed")
	}

	check(channel.Qos(10, 0, false))
	message := <-must(channel.Consume(name, "", false, false, false, false, nil))
	fmt.Printf("received %s: %s, shop %v, lines %v\n",
		message.RoutingKey, message.Body, message.Headers["shop"], message.Headers["lines"])
	check(message.Ack(false))
}

func call(server, client *amqp.Channel) {
	service := must(server.QueueDeclare("", false, true, true, false, nil)).Name
	requests := must(server.Consume(service, "", true, false, false, false, nil))
	replies := must(client.Consume(replyTo, "", true, false, false, false, nil))

	check(client.Publish("", service, false, false, amqp.Publishing{
		ReplyTo: replyTo, CorrelationId: "call-1", Body: []byte("ping"),
	}))
	request := <-requests
	check(server.Publish("", request.ReplyTo, false, false, amqp.Publishing{
		CorrelationId: request.CorrelationId, Body: bytes.ToUpper(request.Body),
	}))
	reply := <-replies
	fmt.Printf("reply to %s: %s\n", reply.CorrelationId, reply.Body)
}

func main() {
	connection := must(amqp.Dial("amqp://guest:guest@127.0.0.1:" + os.Args[1]))
	order(must(connection.Channel()), os.Args[2])
	call(must(connection.Channel()), must(connection.Channel()))
	check(connection.Close())
}
