package main

import (
	"fmt"
	"time"

	"github.com/org/infraweaver/internal/testkit"
)

func init() { register("work", "a warm `go build` and an `npm test`, inside and outside", benchWork) }

func benchWork(b *B) {
	b.Part(func() { benchGoBuild(b) })
	b.Part(func() { benchNpmTest(b) })
}

const serverSource = `package main

import "net/http"

func main() { println(%d, http.ListenAndServe("localhost:0", nil)) }
`

// benchGoBuild edits one file, so that the build compiles and links with
// everything else in the cache. Its user is the workspace's owner both times.
func benchGoBuild(b *B) {
	r := testkit.NewRunner(b, testkit.Userns)
	goTool := r.AddProgram("go")
	r.WriteFile("go.mod", "module example.com/server\n\ngo 1.22\n")
	edits := 0
	afterEdit := func(build func() time.Duration) func() time.Duration {
		return func() time.Duration {
			edits++
			r.WriteFile("main.go", fmt.Sprintf(serverSource, edits))
			return build()
		}
	}
	b.Compare(30,
		Contender{Name: "go build outside", Run: afterEdit(timeProgram(r, goTool, "build"))},
		Contender{Name: "go build inside", Run: afterEdit(timeCLI(r, "run", "--", "go", "build"))},
	)
}

const nodeTest = `const { test } = require("node:test");
const assert = require("node:assert");
const fs = require("node:fs");
const zlib = require("node:zlib");

test("a file survives compression", () => {
  const data = fs.readFileSync(__filename);
  for (let i = 0; i < 200; i++) assert.deepEqual(zlib.gunzipSync(zlib.gzipSync(data)), data);
});
`

func benchNpmTest(b *B) {
	r := testkit.NewRunner(b, testkit.Userns)
	r.AddProgram("node")
	npm := r.AddProgram("npm")
	r.WriteFile(".npmrc", "update-notifier=false\n")
	r.WriteFile("package.json", `{"name":"app","version":"1.0.0","scripts":{"test":"node --test"}}`)
	for i := range 10 {
		r.WriteFile(fmt.Sprintf("test/part%d.test.js", i), nodeTest)
	}
	b.Compare(30,
		Contender{Name: "npm test outside", Run: timeProgram(r, npm, "test")},
		Contender{Name: "npm test inside", Run: timeCLI(r, "run", "--", "npm", "test")},
	)
}
