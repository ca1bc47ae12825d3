// Command anneal runs Heat templates, CloudFormation templates and cluster files on OpenStack and AWS.
package main

import (
	"os"

	"anneal/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
