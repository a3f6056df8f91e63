package files

import (
	"io"
	"os"

	"github.com/org/infraweaver/internal/files/worker"
	"github.com/org/infraweaver/internal/sandbox"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

// InSandbox starts workers as commands of a sandbox, with the shell's variables.
func InSandbox(box *sandbox.Sandbox, env []string) worker.Start {
	return func() (io.ReadWriteCloser, error) {
		stdin, requests := io.Pipe()
		replies, stdout := io.Pipe()
		p, err := box.Start(sandbox.Command{
			Argv: []string{plan.Self, worker.Subcommand}, Env: env, Dir: "/",
			Stdin: stdin, Stdout: stdout, Stderr: io.Discard,
		})
		if err != nil {
			return nil, err
		}
		go func() {
			_, _ = p.Wait() // however it ended, its caller finds the pipes closed
			_ = stdin.CloseWithError(os.ErrClosed)
			_ = stdout.Close()
		}()
		return running{replies, requests, p}, nil
	}
}

type running struct {
	*io.PipeReader
	*io.PipeWriter
	process *sandbox.Process
}

func (r running) Close() error {
	r.process.Stop(0)
	_ = r.PipeReader.Close() // these never fail
	return r.PipeWriter.Close()
}
