package main

import (
	"fmt"

	"github.com/org/infraweaver/internal/testkit"
)

func init() { register("large", "`run -- true` in a workspace of 100,000 files", benchLarge) }

func benchLarge(b *B) {
	small, large := testkit.NewRunner(b, testkit.Default()), testkit.NewRunner(b, testkit.Default())
	// Ten files to a folder, about as in a node_modules.
	for i := range b.Scale(100_000) {
		large.WriteFile(fmt.Sprintf("packages/p%d/lib%d/file%d.js", i/100, i/10%10, i%10), "")
	}
	medians := b.Compare(30,
		Contender{Name: "find", Run: timeProgram(large, "find", ".", "-name", ".git")},
		Contender{Name: "infraweaver, small workspace", Run: timeCLI(small, "run", "--", "true")},
		Contender{Name: "infraweaver, large workspace", Run: timeCLI(large, "run", "--", "true")},
	)
	b.Printf("the files add %.2f× a find\n", ratio(medians[2]-medians[1], medians[0]))
}
