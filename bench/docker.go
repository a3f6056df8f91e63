package main

import (
	"time"

	"github.com/org/infraweaver/internal/testkit"
)

func init() {
	register("docker", "the Docker action running `true`, with its image present", benchDocker)
}

func benchDocker(b *B) {
	r, engine := testkit.NewRunner(b, testkit.Docker), testkit.Engine(b)
	const plain = "plain:base"
	if _, err := engine.Docker("import", testkit.Tools()+"/base.tar", plain); err != nil {
		b.Skipf("no base image: %v", err)
	}
	b.Compare(20,
		Contender{Name: "docker run --rm true", Run: func() time.Duration { return r.Run(engine.Command("run", "--rm", plain, "true")).OK().Took }},
		Contender{Name: "the action", Run: func() time.Duration { return r.Action(testkit.Inputs{"run": "true"}).OK().Took }},
	)
}
