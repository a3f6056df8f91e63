package files

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/paths"
)

// Info describes a directory entry.
type Info struct {
	Path     string    `json:"path"`
	Type     disk.Kind `json:"type"` // file, directory, symlink, fifo, socket or device
	Size     int64     `json:"size"`
	Mode     string    `json:"mode"` // permission bits, in octal
	Modified string    `json:"modified"`
	Target   string    `json:"target,omitempty"` // of a symlink
}

func (i Info) String() string {
	kind := string(i.Type)
	if i.Type == disk.Symlink {
		kind += " to " + quoted(i.Target)
	}
	return fmt.Sprintf("%s: %s, %d bytes, mode %s, modified %s", quoted(i.Path), kind, i.Size, i.Mode, i.Modified)
}

// Stat describes an entry.
func (w *Workspace) Stat(ctx context.Context, t Target) (Info, error) {
	path := t.real
	info, err := w.workers.Stat(ctx, path)
	return Info{
		Path: w.shown(path), Type: info.Kind, Size: info.Size, Mode: fmt.Sprintf("%04o", uint32(info.Mode.Perm())),
		Modified: info.ModTime().Format(time.RFC3339), Target: w.options.Redactor.String(info.Target),
	}, w.about(path, err)
}

// Made is the outcome of Mkdir.
type Made struct {
	Path    string `json:"path"`
	Created bool   `json:"created"`
}

func (m Made) String() string {
	if m.Created {
		return "Created " + quoted(m.Path) + "/."
	}
	return quoted(m.Path) + "/ exists already."
}

// Mkdir makes a folder, and with parents those above it.
func (w *Workspace) Mkdir(ctx context.Context, t Target, parents bool) (Made, error) {
	path := t.real
	created, err := w.workers.Mkdir(ctx, path, parents)
	return Made{w.shown(path), created}, w.about(path, err)
}

// Deleted is the outcome of Delete.
type Deleted struct {
	Path string    `json:"path"`
	Type disk.Kind `json:"type"`
}

func (d Deleted) String() string { return fmt.Sprintf("Deleted the %s %s.", d.Type, quoted(d.Path)) }

// Delete removes an entry.
func (w *Workspace) Delete(ctx context.Context, t Target, recursive bool, allowed Filter) (Deleted, error) {
	path := t.real
	if paths.Within(w.options.Root, path) {
		return Deleted{}, w.about(path, errors.New("would take the whole workspace with it; name what to delete within it"))
	}
	release, err := w.locks.take(ctx, path)
	if err != nil {
		return Deleted{}, w.about(path, err)
	}
	defer release()
	kind, err := w.workers.Remove(ctx, path, recursive, allowed)
	return Deleted{w.shown(path), kind}, w.about(path, err)
}
