package tools

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/org/infraweaver/internal/sandbox"
	"github.com/org/infraweaver/internal/task"
)

// These scripts read the real one from stdin, into the variable that holds it
// under bash -c. A script that arrives incomplete is not run.
const (
	// foregroundLoader may wait a long time, in which its folder can be replaced. It reads
	// the folder's name first, since bash loses its own if that happens while it starts.
	foregroundLoader = `IFS= read -rd '' PWD && IFS= read -rd '' BASH_EXECUTION_STRING && { [[ . -ef $PWD ]] || { cd -- "$PWD" && unset OLDPWD; }; } || exit; ` +
		`exec </dev/null; SECONDS=0; eval -- "$BASH_EXECUTION_STRING"`
	// longLoader takes a number of bytes, which is faster than looking for their end.
	longLoader = `LC_ALL=C read -rN %d BASH_EXECUTION_STRING || exit; eval -- "$BASH_EXECUTION_STRING"`

	// maxSpareScript bounds the parser's work. A longer script is not a quick one.
	maxSpareScript = 4 << 10

	// spareDelay lets a result go out first, and keeps spares out of a rush of calls.
	spareDelay = 2 * time.Millisecond
)

func bash(script string) []string {
	return []string{"bash", "--noprofile", "--norc", "-c", "--", script}
}

// bashCommand returns how to run a script in a new shell.
func bashCommand(script string, streams task.Streams) sandbox.Command {
	c := sandbox.Command{Argv: bash(script), Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr}
	switch {
	case len(script) > maxArgument && streams.Stdin == nil:
		c.Argv, c.Stdin = bash(fmt.Sprintf(longLoader, len(script))), strings.NewReader(script)
	case len(script) > maxArgument:
		c.Argv, c.Stdin = bash(fmt.Sprintf(longLoader, len(script))), io.MultiReader(strings.NewReader(script), streams.Stdin)
	}
	return c
}

// shells starts run_shell's commands. Starting bash is most of a short
// command's time, so after each call one is started for the next.
type shells struct {
	mu    sync.Mutex
	timer *time.Timer
	spare *spareShell
}

// A spareShell waits in the loader. Its streams block until it is given a command's.
type spareShell struct {
	process *sandbox.Process
	ended   chan struct{}
	given   chan struct{}
	command sandbox.Command
}

func (s *Server) spareCommand() sandbox.Command {
	return sandbox.Command{Argv: bash(foregroundLoader), Env: s.Env, Dir: s.Dir}
}

// evalsAlike reports whether eval runs a script as bash -c does. It would show
// in a trace and in the message for a syntax error.
func evalsAlike(script string) bool {
	if len(script) > maxSpareScript || strings.Contains(script, "xtrace") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && slices.Contains([]string{"set", "source", "."}, call.Args[0].Lit()) {
			return false
		}
	}
	return true
}

// actsOnStart reports whether a variable has bash run code or change an option before the loader.
func actsOnStart(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "BASH") || name == "SHELLOPTS"
}

// startShell runs c, which is script's bashCommand. One that suits a spare shell goes
// through the loader even if there is none, so that its result does not depend on timing.
func (s *Server) startShell(script string, c sandbox.Command) (*sandbox.Process, error) {
	if c.Stdin != nil || c.Dir != s.Dir || !slices.Equal(c.Env, s.Env) || slices.ContainsFunc(s.Env, actsOnStart) || !evalsAlike(script) {
		return s.Sandbox.Start(c)
	}
	c.Argv, c.Stdin = bash(foregroundLoader), strings.NewReader(c.Dir+"\x00"+script+"\x00")
	if spare := s.shells.take(); spare != nil {
		select {
		case <-spare.ended:
			spare.dismiss()
		default:
			spare.give(c)
			return spare.process, nil
		}
	}
	return s.Sandbox.Start(c)
}

func (sh *shells) take() (spare *spareShell) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.timer != nil {
		sh.timer.Stop()
	}
	spare, sh.spare, sh.timer = sh.spare, nil, nil
	return spare
}

// restock has a spare shell started soon, if one can be used.
func (s *Server) restock() {
	sh := &s.shells
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.timer != nil || slices.ContainsFunc(s.Env, actsOnStart) {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(spareDelay, func() {
		sh.mu.Lock()
		defer sh.mu.Unlock()
		if sh.timer == timer {
			sh.spare = s.startSpare()
		}
	})
	sh.timer = timer
}

// startSpare returns nil on a failure, which the next call then meets itself.
func (s *Server) startSpare() *spareShell {
	spare := &spareShell{ended: make(chan struct{}), given: make(chan struct{})}
	c := s.spareCommand()
	c.Stdin, c.Stdout, c.Stderr = spare, lateWriter{spare.given, &spare.command.Stdout}, lateWriter{spare.given, &spare.command.Stderr}
	var err error
	if spare.process, err = s.Sandbox.Start(c); err != nil {
		return nil
	}
	go func() {
		defer close(spare.ended)
		_, _ = spare.process.Wait() // the task that gets it waits too
	}()
	return spare
}

func (s *spareShell) give(c sandbox.Command) {
	s.command = c
	close(s.given)
}

// dismiss ends the shell: its loader finds no script.
func (s *spareShell) dismiss() {
	s.give(sandbox.Command{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	<-s.ended
}

func (s *spareShell) Read(p []byte) (int, error) {
	<-s.given
	return s.command.Stdin.Read(p)
}

type lateWriter struct {
	ready <-chan struct{}
	to    *io.Writer
}

func (w lateWriter) Write(p []byte) (int, error) {
	<-w.ready
	return (*w.to).Write(p)
}
