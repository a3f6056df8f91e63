// Infraweaver runs commands and AI agents as if they were hostile.
package main

import (
	"os"

	"github.com/org/infraweaver/internal/cli"
)

func main() { os.Exit(cli.Main()) }
