// Command anneal runs Heat templates directly against OpenStack.
package main

import (
	"os"

	"anneal/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
