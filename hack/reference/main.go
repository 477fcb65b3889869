// Command reference prints docs/reference.md, every field of every kind, from the CRDs. Run it in the project's root.
package main

import (
	"fmt"
	"log"
)

func main() {
	text, err := reference(".")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
}
