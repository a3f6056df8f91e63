package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/grep"
	"github.com/org/infraweaver/internal/files/index"
)

// Subcommand is the hidden subcommand that runs Serve.
const Subcommand = "file-worker"

type server struct {
	in    io.Reader
	out   io.Writer
	index index.Index
}

// Serve answers requests until in ends.
func Serve(in io.Reader, out io.Writer) error {
	s := server{in: in, out: out}
	for {
		t, body, err := receive(in, maxFrame)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.dispatch(t, body)
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) dispatch(t tag, body []byte) error {
	switch t {
	case tagResolve:
		return handle(s, body, func(a resolveArgs) (string, error) { return disk.Resolve(a.Path, a.Follow) })
	case tagRead:
		return handle(s, body, read)
	case tagLoad:
		return handle(s, body, disk.Load)
	case tagStore:
		return handle(s, body, func(a storeArgs) (disk.Version, error) { return disk.Store(a.Path, a.Data, a.Was) })
	case tagStat:
		return handle(s, body, disk.Stat)
	case tagMkdir:
		return handle(s, body, func(a treeArgs) (bool, error) { return disk.Mkdir(a.Path, a.Recursive) })
	case tagRemove:
		return handleAsking(s, body, remove)
	case tagList:
		return handleAsking(s, body, list)
	case tagGrep:
		return handleAsking(s, body, grep.Search)
	case tagSearch:
		return handleAsking(s, body, s.index.Search)
	case tagRewrite:
		return handle(s, body, rewrite)
	case tagLookPath:
		return handle(s, body, exec.LookPath)
	}
	return fmt.Errorf("unknown request %d", t)
}

func handle[A, R any](s *server, body []byte, op func(A) (R, error)) error {
	return handleAsking(s, body, func(args A, _ Filter) (R, error) { return op(args) })
}

func handleAsking[A, R any](s *server, body []byte, op func(A, Filter) (R, error)) error {
	var req request[A]
	if err := json.Unmarshal(body, &req); err != nil {
		return err
	}
	result, err := op(req.Args, func(path string) bool { return !req.Ask || s.ask(path) })
	if err != nil {
		return send(s.out, tagFailure, Failure{disk.Cause(err).Error(), errors.Is(err, fs.ErrNotExist)})
	}
	return send(s.out, tagResult, result)
}

// ask takes anything but a yes for a no.
func (s *server) ask(path string) bool {
	if send(s.out, tagQuestion, path) != nil {
		return false
	}
	t, body, err := receive(s.in, maxFrame)
	return err == nil && t == tagAnswer && string(body) == "true"
}
