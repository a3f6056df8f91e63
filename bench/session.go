package main

import (
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/mcpclient"
)

func init() {
	register("session", "memory, descriptors and logs over 10,000 commands in one session", benchSession)
}

func benchSession(b *B) {
	r := testkit.NewRunner(b, testkit.Userns)
	state := r.Mkdir(r.Home + "/state")
	c := mcpclient.Start(b, r, "--state-dir", state)
	const stages = 5
	each := b.Scale(10_000) / stages
	b.Printf("commands  ms each  MiB PSS  processes  descriptors  logs\n")
	for stage := 1; stage <= stages; stage++ {
		started := time.Now()
		for i := range each {
			command := fmt.Sprintf("echo %d; echo done >&2", i)
			if i%10 > 0 {
				c.Shell(command).OK()
			} else {
				c.Call("task_output", mcpclient.Args{"task_id": c.Background(command), "wait": 60}).OK()
			}
		}
		took := time.Since(started)
		time.Sleep(100 * time.Millisecond) // for the last command's namespaces to go
		memory, descriptors := footprint(r)
		logs, _ := fs.Glob(os.DirFS(state), "*/work/tasks/*") // the pattern is well-formed
		b.Printf("%8d  %7.1f  %7.1f  %9d  %11d  %4d\n",
			stage*each, millis(took)/float64(each), float64(memory)/(1<<20), len(r.Processes()), descriptors, len(logs))
	}
}
