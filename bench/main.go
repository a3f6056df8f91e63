// Bench measures infraweaver beside its peers.
//
//	go run ./bench [-quick] [NAME...]
//
// With no name it runs all benchmarks. Contenders take turns in shuffled
// rounds, so that a machine's moods hit them alike: trust the ratios.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/org/infraweaver/internal/testkit"
)

type benchmark struct {
	about string
	run   func(*B)
}

var benchmarks = map[string]benchmark{}

// register adds a benchmark. Each file calls it from its init.
func register(name, about string, run func(*B)) {
	benchmarks[name] = benchmark{about, run}
}

type program struct {
	names []string
	quick bool
}

func main() {
	var p program
	flag.BoolVar(&p.quick, "quick", false, "use a tenth of the rounds and of the data, to see that it works")
	flag.Usage = usage
	flag.Parse()
	if p.names = flag.Args(); len(p.names) == 0 {
		p.names = slices.Sorted(maps.Keys(benchmarks))
	}
	for _, name := range p.names {
		if _, known := benchmarks[name]; !known {
			fmt.Fprintf(os.Stderr, "no benchmark is called %q\n", name)
			usage()
			os.Exit(2)
		}
	}
	testkit.Main(p)
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run ./bench [-quick] [NAME...]")
	flag.PrintDefaults()
	for _, name := range slices.Sorted(maps.Keys(benchmarks)) {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, benchmarks[name].about)
	}
}

// Run runs the benchmarks, in the namespaces that the harness has made.
func (p program) Run() (code int) {
	for _, name := range p.names {
		b := &B{quick: p.quick}
		b.Printf("\n# %s: %s\n", name, benchmarks[name].about)
		b.Part(func() { benchmarks[name].run(b) })
		for _, cleanup := range slices.Backward(b.cleanups) {
			b.Part(cleanup)
		}
		if b.failed {
			code = 1
		}
	}
	return code
}
