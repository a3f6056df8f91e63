package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
)

// pipes is the supervisor's end of a worker that runs in this process.
type pipes struct {
	*io.PipeReader
	*io.PipeWriter
}

func (p pipes) Close() error { return errors.Join(p.PipeReader.Close(), p.PipeWriter.Close()) }

func startHere(serve func(io.Reader, io.Writer) error) pipes {
	fromWorker, out := io.Pipe()
	in, toWorker := io.Pipe()
	go func() {
		_ = serve(in, out) // the client sees the pipes close
		_ = pipes{in, out}.Close()
	}()
	return pipes{fromWorker, toWorker}
}

func TestAWorkerIsKeptUntilItDies(t *testing.T) {
	var started []pipes
	c := NewClient(func() (io.ReadWriteCloser, error) {
		started = append(started, startHere(Serve))
		return started[len(started)-1], nil
	})
	dir := t.TempDir()
	if _, err := c.Stat(t.Context(), dir+"/missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Stat(t.Context(), dir); err != nil || len(started) != 1 {
		t.Errorf("got %v with %d workers", err, len(started))
	}
	_ = started[0].Close()
	if _, err := c.Stat(t.Context(), dir); err != nil || len(started) != 2 {
		t.Errorf("after its death: got %v with %d workers", err, len(started))
	}
}

func TestCancellingEndsAWorkerThatHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := NewClient(func() (io.ReadWriteCloser, error) {
		return startHere(func(in io.Reader, _ io.Writer) error {
			_, _, _ = receive(in, maxFrame)
			cancel()
			_, err := io.Copy(io.Discard, in)
			return err
		}), nil
	})
	if _, err := c.Stat(ctx, "/"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type replay struct {
	io.Reader
	io.Writer
}

func TestAnOversizedReplyIsNotRead(t *testing.T) {
	_, err := exchange[Page](replay{strings.NewReader("\x00\xff\xff\xff\xff"), io.Discard}, tagRead, "", nil)
	if err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00\x03\"a\"\x00\x00\x00\x00\x02{}"))
	f.Add([]byte("\x01\x00\x00\x00\x0f{\"Message\":\"x\"}"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		_, err := exchange[Page](replay{bytes.NewReader(reply), io.Discard}, tagRead, "", func(string) bool { return true })
		if err == nil && !bytes.Contains(reply, []byte{byte(tagResult), 0}) {
			t.Error("success without a result")
		}
	})
}
