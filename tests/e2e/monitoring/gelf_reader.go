// Prints its address, and then what Graylog's own library makes of the datagrams sent there.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/Graylog2/go-gelf/gelf"
)

func main() {
	reader, err := gelf.NewReader("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reader.Addr())
	for out := json.NewEncoder(os.Stdout); ; {
		message, err := reader.ReadMessage()
		if err != nil {
			log.Fatal(err)
		}
		out.Encode(map[string]interface{}{"message": message, "extra": message.Extra})
	}
}
