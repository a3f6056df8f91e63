package fswalk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWalkSeesEachFileOnce(t *testing.T) {
	dir := t.TempDir()
	for i := range 500 {
		sub := filepath.Join(dir, fmt.Sprint(i%50), fmt.Sprint(i))
		must(t, errors.Join(os.MkdirAll(sub, 0o755), os.Symlink(dir, sub+"/loop")))
	}
	root, err := os.Open(dir)
	must(t, err)
	defer root.Close()
	var links atomic.Int32
	Walk(int(root.Fd()), ".", func(d *Dir, enter func(string)) {
		for name, kind := range d.Entries() {
			if enter(d.Join(name)); kind == unix.DT_LNK {
				links.Add(1)
			}
		}
	})
	if links.Load() != 500 {
		t.Errorf("saw %d links", links.Load())
	}
}

func TestRemoveAHostileTree(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.WriteFile(dir+"/kept", nil, 0o600), os.Mkdir(dir+"/tree", 0o755)))
	at, err := unix.Open(dir+"/tree", unix.O_RDONLY, 0)
	must(t, err)
	for range 3000 { // deeper than any path can be
		must(t, errors.Join(unix.Mkdirat(at, "d", 0o755), unix.Symlinkat(dir, at, "out")))
		next, err := unix.Openat(at, "d", unix.O_RDONLY, 0)
		must(t, errors.Join(err, unix.Fchmod(at, 0), unix.Close(at)))
		at = next
	}
	unix.Close(at)
	must(t, RemovePath(dir+"/tree"))
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "kept" {
		t.Errorf("left: %v", left)
	}
}
