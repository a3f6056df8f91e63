package main

import "github.com/org/infraweaver/internal/testkit"

func init() { register("start", "a cold `run -- true` in a small repository", benchStart) }

func benchStart(b *B) {
	user := testkit.NewRunner(b, testkit.Userns)
	contenders := []Contender{{Name: "bubblewrap", Run: timeProgram(user, bubblewrap(b, user, "true")...)}}
	for _, l := range []testkit.Launcher{testkit.Userns, testkit.Direct, testkit.Sudo} {
		b.Part(func() {
			run := timeCLI(testkit.NewRunner(b, l), "run", "--", "true")
			contenders = append(contenders, Contender{Name: "infraweaver, " + string(l), Run: run})
		})
	}
	withoutSrt := len(contenders)
	b.Part(func() { contenders = append(contenders, srt(b)) })
	if medians := b.Compare(200, contenders...); len(medians) > withoutSrt {
		b.Printf("srt takes %.0f× as long as %s\n", ratio(medians[withoutSrt], medians[1]), contenders[1].Name)
	}
}

// srt gets a user with a passwd entry, which Node asks for.
func srt(b *B) Contender {
	l := testkit.Userns
	if testkit.Default() == testkit.Direct {
		l = testkit.Sudo
	}
	r := testkit.NewRunner(b, l)
	for _, program := range []string{"node", "socat", "rg"} {
		r.AddProgram(program)
	}
	settings := r.WriteFile(r.Home+"/srt.json",
		`{"network":{"allowedDomains":[],"deniedDomains":[]},"filesystem":{"denyRead":[],"allowWrite":["."],"denyWrite":[".git"]}}`)
	return Contender{Name: "srt", Every: 10, Run: timeProgram(r, testkit.Need(b, "srt"), "--settings", settings, "true")}
}
