package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// A Contender is one way to do the work that is compared.
type Contender struct {
	Name string
	// Run does the work once, fails the benchmark if that went wrong, and returns
	// how long the part that counts took: a testkit.Result's Took, for example.
	Run func() time.Duration
	// Every lets a slow contender run only in every nth round.
	Every int
	// Note, if set, gives the last column, after all rounds.
	Note func(median time.Duration) string
}

// Compare runs the contenders once to warm up and then in shuffled rounds. It
// prints their times as ratios to the first, and returns the medians.
func (b *B) Compare(rounds int, contenders ...Contender) []time.Duration {
	for _, c := range contenders {
		c.Run()
	}
	samples := make([][]time.Duration, len(contenders))
	for round := range b.Scale(rounds) {
		for _, i := range rand.Perm(len(contenders)) {
			if c := contenders[i]; round%max(c.Every, 1) == 0 {
				samples[i] = append(samples[i], c.Run())
			}
		}
	}
	return b.printTable(contenders, samples)
}

func (b *B) printTable(contenders []Contender, samples [][]time.Duration) (medians []time.Duration) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\truns\tmedian ms\tp10-p90\t× %s\t\n", contenders[0].Name)
	for i, c := range contenders {
		times := samples[i]
		slices.Sort(times)
		median, note := times[len(times)/2], ""
		medians = append(medians, median)
		if c.Note != nil {
			note = c.Note(median)
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f-%.1f\t%.2f\t%s\n", c.Name, len(times),
			millis(median), millis(times[len(times)/10]), millis(times[len(times)*9/10]), ratio(median, medians[0]), note)
	}
	if err := table.Flush(); err != nil {
		b.Errorf("print the table: %v", err)
	}
	return medians
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
