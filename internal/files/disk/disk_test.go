package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestResolveFollowsTheKernel(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(dir+"/a/b", 0o755), os.Symlink("a/b", dir+"/link"), os.Symlink(dir+"/a/new", dir+"/dangling"),
		os.Symlink("loop", dir+"/loop"), os.WriteFile(dir+"/file", nil, 0o644))
	for name, want := range map[string]string{
		"link/../x": "a/x", "./a//b/.": "a/b", "dangling": "a/new", "missing/deeper": "missing/deeper",
		"loop": "", "file/x": "", "file/../a": "", "missing/../a": "",
	} {
		got, err := Resolve(dir+"/"+name, true)
		if want == "" && err == nil || want != "" && got != filepath.Join(dir, want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	if got, err := Resolve(dir+"/link", false); got != dir+"/link" {
		t.Errorf("without following: got %q, %v", got, err)
	}
}

func TestAFolderSwappedAfterResolvingRedirectsNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/open", 0o755), os.Mkdir(dir+"/guarded", 0o755), os.WriteFile(dir+"/guarded/f", []byte("kept"), 0o644))
	path, err := Resolve(dir+"/open/f", true)
	must(t, err, os.Remove(dir+"/open"), os.Symlink("guarded", dir+"/open"))

	_, loadErr := Load(path)
	_, storeErr := Store(path, []byte("lost"), versionOf([]byte("kept")))
	_, statErr := Stat(path)
	_, mkdirErr := Mkdir(path+"2", true)
	for i, err := range []error{loadErr, storeErr, statErr, mkdirErr, Remove(path, true)} {
		if err == nil {
			t.Errorf("operation %d followed the symlink", i)
		}
	}
	if data, err := os.ReadFile(dir + "/guarded/f"); string(data) != "kept" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}

func TestStoreRefusesWhatChangedSinceItWasLoaded(t *testing.T) {
	path := t.TempDir() + "/f"
	version, err := Store(path, []byte("one"), "")
	must(t, err, os.WriteFile(path, []byte("two"), 0o644))
	for _, was := range []Version{version, ""} {
		if _, err := Store(path, []byte("three"), was); !errors.Is(err, errChanged) {
			t.Errorf("from version %q: got %v", was, err)
		}
	}
}
